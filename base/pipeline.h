/* base/pipeline.h: work that is handed out in order, done in parallel and collected in order. */
#ifndef BASE_PIPELINE_H
#define BASE_PIPELINE_H

#include <stdbool.h>

#include "base/error.h"

enum { MAX_WORKERS = 1024 };

/* A job is `job_size` bytes, zeroed at first and then reused, so it can keep its buffers. A bounded
 * number are in flight. Each function gets `context`. */
struct pipeline {
	unsigned workers; /* 0 for one on each core */
	size_t job_size;
	void *context;

	/* The caller's thread is one of the workers. `take` runs on one at a time, and returns
	 * false when no work is left. */
	void *(*worker_create)(void *context);
	bool (*take)(void *context, void *job);
	void (*work)(void *worker, void *job);
	void (*worker_destroy)(void *worker);

	/* On the caller's thread. An error stops the pipeline. */
	struct error *(*collect)(void *context, void *job);
	void (*job_deinit)(void *job);
};

MUST_CHECK struct error *pipeline_run(const struct pipeline *pipeline);

/* The cores that this process may use. */
unsigned core_count(void);

#endif
