/* analysis/call_series.h: the calls of one function, in order of time across threads.
 *
 * `thread` is one thread or ALL_THREADS. Calls are found as they are asked for, so the cost does
 * not grow with their number. Threads without timestamps come first, one after another.
 */
#ifndef ANALYSIS_CALL_SERIES_H
#define ANALYSIS_CALL_SERIES_H

#include "analysis/stepping.h"
#include "storage/notes.h"

struct call_series;

/* It borrows `index`. */
struct call_series *call_series_create(struct index *index, uint32_t function, uint32_t thread);
void call_series_destroy(struct call_series *series);
DEFINE_CLEANUP(struct call_series *, call_series_destroy)

int call_series_compare(const struct call *a, const struct call *b);

/* Turn `call` into its neighbour; at an end it is left alone. To start from a moment, give only its
 * thread, first_idx and first_tsc. Going on from a recent call is cheap; otherwise a chunk or two
 * is decoded for each thread. */
MUST_CHECK struct error *call_series_step(struct call_series *series, struct call *call,
					  enum direction direction, bool *moved);

/* The last call that way. */
MUST_CHECK struct error *call_series_end(struct call_series *series, enum direction direction,
					 struct call *out, bool *found);

struct slowest {
	struct call call; /* the earliest of the slowest, if any is whole */
	uint64_t whole_count, cut_count;
};

/* By time or by instructions. It goes through every call, and `progress` counts instructions. */
MUST_CHECK struct error *call_series_slowest(struct call_series *series, bool by_time,
					     const struct progress *progress, struct slowest *out);

#endif
