/* decode/perf_sideband.c: what the kernel's records say of threads and CPUs. */
#include "decode/perf_loader.h"

/* NULL for a tid of -1, which the kernel writes for a thread that has exited. */
static struct thread *thread_of(const struct sideband *record, struct perf_task_id id)
{
	if (id.tid == UINT32_MAX)
		return NULL;
	struct thread *thread = tasks_thread(record->tasks, id, record->cpu);
	struct schedule *schedule = recording_tid_schedule(record->recording, thread->tid);
	if (schedule && (!schedule->turns.count || array_last(&schedule->turns)->thread != thread))
		schedule_start(schedule, record->tsc, -1, thread);
	return thread;
}

static void add_event(const struct sideband *record, struct thread *thread, enum event_kind kind,
		      const char *detail)
{
	/* An emulated thread is on no one CPU, and a new one is not on its parent's. */
	bool has_cpu = !record->recording->is_emulated && kind != EVENT_THREAD_START &&
		       record->tsc != NO_TSC;
	array_add(&thread->events, { record->tsc, detail, kind, has_cpu ? record->cpu : -1 });
}

static void on_comm(struct sideband *record)
{
	struct perf_task_id id;
	BYTES_TAKE(&record->body, &id);
	const char *comm = bytes_take_string(&record->body);
	struct thread *thread = comm ? thread_of(record, id) : NULL;
	if (!thread)
		return;
	thread->comm = comm;
	if (record->misc & PERF_RECORD_MISC_COMM_EXEC) {
		tasks_exec(record->tasks, thread, record->tsc);
		add_event(record, thread, EVENT_EXEC, comm);
	}
}

static void on_fork(struct sideband *record)
{
	struct perf_fork fork;
	if (!BYTES_TAKE(&record->body, &fork) || fork.tid == UINT32_MAX || !fork.tid)
		return;
	struct thread *thread = tasks_fork(record->tasks, &fork, record->tsc);
	thread_of(record, (struct perf_task_id){ fork.pid, fork.tid });
	if (record->tsc != NO_TSC || fork.time)
		add_event(record, thread, EVENT_THREAD_START,
			  fork.pid == fork.parent_pid ? NULL : "a new process");
}

static void on_exit_record(struct sideband *record)
{
	struct perf_fork exit;
	struct thread *thread =
		BYTES_TAKE(&record->body, &exit)
			? thread_of(record, (struct perf_task_id){ exit.pid, exit.tid })
			: NULL;
	/* Each event that follows tasks writes its own copy. */
	if (!thread || (thread->exited && array_last(&thread->events)->kind == EVENT_THREAD_EXIT))
		return;
	thread->exited = true;
	add_event(record, thread, EVENT_THREAD_EXIT, NULL);
}

static void note_arrival(const struct sideband *record, const struct thread *thread)
{
	struct schedule *schedule = recording_tid_schedule(record->recording, thread->tid);
	if (schedule && record->tsc != NO_TSC && !record->recording->is_emulated)
		schedule_start(schedule, record->tsc, record->cpu, thread);
}

static void on_trace_start(struct sideband *record)
{
	struct perf_task_id id;
	struct thread *thread = BYTES_TAKE(&record->body, &id) ? thread_of(record, id) : NULL;
	struct schedule *schedule = recording_cpu_schedule(record->recording, record->cpu);
	if (thread && schedule)
		schedule_start(schedule, record->tsc, record->cpu, thread);
}

/* Only the CPU-wide kind has a body, which names the other thread. */
static void on_switch(struct sideband *record)
{
	struct perf_task_id other_id;
	struct thread *other =
		BYTES_TAKE(&record->body, &other_id) ? thread_of(record, other_id) : NULL;
	struct thread *thread = thread_of(record, record->task);
	bool leaving = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
	struct schedule *schedule = recording_cpu_schedule(record->recording, record->cpu);
	if (schedule)
		schedule_switch(schedule, record->tsc, record->cpu, leaving ? thread : other,
				leaving ? other : thread);
	if (!thread)
		return;

	bool preempted = record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
	add_event(record, thread, leaving ? EVENT_SWITCH_OUT : EVENT_SWITCH_IN,
		  leaving && preempted ? "preempted" : NULL);
	if (!leaving)
		note_arrival(record, thread);
}

static void on_lost(struct sideband *record)
{
	struct schedule *schedule = recording_cpu_schedule(record->recording, record->cpu);
	if (schedule)
		schedule_lose(schedule, record->tsc, record->cpu);
	recording_warn(record->recording, "the kernel lost records of threads and mappings; record "
					  "with a larger data buffer (perf record -m)");
}

static const sideband_handler handlers[] = {
	[PERF_RECORD_LOST] = on_lost,
	[PERF_RECORD_COMM] = on_comm,
	[PERF_RECORD_EXIT] = on_exit_record,
	[PERF_RECORD_FORK] = on_fork,
	[PERF_RECORD_ITRACE_START] = on_trace_start,
	[PERF_RECORD_SWITCH] = on_switch,
	[PERF_RECORD_SWITCH_CPU_WIDE] = on_switch,
};

static sideband_handler handler_of(uint32_t type)
{
	return (type < ARRAY_LEN(handlers) ? handlers[type] : NULL) ?: perf_code_handler(type);
}

bool perf_is_sideband(uint32_t type)
{
	return handler_of(type);
}

void perf_apply_sideband(struct perf_loader *loader, struct perf_record *record)
{
	struct recording *recording = loader->recording;
	struct perf_sample_id id = perf_record_take_id(&loader->file, record);
	handler_of(record->header.type)(&(struct sideband){
		.recording = recording,
		.tasks = &recording->tasks,
		.body = record->body,
		.misc = record->header.misc,
		.task = id.task,
		.tsc = clock_tsc_from_perf(&recording->clock, id.time),
		.cpu = id.cpu,
	});
}
