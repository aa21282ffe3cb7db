#include "base/background.h"

#include <stdatomic.h>

#include "base/thread.h"

struct background {
	struct error *(*work)(void *context, const struct progress *progress);
	void *context;
	pthread_t thread;
	struct error *result;
	_Atomic uint64_t done, total;
	atomic_bool has_ended, is_cancelled;
};

static bool update(void *context, uint64_t done, uint64_t total)
{
	struct background *background = context;
	background->total = total;
	background->done = done;
	return !background->is_cancelled;
}

static void *run(void *context)
{
	struct background *background = context;
	background->result =
		background->work(background->context, &(struct progress){ update, background });
	background->has_ended = true;
	return NULL;
}

struct background *background_start(struct error *(*work)(void *context,
							  const struct progress *progress),
				    void *context)
{
	CLEANUP(free) struct background *background = xcalloc(1, sizeof(*background));
	background->work = work;
	background->context = context;
	background->total = 1;
	return thread_start(&background->thread, run, background) ? TAKE(background) : NULL;
}

bool background_is_running(struct background *background, uint64_t *done, uint64_t *total)
{
	*done = background->done;
	*total = background->total;
	return !background->has_ended;
}

struct error *background_end(struct background *background)
{
	if (!background)
		return NULL;
	background->is_cancelled = true;
	pthread_join(background->thread, NULL);
	struct error *result = background->result;
	free(background);
	return result;
}
