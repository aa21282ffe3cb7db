/* analysis/overview.h: all threads together, in equal slices of an axis. It decodes nothing. */
#ifndef ANALYSIS_OVERVIEW_H
#define ANALYSIS_OVERVIEW_H

#include "analysis/activity.h"
#include "analysis/axis.h"

/* A zeroed one has no slices. */
struct overview {
	struct axis axis;
	struct slice *slices;
	size_t count;
	uint64_t busiest;

	/* How far it has got. */
	uint32_t thread;
	size_t slice;
	uint64_t counted;
};

void overview_init(struct overview *overview, const struct axis *axis, size_t count);
void overview_deinit(struct overview *overview);

bool overview_is_whole(const struct overview *overview, const struct index *index);

/* Until it is whole: add one slice of one thread, which takes microseconds. */
MUST_CHECK struct error *overview_step(struct overview *overview, struct index *index);

#endif
