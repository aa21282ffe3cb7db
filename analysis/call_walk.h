/* analysis/call_walk.h: from one call to another.
 *
 * Throughout, `out` may be `call`, and is left alone unless *found. `progress` may be NULL.
 */
#ifndef ANALYSIS_CALL_WALK_H
#define ANALYSIS_CALL_WALK_H

#include "base/array.h"
#include "storage/calls.h"

/* What makes one call longer than another. */
enum yardstick { YARDSTICK_TIME, YARDSTICK_INSNS };

static inline uint64_t call_insns(const struct call *call)
{
	return call->end_idx - call->first_idx;
}

static inline uint64_t call_ticks(const struct call *call)
{
	return call->end_tsc > call->first_tsc ? call->end_tsc - call->first_tsc : 0;
}

static inline bool call_holds(const struct call *call, uint64_t idx)
{
	return idx >= call->first_idx && idx < call->end_idx;
}

/* A search of the whole thread, for any call beyond this one. */
struct call_search call_search_from(const struct call *call, enum direction direction);

/* A search for any call that begins in a range, from its nearer end. */
struct call_search call_search_in(uint32_t thread, uint64_t first_idx, uint64_t end_idx,
				  enum direction direction);

/* call_find, and then move the search on to what it found. */
MUST_CHECK struct error *call_search_next(struct index *index, struct call_search *search,
					  struct call *out, bool *found);

enum relation {
	RELATION_CALLER,
	RELATION_FIRST_CHILD,
	RELATION_LAST_CHILD,
	RELATION_LAST_WITHIN, /* at any depth */
	RELATION_FOLLOWING, /* the next sibling, or else that of the nearest caller that has one */
	RELATION_PRECEDING, /* the previous sibling, or else the caller */
};

MUST_CHECK struct error *call_relative(struct index *index, const struct call *call,
				       enum relation relation, const struct progress *progress,
				       struct call *out, bool *found);

/* The first of the longest; instructions break a tie in time. It decodes only the chunks that are
 * longer than every child it knows. */
MUST_CHECK struct error *call_longest_child(struct index *index, const struct call *call,
					    enum yardstick yardstick,
					    const struct progress *progress, struct call *out,
					    bool *found);

/* Numbers of functions, in rising order. */
struct function_set {
	ARRAY(uint32_t) numbers;
};

void function_set_deinit(struct function_set *set);

/* call_find, for a call of any of these. For a few, it decodes only chunks that hold one. */
MUST_CHECK struct error *call_find_of(struct index *index, struct call_search search,
				      const struct function_set *set, struct call *out,
				      bool *found);

#endif
