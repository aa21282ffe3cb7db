#include "decode/trace/tasks.h"

#include <sys/wait.h>

#include "base/signal_name.h"
#include "decode/trace/clock.h"

static struct space *begin_life(struct tasks *tasks, struct process *process, uint64_t tsc)
{
	struct space *space = *array_add(&tasks->spaces, xcalloc(1, sizeof(struct space)));
	space->exec_tsc = tsc;
	space->earlier = process->lives.count ? *array_last(&process->lives) : NULL;
	array_add(&process->lives, space);
	return space;
}

static struct process *add_process(struct tasks *tasks, int32_t pid)
{
	struct process *process = *array_add(&tasks->processes, xcalloc(1, sizeof(struct process)));
	process->pid = pid;
	begin_life(tasks, process, NO_TSC);
	map_put(&tasks->process_by_pid, (uint32_t)pid, (uintptr_t)process);
	return process;
}

static struct process *find_process(const struct tasks *tasks, int32_t pid)
{
	return (struct process *)map_get(&tasks->process_by_pid, (uint32_t)pid);
}

static struct process *get_process(struct tasks *tasks, int32_t pid)
{
	return find_process(tasks, pid) ?: add_process(tasks, pid);
}

static struct thread *add_thread(struct tasks *tasks, struct process *process, int32_t tid,
				 uint64_t key)
{
	struct thread *thread = xmalloc(sizeof(*thread));
	*thread = (struct thread){
		.number = tasks->threads.count,
		.tid = tid,
		.process = process,
		.comm = tid ? "" : "swapper",
	};
	array_add(&tasks->threads, thread);
	map_put(&tasks->thread_by_tid, key, (uintptr_t)thread);
	return thread;
}

static struct thread *find_thread(const struct tasks *tasks, uint64_t key)
{
	return (struct thread *)map_get(&tasks->thread_by_tid, key);
}

struct thread *tasks_thread(struct tasks *tasks, struct perf_task_id id, int32_t cpu)
{
	uint64_t key = id.tid ?: (uint64_t)cpu << 32;
	int32_t pid = id.pid == UINT32_MAX ? id.tid : id.pid;
	return find_thread(tasks, key) ?: add_thread(tasks, get_process(tasks, pid), id.tid, key);
}

struct thread *tasks_add_unknown(struct tasks *tasks)
{
	struct thread *thread = add_thread(tasks, add_process(tasks, -1), -1, UINT32_MAX);
	thread->comm = "unknown";
	return thread;
}

struct space *tasks_space(struct tasks *tasks, int32_t pid)
{
	return pid == -1 ? &tasks->kernel : *array_last(&get_process(tasks, pid)->lives);
}

static struct process *fork_process(struct tasks *tasks, const struct perf_fork *fork, uint64_t tsc)
{
	const struct process *parent = find_process(tasks, fork->parent_pid);
	struct process *child = add_process(tasks, fork->pid);
	if (parent) {
		child->lives.at[0]->parent = *array_last(&parent->lives);
		child->lives.at[0]->fork_tsc = tsc;
	}
	return child;
}

struct thread *tasks_fork(struct tasks *tasks, const struct perf_fork *fork, uint64_t tsc)
{
	/* perf makes up forks, without a time, for the threads that were there before it. */
	struct thread *known = find_thread(tasks, fork->tid);
	if (known && !known->exited && tsc == NO_TSC)
		return known;

	struct process *process = fork->pid == fork->parent_pid ? get_process(tasks, fork->pid)
								: fork_process(tasks, fork, tsc);
	const struct thread *parent = find_thread(tasks, fork->parent_tid);
	struct thread *thread = add_thread(tasks, process, fork->tid, fork->tid);
	if (parent)
		thread->comm = parent->comm;
	return thread;
}

void tasks_exec(struct tasks *tasks, struct thread *thread, uint64_t tsc)
{
	begin_life(tasks, thread->process, tsc);
}

void tasks_set_exit_status(struct tasks *tasks, int32_t pid, int status)
{
	struct process *process = get_process(tasks, pid);
	free(process->ending);
	if (WIFSIGNALED(status))
		process->ending = xasprintf("killed by %s", signal_name(WTERMSIG(status)).text);
	else
		process->ending = xasprintf("exit status %d", WEXITSTATUS(status));
}

/* When another thread execs, the leader exits and its tid lives on: that exit has no status. */
static void explain_exit(struct thread *leader)
{
	for (size_t i = leader->events.count; i-- && leader->events.at[i].kind != EVENT_EXEC;)
		if (leader->events.at[i].kind == EVENT_THREAD_EXIT)
			leader->events.at[i].detail = leader->process->ending;
}

void tasks_freeze(struct tasks *tasks)
{
	space_freeze(&tasks->kernel);
	array_each(space, &tasks->spaces)
		space_freeze(*space);

	array_each(thread, &tasks->threads)
		if ((*thread)->tid == (*thread)->process->pid)
			explain_exit(*thread);
}

void tasks_deinit(struct tasks *tasks)
{
	array_each(thread, &tasks->threads) {
		array_deinit(&(*thread)->events);
		free(*thread);
	}
	array_each(process, &tasks->processes) {
		array_deinit(&(*process)->lives);
		free((*process)->ending);
		free(*process);
	}
	array_each(space, &tasks->spaces) {
		space_deinit(*space);
		free(*space);
	}
	array_deinit(&tasks->threads);
	array_deinit(&tasks->processes);
	array_deinit(&tasks->spaces);
	space_deinit(&tasks->kernel);
	map_deinit(&tasks->thread_by_tid);
	map_deinit(&tasks->process_by_pid);
}

void tasks_view_code(const struct tasks *tasks, const struct process *process, struct window window,
		     struct code_view *view)
{
	if (window.from_tsc == NO_TSC)
		window.until_tsc = UINT64_MAX;
	const struct space *space = NULL;
	if (process) {
		size_t after = BISECT(i, process->lives.count,
				      process->lives.at[i]->exec_tsc > window.until_tsc);
		space = process->lives.at[after - 1];
	}
	bool matters = space && space_changes_within(space, window);
	code_view_set_spaces(view, space, &tasks->kernel, matters ? window : (struct window){ 0 });
}
