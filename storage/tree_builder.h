/* storage/tree_builder.h: the merged call tree, while it grows. A zeroed one is empty.
 *
 * A live lineage hangs from an anchor of its own, so that a caller can still be put above it.
 * Compacting merges those that have ended into their threads, and folds the coldest subtrees.
 */
#ifndef STORAGE_TREE_BUILDER_H
#define STORAGE_TREE_BUILDER_H

#include "base/map.h"
#include "decode/calls/call_summary.h"
#include "storage/calls.h"

enum { TREE_BUDGET = 1000000 };

struct built_node {
	uint32_t parent;
	uint32_t function;		    /* an anchor's thread */
	uint32_t first_child, next_sibling; /* plus 1; only its first few children are linked */
	uint64_t calls;
	struct cost cost;
};

struct tree_builder {
	ARRAY(struct built_node) nodes;
	struct map later_children; /* by parent and function; the numbers are kept plus 1 */
	size_t kept;		   /* by the latest compaction */
};

/* The numbers that are in use outside the tree, which compacting keeps and brings up to date. */
struct tree_pins {
	ARRAY(uint32_t *) numbers;
};

void tree_builder_deinit(struct tree_builder *tree);

uint32_t tree_add_anchor(struct tree_builder *tree, uint32_t thread);
void tree_end_anchor(struct tree_builder *tree, uint32_t anchor);

/* Make the anchor a node of `function`, and return the new anchor above it. */
uint32_t tree_put_caller(struct tree_builder *tree, uint32_t anchor, uint32_t function);

/* It is added if it is new. */
uint32_t tree_child(struct tree_builder *tree, uint32_t parent, uint32_t function);

static inline bool tree_is_overgrown(const struct tree_builder *tree)
{
	return tree->nodes.count > MAX(TREE_BUDGET, tree->kept) / 2 * 3;
}

void tree_compact(struct tree_builder *tree, const struct tree_pins *pins);

/* Compact it and add it to `out` as varints; no lineage may be live. A thread's root is 0 and the
 * thread. A node is how far back its parent is, its function plus 1, calls, instructions, ticks. */
void tree_pack(struct tree_builder *tree, struct text *out);

#endif
