#include "analysis/call_series.h"

#include "base/heap.h"
#include "storage/instructions.h"

enum { MOST_KEPT = 1 << 16, CALLS_BETWEEN_REPORTS = 256, INSNS_BETWEEN_REPORTS = 4096 };

/* The calls on one side of the origin. */
struct arm {
	bool has_begun, is_whole;
	ARRAY(struct call) found; /* from the origin outwards */
	struct call *heads;	  /* for each thread, its next */
	struct heap queue;	  /* of those heads, the nearest first */
};

struct call_series {
	struct index *index;
	uint32_t function, first_thread, end_thread;
	bool has_origin;
	struct call origin; /* the later arm begins at it, and the earlier one before it */
	struct arm earlier, later;
};

struct call_series *call_series_create(struct index *index, uint32_t function, uint32_t thread)
{
	struct call_series *series = xmalloc(sizeof(*series));
	*series = (struct call_series){ index, function, thread, thread + 1 };
	if (thread == ALL_THREADS) {
		series->first_thread = 0;
		series->end_thread = index_thread_count(index);
	}
	return series;
}

static void arm_deinit(struct arm *arm)
{
	array_deinit(&arm->found);
	free(arm->heads);
	heap_deinit(&arm->queue);
	*arm = (struct arm){ 0 };
}

static void start_again(struct call_series *series, const struct call *origin)
{
	arm_deinit(&series->earlier);
	arm_deinit(&series->later);
	series->has_origin = origin;
	series->origin = origin ? *origin : (struct call){ 0 };
}

void call_series_destroy(struct call_series *series)
{
	if (series)
		start_again(series, NULL);
	free(series);
}

int call_series_compare(const struct call *a, const struct call *b)
{
	return COMPARE(a->first_tsc, b->first_tsc)
		       ?: COMPARE(a->thread, b->thread) ?: call_compare(a, b);
}

static struct call_search search_in(const struct call_series *series, uint32_t thread,
				    enum direction direction, uint64_t from_idx, int64_t from_depth)
{
	return (struct call_search){
		.thread = thread,
		.direction = direction,
		.from_idx = from_idx,
		.from_depth = from_depth,
		.end_idx = UINT64_MAX,
		.function = series->function,
		.most_depth = ANY_DEPTH,
	};
}

static struct error *queue_head(const struct call_series *series, struct arm *arm,
				struct call_search search)
{
	struct call *head = &arm->heads[search.thread - series->first_thread];
	bool found;
	TRY(call_find(series->index, &search, head, &found));
	uint64_t flip = search.direction == FORWARD ? 0 : UINT64_MAX;
	if (found)
		heap_push(&arm->queue,
			  (struct heap_item){ head->first_tsc ^ flip, head->thread ^ flip, head });
	return NULL;
}

/* How many instructions of another thread come before the origin. */
static struct error *count_before(const struct call_series *series, uint32_t thread,
				  uint64_t *count)
{
	const struct thread_summary *summary = index_thread(series->index, thread);
	uint64_t end_tsc = series->origin.first_tsc + (thread < series->origin.thread);
	*count = end_tsc > summary->last_tsc ? summary->insn_count : 0;
	if (end_tsc > summary->last_tsc || end_tsc <= summary->first_tsc)
		return NULL;
	return instructions_until(series->index, thread, end_tsc - 1, count);
}

static struct error *begin_arm(struct call_series *series, struct arm *arm,
			       enum direction direction)
{
	const struct call *origin = &series->origin;
	arm->has_begun = true;
	arm->heads = xcalloc(series->end_thread - series->first_thread, sizeof(*arm->heads));
	for (uint32_t thread = series->first_thread; thread < series->end_thread; thread++) {
		struct call_search search =
			search_in(series, thread, direction, origin->first_idx,
				  (int64_t)origin->depth - (direction == FORWARD));
		if (thread != origin->thread) {
			search.from_depth = -1;
			TRY(count_before(series, thread, &search.from_idx));
		}
		TRY(queue_head(series, arm, search));
	}
	return NULL;
}

static struct error *grow_arm(struct call_series *series, enum direction direction)
{
	struct arm *arm = direction == FORWARD ? &series->later : &series->earlier;
	if (!arm->has_begun) {
		TRY(begin_arm(series, arm, direction));
	} else if (arm->found.count) {
		const struct call *last = array_last(&arm->found);
		TRY(queue_head(
			series, arm,
			search_in(series, last->thread, direction, last->first_idx, last->depth)));
	}
	if (arm->queue.items.count)
		array_add(&arm->found, *(const struct call *)heap_pop(&arm->queue).value);
	else
		arm->is_whole = true;
	return NULL;
}

/* Calls are numbered from 0 in the later arm, and from -1 in the earlier. *out may be NULL. */
static struct error *call_numbered(struct call_series *series, int64_t number,
				   const struct call **out)
{
	struct arm *arm = number < 0 ? &series->earlier : &series->later;
	size_t i = number < 0 ? -1 - number : number;
	while (i >= arm->found.count && !arm->is_whole) {
		struct error *err = grow_arm(series, number < 0 ? BACKWARD : FORWARD);
		if (err) {
			start_again(series, NULL);
			return err;
		}
	}
	*out = i < arm->found.count ? &arm->found.at[i] : NULL;
	return NULL;
}

static bool find_number(const struct call_series *series, const struct call *call, int64_t *number)
{
	int side = call_series_compare(call, &series->origin) < 0 ? BACKWARD : FORWARD;
	const struct arm *arm = side == FORWARD ? &series->later : &series->earlier;
	size_t at = BISECT(i, arm->found.count,
			   call_series_compare(&arm->found.at[i], call) * side >= 0);
	*number = side == FORWARD ? (int64_t)at : -1 - (int64_t)at;
	return at < arm->found.count && !call_series_compare(&arm->found.at[at], call);
}

struct error *call_series_step(struct call_series *series, struct call *call,
			       enum direction direction, bool *moved)
{
	int64_t number;
	const struct call *next = NULL;
	bool is_full = series->earlier.found.count + series->later.found.count > MOST_KEPT;
	if (!is_full && find_number(series, call, &number)) {
		TRY(call_numbered(series, number + direction, &next));
	} else {
		if (is_full || !series->has_origin || call_series_compare(call, &series->origin))
			start_again(series, call);
		TRY(call_numbered(series, direction == FORWARD ? 0 : -1, &next));
		/* A moment has no end, and so is never the call that is found there. */
		if (next && call->end_idx && !call_series_compare(next, call))
			TRY(call_numbered(series, 1, &next));
	}
	*moved = next;
	if (next)
		*call = *next;
	return NULL;
}

struct error *call_series_end(struct call_series *series, enum direction direction,
			      struct call *out, bool *found)
{
	struct call beyond = { .thread = direction == FORWARD ? ALL_THREADS : 0,
			       .first_tsc = direction == FORWARD ? INT64_MAX : NO_TSC };
	TRY(call_series_step(series, &beyond, -direction, found));
	if (*found)
		*out = beyond;
	return NULL;
}

/* Turns the progress of a search in one thread into that over all of them. */
struct overall {
	struct progress inner;
	const struct progress *outer;
	uint64_t done, total;
};

static bool report_overall(void *context, uint64_t done, uint64_t total)
{
	(void)total;
	const struct overall *overall = context;
	return !overall->outer ||
	       overall->outer->update(overall->outer->context,
				      MIN(overall->done + done, overall->total), overall->total);
}

static void consider(struct slowest *slowest, const struct call *call, bool by_time)
{
	if (!call_is_whole(call)) {
		slowest->cut_count += !(call->flags & CALL_CONTINUES);
		return;
	}
	const struct call *best = &slowest->call;
	int order =
		by_time ? COMPARE(call->end_tsc - call->first_tsc, best->end_tsc - best->first_tsc)
			: 0;
	order = order ?: COMPARE(call->end_idx - call->first_idx, best->end_idx - best->first_idx);
	if (!slowest->whole_count++ || (order ?: call_series_compare(best, call)) > 0)
		slowest->call = *call;
}

static struct error *slowest_in(struct call_series *series, uint32_t thread, bool by_time,
				struct overall *overall, struct slowest *out)
{
	uint64_t before = overall->done;
	struct call_search search = search_in(series, thread, FORWARD, 0, -1);
	search.progress = &overall->inner;
	for (uint64_t count = 0;; count++) {
		struct call call;
		bool found;
		TRY(call_find(series->index, &search, &call, &found));
		if (!found)
			break;
		consider(out, &call, by_time);
		bool is_far = call.first_idx - search.from_idx > INSNS_BETWEEN_REPORTS;
		search.from_idx = call.first_idx;
		search.from_depth = call.depth;
		overall->done = before + call.first_idx;
		if (is_far || count % CALLS_BETWEEN_REPORTS == 0)
			TRY(progress_report(&overall->inner, 0, 0));
	}
	overall->done = before + index_thread(series->index, thread)->insn_count;
	return NULL;
}

struct error *call_series_slowest(struct call_series *series, bool by_time,
				  const struct progress *progress, struct slowest *out)
{
	struct overall overall = { { report_overall, &overall }, progress };
	for (uint32_t thread = series->first_thread; thread < series->end_thread; thread++)
		overall.total += index_thread(series->index, thread)->insn_count;
	*out = (struct slowest){ 0 };
	for (uint32_t thread = series->first_thread; thread < series->end_thread; thread++)
		TRY(slowest_in(series, thread, by_time, &overall, out));
	return NULL;
}
