/* storage/profile.h: totals over the whole recording, by function, by call path and by address.
 *
 * Each part is read when it is first asked for, and lasts until the index is closed. Ticks are
 * elapsed time, waiting included, and 0 where there are no timestamps.
 */
#ifndef STORAGE_PROFILE_H
#define STORAGE_PROFILE_H

#include "decode/names/function.h"
#include "storage/calls.h"

/* Recursion counts once in a function's total. */
struct totals {
	uint64_t calls;
	uint64_t self_insns, total_insns;
	uint64_t self_ticks, total_ticks;
};

/* A row of `functions`. These are exact, whatever the tree has folded. */
struct function_row {
	const char *name, *object; /* untrusted */
	uint32_t image;
	uint64_t offset;
	struct totals totals;
};

/* A function's number is its place in `rows`. */
struct function_rows {
	const struct function_row *rows;
	size_t count;
};

MUST_CHECK struct error *profile_functions(struct index *index, struct function_rows *out);

/* The code behind a row, for its full name and source. It reads the image's symbols. */
const struct function *profile_code_of(struct index *index, const struct function_row *row);

#define NO_NODE UINT32_MAX

/* All the calls with one path in one thread. A parent comes before its children. */
struct tree_node {
	uint32_t thread;
	uint32_t parent, first_child, next_sibling; /* or NO_NODE; the largest child is first */
	uint32_t function; /* NO_FUNCTION: paths that were folded, to keep the tree within its
			      budget */
	struct totals totals;
};

/* The nodes at depth 0 are siblings too, in order of thread, and the first of them is node 0. */
struct call_tree {
	const struct tree_node *nodes;
	size_t count;
};

/* It takes about 30 ms for a million nodes, which is the most that there are. */
MUST_CHECK struct error *profile_tree(struct index *index, struct call_tree *out);

/* How often the instruction at this offset was executed, by all threads. */
MUST_CHECK struct error *profile_executions(struct index *index, const struct image *image,
					    uint64_t offset, uint64_t *count);

#endif
