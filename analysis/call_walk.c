#include "analysis/call_walk.h"

enum { MOST_FUNCTIONS_LOOKED_UP = 32, CALLS_BETWEEN_REPORTS = 1 << 12 };

struct call_search call_search_in(uint32_t thread, uint64_t first_idx, uint64_t end_idx,
				  enum direction direction)
{
	return (struct call_search){
		.thread = thread,
		.direction = direction,
		.from_idx = direction == FORWARD ? first_idx : end_idx,
		.from_depth = -1,
		.first_idx = first_idx,
		.end_idx = end_idx,
		.function = NO_FUNCTION,
		.most_depth = ANY_DEPTH,
	};
}

struct call_search call_search_from(const struct call *call, enum direction direction)
{
	struct call_search search = call_search_in(call->thread, 0, INT64_MAX, direction);
	search.from_idx = call->first_idx;
	search.from_depth = call->depth;
	return search;
}

struct error *call_search_next(struct index *index, struct call_search *search, struct call *out,
			       bool *found)
{
	struct call next;
	TRY(call_find(index, search, &next, found));
	if (*found) {
		*out = next;
		search->from_idx = next.first_idx;
		search->from_depth = next.depth;
	}
	return NULL;
}

static struct call_search search_for(const struct call *call, enum relation relation)
{
	bool is_forward = relation == RELATION_FIRST_CHILD || relation == RELATION_FOLLOWING;
	struct call_search search = call_search_from(call, is_forward ? FORWARD : BACKWARD);
	search.most_depth = call->depth;
	if (relation != RELATION_FIRST_CHILD && relation != RELATION_PRECEDING) {
		search.from_idx = call->end_idx;
		search.from_depth = -1;
	}
	if (relation != RELATION_FOLLOWING && relation != RELATION_PRECEDING) {
		search.first_idx = call->first_idx;
		search.end_idx = call->end_idx;
		search.most_depth = relation == RELATION_LAST_WITHIN ? ANY_DEPTH : call->depth + 1;
	}
	return search;
}

struct error *call_relative(struct index *index, const struct call *call, enum relation relation,
			    const struct progress *progress, struct call *out, bool *found)
{
	struct call relative;
	*found = false;
	if (relation != RELATION_CALLER) {
		struct call_search search = search_for(call, relation);
		search.progress = progress;
		TRY(call_find(index, &search, &relative, found));
	} else if (call->depth) {
		TRY(call_at_depth(index, call->thread, call->first_idx, call->depth - 1, &relative,
				  found));
	}
	if (relation == RELATION_LAST_CHILD || relation == RELATION_LAST_WITHIN)
		*found = *found && relative.depth > call->depth;
	if (*found)
		*out = relative;
	return NULL;
}

/* One call of call_longest_child. */
struct contest {
	struct index *index;
	struct call parent, best;
	bool has_best;
	enum yardstick yardstick;
	const struct progress *progress;
};

static bool beats_best(const struct contest *contest, const struct call *call)
{
	const struct call *best = &contest->best;
	if (!contest->has_best)
		return true;
	if (contest->yardstick == YARDSTICK_TIME && call_ticks(call) != call_ticks(best))
		return call_ticks(call) > call_ticks(best);
	if (call_insns(call) != call_insns(best))
		return call_insns(call) > call_insns(best);
	return call->first_idx < best->first_idx;
}

static void enter(struct contest *contest, const struct call *call)
{
	if (call->depth == contest->parent.depth + 1 && beats_best(contest, call)) {
		contest->best = *call;
		contest->has_best = true;
	}
}

static struct error *report(const struct contest *contest, uint64_t idx)
{
	return progress_report(contest->progress, idx - contest->parent.first_idx,
			       call_insns(&contest->parent));
}

/* The children that begin in a range which no long child reaches into. */
static struct error *enter_short_children(struct contest *contest, uint64_t idx, uint64_t end_idx)
{
	const struct call *parent = &contest->parent;
	for (struct chunk_outline chunk; idx < end_idx; idx = chunk.end_idx) {
		TRY(report(contest, idx));
		TRY(chunk_outline_at(contest->index, parent->thread, idx, &chunk));
		struct call bound = { .first_idx = idx,
				      .end_idx = MIN(chunk.end_idx, end_idx),
				      .first_tsc = chunk.first_tsc,
				      .end_tsc = chunk.last_tsc };
		struct call_search search =
			call_search_in(parent->thread, idx, bound.end_idx, FORWARD);
		search.most_depth = parent->depth + 1;
		for (bool found = chunk.short_calls && beats_best(contest, &bound); found;) {
			struct call child;
			TRY(call_search_next(contest->index, &search, &child, &found));
			if (found)
				enter(contest, &child);
		}
	}
	return NULL;
}

static struct error *hold_round(struct contest *contest, bool with_short_children)
{
	const struct call *parent = &contest->parent;
	struct call child;
	for (uint64_t idx = parent->first_idx;; idx = child.end_idx) {
		bool found;
		TRY(report(contest, idx));
		TRY(long_call_from(contest->index, parent->thread, parent->depth + 1, idx, &child,
				   &found));
		found = found && child.first_idx < parent->end_idx;
		if (with_short_children)
			TRY(enter_short_children(contest, idx,
						 found ? child.first_idx : parent->end_idx));
		if (!found)
			return NULL;
		enter(contest, &child);
	}
}

struct error *call_longest_child(struct index *index, const struct call *call,
				 enum yardstick yardstick, const struct progress *progress,
				 struct call *out, bool *found)
{
	struct contest contest = { index, *call, .yardstick = yardstick, .progress = progress };
	TRY(hold_round(&contest, false));
	TRY(hold_round(&contest, true));
	*found = contest.has_best;
	if (*found)
		*out = contest.best;
	return NULL;
}

void function_set_deinit(struct function_set *set)
{
	array_deinit(&set->numbers);
}

/* Each find narrows the range for the next function. */
static struct error *look_up_each(struct index *index, struct call_search search,
				  const struct function_set *set, struct call *out, bool *found)
{
	array_each(number, &set->numbers) {
		struct call call;
		bool has_call;
		search.function = *number;
		TRY(call_find(index, &search, &call, &has_call));
		if (!has_call || (*found && call_compare(&call, out) == search.direction))
			continue;
		*out = call;
		*found = true;
		if (search.direction == FORWARD)
			search.end_idx = call.first_idx + 1;
		else
			search.first_idx = call.first_idx;
	}
	return NULL;
}

static bool set_has(const struct function_set *set, uint32_t function)
{
	size_t at = BISECT(i, set->numbers.count, set->numbers.at[i] >= function);
	return at < set->numbers.count && set->numbers.at[at] == function;
}

struct error *call_find_of(struct index *index, struct call_search search,
			   const struct function_set *set, struct call *out, bool *found)
{
	*found = false;
	if (set->numbers.count <= MOST_FUNCTIONS_LOOKED_UP)
		return look_up_each(index, search, set, out, found);

	uint64_t count = index_thread(index, search.thread)->insn_count;
	struct call call;
	for (uint64_t seen = 1;; seen++) {
		TRY(call_search_next(index, &search, &call, found));
		if (!*found)
			return NULL;
		if (set_has(set, call.function))
			break;
		if (seen % CALLS_BETWEEN_REPORTS == 0)
			TRY(progress_report(search.progress, call.first_idx, count));
	}
	*out = call;
	return NULL;
}
