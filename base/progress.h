/* base/progress.h: how slow work reports to whoever waits for it, and learns that it should stop.
 */
#ifndef BASE_PROGRESS_H
#define BASE_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#include "base/error.h"

struct progress {
	/* Called often, on the thread that started the work. Returns false to cancel it. */
	bool (*update)(void *context, uint64_t done, uint64_t total);
	void *context;
};

/* ERROR_CANCELLED if the work should stop. `progress` may be NULL. */
MUST_CHECK static inline struct error *progress_report(const struct progress *progress,
						       uint64_t done, uint64_t total)
{
	if (!progress || progress->update(progress->context, done, total))
		return NULL;
	return error_new(ERROR_CANCELLED, "cancelled");
}

static inline uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000ull + now.tv_nsec;
}

static inline uint64_t monotonic_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

#endif
