/* decode/trace/tasks.h: a recording's threads and processes, and what happened to them.
 *
 * A loader tells it what happened, in order of time, and freezes it; any thread may then read it.
 */
#ifndef DECODE_TRACE_TASKS_H
#define DECODE_TRACE_TASKS_H

#include "base/map.h"
#include "decode/code/code.h"
#include "decode/format/perf_format.h"
#include "decode/trace/events.h"

/* What the side band, and not the trace, says of a thread. */
struct task_event {
	uint64_t tsc;
	const char *detail; /* borrowed; may be NULL */
	enum event_kind kind;
	int32_t cpu;
};

struct process {
	int32_t pid;
	ARRAY(struct space *) lives; /* each exec begins a new one */
	char *ending;		     /* "exit status 1", where the recording says */
};

struct thread {
	uint32_t number;
	int32_t tid;
	struct process *process;
	const char *comm; /* its last; borrowed */
	bool exited;
	ARRAY(struct task_event) events; /* in order of time */
};

/* A zeroed one is empty. */
struct tasks {
	ARRAY(struct thread *) threads;
	ARRAY(struct process *) processes;
	ARRAY(struct space *) spaces; /* parents first */
	struct space kernel;
	struct map thread_by_tid, process_by_pid; /* the latest of each */
};

/* The latest thread with this tid, which is added if there is none. A pid of -1 is not known. Each
 * CPU has an idle thread of its own, all with tid 0. */
struct thread *tasks_thread(struct tasks *tasks, struct perf_task_id id, int32_t cpu);

/* A thread that stands for owners that cannot be established. It must be the last one added. */
struct thread *tasks_add_unknown(struct tasks *tasks);

/* The present address space of a process, or the kernel's for a pid of -1. */
struct space *tasks_space(struct tasks *tasks, int32_t pid);

/* A thread begins, and so does a process unless it has its parent's pid. */
struct thread *tasks_fork(struct tasks *tasks, const struct perf_fork *fork, uint64_t tsc);
void tasks_exec(struct tasks *tasks, struct thread *thread, uint64_t tsc);

/* `status` is as from wait(2). */
void tasks_set_exit_status(struct tasks *tasks, int32_t pid, int status);

void tasks_freeze(struct tasks *tasks);
void tasks_deinit(struct tasks *tasks);

/* Show the code of a process, which may be NULL, at some time in `window`; from NO_TSC, at any. */
void tasks_view_code(const struct tasks *tasks, const struct process *process, struct window window,
		     struct code_view *view);

#endif
