/* analysis/activity.h: a whole thread at a glance, in slices of equal time.
 *
 * A thread without timestamps is cut into equal numbers of instructions instead.
 */
#ifndef ANALYSIS_ACTIVITY_H
#define ANALYSIS_ACTIVITY_H

#include "storage/steps.h"

struct slice {
	uint64_t instructions; /* an estimate, but 0 within a pause */
	bool has_gap;
};

/* A zeroed one has no slices. */
struct activity {
	const struct thread_summary *thread;
	struct slice *slices;
	size_t count;
	uint64_t busiest; /* the most instructions in a slice */
};

/* It decodes nothing, and asks a few dozen questions of the index for each of `count` > 0. */
MUST_CHECK struct error *activity_init(struct activity *activity, struct index *index,
				       uint32_t thread, size_t count);
void activity_deinit(struct activity *activity);

/* The slice for a step of the thread that has this TSC and index. */
size_t activity_slice(const struct activity *activity, uint64_t tsc, uint64_t idx);

/* The nearest instruction beyond a slice, or else the thread's last that way. It must have one. */
MUST_CHECK struct error *activity_leave_slice(const struct activity *activity, struct index *index,
					      size_t slice, enum direction direction,
					      uint64_t *idx);

/* An estimate of instructions_until that decodes nothing, and is right across a wait. */
MUST_CHECK struct error *activity_until(struct index *index, const struct thread_summary *thread,
					uint64_t tsc, uint64_t *count);

#endif
