/* base/background.h: slow work on a thread of its own, which can be watched and cancelled. */
#ifndef BASE_BACKGROUND_H
#define BASE_BACKGROUND_H

#include "base/progress.h"

struct background;

/* `work` must report to the progress that it is given. NULL if no thread can be started. */
struct background *background_start(struct error *(*work)(void *context,
							  const struct progress *progress),
				    void *context);

/* False once it has ended. */
bool background_is_running(struct background *background, uint64_t *done, uint64_t *total);

/* Cancel it if it still runs, wait for it, and free it. Returns the work's error. Accepts NULL. */
MUST_CHECK struct error *background_end(struct background *background);

#endif
