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
	pthread_cond_t slot_freed, job_done;
	size_t taken, collected;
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
	pthread_cond_signal(&state->job_done);
}

static bool has_free_slot(const struct state *state)
{
	return state->taken - state->collected < state->slot_count;
}

/* Do the next job, if there is one. The lock is held before and after. */
static void work_once(struct state *state, void *worker)
{
	const struct pipeline *pipeline = state->pipeline;
	size_t number = state->taken;
	if (!pipeline->take(pipeline->context, job_at(state, number))) {
		close_intake(state);
		return;
	}
	state->taken++;
	pthread_mutex_unlock(&state->lock);
	pipeline->work(worker, job_at(state, number));
	pthread_mutex_lock(&state->lock);
	state->is_done[number % state->slot_count] = true;
	pthread_cond_signal(&state->job_done);
}

static void *run_worker(void *argument)
{
	struct state *state = argument;
	void *worker = state->pipeline->worker_create(state->pipeline->context);
	pthread_mutex_lock(&state->lock);
	while (!state->is_closed) {
		if (has_free_slot(state))
			work_once(state, worker);
		else
			pthread_cond_wait(&state->slot_freed, &state->lock);
	}
	pthread_mutex_unlock(&state->lock);
	state->pipeline->worker_destroy(worker);
	return NULL;
}

static struct error *collect_once(struct state *state)
{
	pthread_mutex_unlock(&state->lock);
	struct error *err =
		state->pipeline->collect(state->pipeline->context, job_at(state, state->collected));
	pthread_mutex_lock(&state->lock);
	state->is_done[state->collected++ % state->slot_count] = false;
	pthread_cond_signal(&state->slot_freed);
	return err;
}

/* One thread collects, so that what it builds stays in its cache. It works when it would wait. */
static struct error *run_collector(struct state *state)
{
	struct error *err = NULL;
	void *worker = state->pipeline->worker_create(state->pipeline->context);
	pthread_mutex_lock(&state->lock);
	while (!err && !(state->is_closed && state->collected == state->taken)) {
		if (state->is_done[state->collected % state->slot_count])
			err = collect_once(state);
		else if (!state->is_closed && has_free_slot(state))
			work_once(state, worker);
		else
			pthread_cond_wait(&state->job_done, &state->lock);
	}
	close_intake(state);
	pthread_mutex_unlock(&state->lock);
	state->pipeline->worker_destroy(worker);
	return err;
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
		/* It is held too briefly to be worth sleeping for. */
		.lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
		.slot_freed = PTHREAD_COND_INITIALIZER,
		.job_done = PTHREAD_COND_INITIALIZER,
	};

	unsigned started = 0;
	while (started + 1 < workers && thread_start(&threads[started], run_worker, &state))
		started++;
	struct error *err = run_collector(&state);
	for (unsigned i = 0; i < started; i++)
		pthread_join(threads[i], NULL);
	for (size_t i = 0; i < slot_count; i++)
		pipeline->job_deinit(job_at(&state, i));
	return err;
}
