#include "base/pipeline.h"

#include <sched.h>

#include "base/thread.h"

/* Enough that one slow job does not idle the other workers. */
enum { JOBS_PER_WORKER = 16 };

/* Job n lives in slot n % slot_count. */
struct state {
	const struct pipeline *pipeline;
	char *jobs;
	bool *is_done;
	size_t slot_count;

	pthread_mutex_t lock;
	pthread_cond_t slot_freed;
	size_t taken, collected;
	bool is_collecting;
	struct error *failure;
	bool is_closed; /* no more will be taken */
};

unsigned core_count(void)
{
	cpu_set_t cores;
	if (sched_getaffinity(0, sizeof(cores), &cores))
		return CLAMP(sysconf(_SC_NPROCESSORS_ONLN), 1, MAX_WORKERS);
	return CPU_COUNT(&cores);
}

static void *job_at(const struct state *state, size_t number)
{
	return state->jobs + number % state->slot_count * state->pipeline->job_size;
}

static void close_intake(struct state *state)
{
	state->is_closed = true;
	pthread_cond_broadcast(&state->slot_freed);
}

static bool take_job(struct state *state, size_t *number)
{
	while (!state->is_closed && state->taken - state->collected == state->slot_count)
		pthread_cond_wait(&state->slot_freed, &state->lock);
	if (state->is_closed ||
	    !state->pipeline->take(state->pipeline->context, job_at(state, state->taken))) {
		close_intake(state);
		return false;
	}
	*number = state->taken++;
	return true;
}

/* Whoever finishes the oldest job collects it: no thread is woken, and it is still in the cache. */
static void collect_finished(struct state *state)
{
	if (state->is_collecting)
		return;
	state->is_collecting = true;
	for (bool *is_done; !state->failure &&
			    *(is_done = &state->is_done[state->collected % state->slot_count]);) {
		pthread_mutex_unlock(&state->lock);
		struct error *err = state->pipeline->collect(state->pipeline->context,
							     job_at(state, state->collected));
		pthread_mutex_lock(&state->lock);
		*is_done = false;
		state->collected++;
		state->failure = err;
		pthread_cond_signal(&state->slot_freed);
	}
	state->is_collecting = false;
	if (state->failure)
		close_intake(state);
}

static void *run_worker(void *argument)
{
	struct state *state = argument;
	const struct pipeline *pipeline = state->pipeline;
	void *worker = pipeline->worker_create(pipeline->context);

	pthread_mutex_lock(&state->lock);
	for (size_t number; take_job(state, &number);) {
		pthread_mutex_unlock(&state->lock);
		pipeline->work(worker, job_at(state, number));
		pthread_mutex_lock(&state->lock);
		state->is_done[number % state->slot_count] = true;
		collect_finished(state);
	}
	pthread_mutex_unlock(&state->lock);

	pipeline->worker_destroy(worker);
	return NULL;
}

struct error *pipeline_run(const struct pipeline *pipeline)
{
	unsigned workers = pipeline->workers ?: core_count();
	size_t slot_count = (size_t)workers * JOBS_PER_WORKER;
	CLEANUP(free) char *jobs = xcalloc(slot_count, pipeline->job_size);
	CLEANUP(free) bool *is_done = xcalloc(slot_count, sizeof(*is_done));
	CLEANUP(free) pthread_t *threads = xcalloc(workers, sizeof(*threads));
	struct state state = {
		.pipeline = pipeline,
		.jobs = jobs,
		.is_done = is_done,
		.slot_count = slot_count,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.slot_freed = PTHREAD_COND_INITIALIZER,

	};

	unsigned started = 0;
	while (started + 1 < workers && thread_start(&threads[started], run_worker, &state))
		started++;
	run_worker(&state);
	for (unsigned i = 0; i < started; i++)
		pthread_join(threads[i], NULL);
	for (size_t i = 0; i < slot_count; i++)
		pipeline->job_deinit(job_at(&state, i));
	return state.failure;
}
