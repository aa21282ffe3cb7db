/* analysis/activity.h: a whole thread at a glance, in slices of equal time.
 *
 * A thread without timestamps is cut into equal numbers of instructions instead.
 */
#ifndef ANALYSIS_ACTIVITY_H
#define ANALYSIS_ACTIVITY_H

#include "storage/steps.h"

struct slice {
	uint64_t instructions; /* an estimate, in a long thread */
	bool has_gap;
};

/* A zeroed one has no slices. */
struct activity {
	const struct thread_summary *thread;
	struct slice *slices;
	size_t count;
	uint64_t busiest; /* the most instructions in a slice */
};

/* The cost grows with `count`, which is not 0, and not with the length of the thread. */
MUST_CHECK struct error *activity_init(struct activity *activity, struct index *index,
				       uint32_t thread, size_t count);
void activity_deinit(struct activity *activity);

/* The slice for a step of the thread that has this TSC and index. */
size_t activity_slice(const struct activity *activity, uint64_t tsc, uint64_t idx);

#endif
