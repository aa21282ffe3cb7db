/* storage/calls.h: a thread's calls, which nest, and at depth 0 cover all of its instructions.
 *
 * A long call is one that holds the first or last instruction of some chunk, as every call of more
 * than a few hundred thousand instructions does. Those are rows of the index. The short ones are
 * found by decoding their chunk, in about a millisecond; the index keeps the latest few.
 */
#ifndef STORAGE_CALLS_H
#define STORAGE_CALLS_H

#include "decode/calls/call_flags.h"
#include "storage/index.h"

#define NO_FUNCTION UINT32_MAX
#define ANY_DEPTH UINT32_MAX

/* Calls are ordered by first_idx and then depth, so a caller comes before what it calls. */
struct call {
	uint32_t thread, depth;
	uint32_t function,
		caller; /* as in storage/profile.h; at depth 0 the caller is NO_FUNCTION */
	uint64_t first_idx, end_idx; /* never equal. The instruction before a plain call made it */
	uint64_t first_tsc, end_tsc; /* NO_TSC in a thread without timestamps */
	unsigned flags;
};

static inline int call_compare(const struct call *a, const struct call *b)
{
	return COMPARE(a->first_idx, b->first_idx) ?: COMPARE(a->depth, b->depth);
}

/* The innermost call that holds an instruction. `idx` is below the thread's insn_count. */
MUST_CHECK struct error *call_at(struct index *index, uint32_t thread, uint64_t idx,
				 struct call *out);

/* The one at this depth, if the stack is that deep there. It decodes nothing for a long call. */
MUST_CHECK struct error *call_at_depth(struct index *index, uint32_t thread, uint64_t idx,
				       uint32_t depth, struct call *out, bool *found);

struct call_search {
	uint32_t thread;
	enum direction direction;
	/* It starts just beyond this key: use a call's own to get its neighbour. */
	uint64_t from_idx;
	int64_t from_depth; /* -1 and ANY_DEPTH lie before and after all calls that begin there */
	/* Only calls that begin in this range are found, and chunks outside it are not decoded. */
	uint64_t first_idx, end_idx;

	uint32_t function;   /* NO_FUNCTION for any; otherwise only the chunks that hold one are
				decoded */
	uint32_t most_depth; /* ANY_DEPTH for any. Deeper long calls are passed over at no cost */
	const struct progress *progress; /* may be NULL */
};

/* The next call in order. Neighbours cost nanoseconds each. */
MUST_CHECK struct error *call_find(struct index *index, const struct call_search *search,
				   struct call *out, bool *found);

/* For overviews; these decode nothing, and take microseconds. */

/* The first long call at this depth that ends after `idx`. */
MUST_CHECK struct error *long_call_from(struct index *index, uint32_t thread, uint32_t depth,
					uint64_t idx, struct call *out, bool *found);

struct chunk_outline {
	uint64_t first_idx, end_idx;
	uint64_t first_tsc, last_tsc;
	uint64_t short_calls;
	uint32_t most_depth; /* of any call that holds one of its instructions */
	bool is_decoded;     /* its short calls are at hand */
};

/* The chunk that holds an instruction. */
MUST_CHECK struct error *chunk_outline_at(struct index *index, uint32_t thread, uint64_t idx,
					  struct chunk_outline *out);

/* The greatest most_depth among the chunks that lie wholly in a range. Of more than a hundred or so
 * it reads only the first, and is then a lower bound. */
MUST_CHECK struct error *most_depth_in(struct index *index, uint32_t thread, uint64_t first_idx,
				       uint64_t end_idx, uint32_t *out);

#endif
