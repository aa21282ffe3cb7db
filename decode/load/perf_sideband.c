/* decode/load/perf_sideband.c: what the kernel's records say of threads. */
#include "decode/load/perf_loader.h"

struct thread *sideband_thread(const struct sideband *record, struct perf_task_id id)
{
	if (id.tid == UINT32_MAX)
		return NULL;
	struct thread *thread = tasks_thread(record->tasks, id, record->cpu);
	struct schedule *schedule = recording_tid_schedule(record->recording, thread->tid);
	if (schedule && (!schedule->turns.count || array_last(&schedule->turns)->thread != thread))
		schedule_start(schedule, record->tsc, -1, thread);
	return thread;
}

void sideband_add_event(const struct sideband *record, struct thread *thread, enum event_kind kind,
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
	struct thread *thread = comm ? sideband_thread(record, id) : NULL;
	if (!thread)
		return;
	thread->comm = comm;
	if (record->misc & PERF_RECORD_MISC_COMM_EXEC) {
		tasks_exec(record->tasks, thread, record->tsc);
		sideband_add_event(record, thread, EVENT_EXEC, comm);
	}
}

static void on_fork(struct sideband *record)
{
	struct perf_fork fork;
	if (!BYTES_TAKE(&record->body, &fork) || fork.tid == UINT32_MAX || !fork.tid)
		return;
	struct thread *thread = tasks_fork(record->tasks, &fork, record->tsc);
	sideband_thread(record, (struct perf_task_id){ fork.pid, fork.tid });
	if (record->tsc != NO_TSC || fork.time)
		sideband_add_event(record, thread, EVENT_THREAD_START,
				   fork.pid == fork.parent_pid ? NULL : "a new process");
}

static void on_exit_record(struct sideband *record)
{
	struct perf_fork exit;
	struct thread *thread =
		BYTES_TAKE(&record->body, &exit)
			? sideband_thread(record, (struct perf_task_id){ exit.pid, exit.tid })
			: NULL;
	/* Each event that follows tasks writes its own copy. */
	if (!thread || (thread->exited && array_last(&thread->events)->kind == EVENT_THREAD_EXIT))
		return;
	thread->exited = true;
	sideband_add_event(record, thread, EVENT_THREAD_EXIT, NULL);
}

static sideband_handler handler_of(uint32_t type)
{
	static const sideband_handler handlers[] = {
		[PERF_RECORD_COMM] = on_comm,
		[PERF_RECORD_EXIT] = on_exit_record,
		[PERF_RECORD_FORK] = on_fork,
	};
	sideband_handler own = type < ARRAY_LEN(handlers) ? handlers[type] : NULL;
	return own ?: perf_switch_handler(type) ?: perf_code_handler(type);
}

static struct perf_sample_id take_id(const struct perf_loader *loader, struct perf_record *record)
{
	return record->header.type == PERF_RECORD_SAMPLE
		       ? perf_sample_take_id(&loader->file, record)
		       : perf_record_take_id(&loader->file, record);
}

static bool is_tracepoint(struct perf_sample_id id)
{
	return id.event && id.event->type == PERF_TYPE_TRACEPOINT;
}

void perf_read_sideband(struct perf_loader *loader, struct perf_record *record, const uint8_t *at)
{
	uint32_t type = record->header.type, pid;
	if (!handler_of(type))
		return;
	struct perf_sample_id id = take_id(loader, record);
	switch (type) {
	case PERF_RECORD_SAMPLE:
		if (!is_tracepoint(id) || loader->has_switches)
			return;
		if (id.task.pid != UINT32_MAX)
			map_put(&loader->pid_by_tid, id.task.tid, id.task.pid + 1);
		break;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		loader->has_switches = true;
		break;
	case PERF_RECORD_LOST:
		loader->has_lost_records = true;
		break;
	default:
		/* Each record that is about a process begins with its pid. */
		if (BYTES_TAKE(&record->body, &pid))
			map_put(&loader->described_pids, pid, true);
	}
	array_add(&loader->timed, { id.time, at });
}

void perf_apply_sideband(struct perf_loader *loader, struct perf_record *record)
{
	struct recording *recording = loader->recording;
	struct perf_sample_id id = take_id(loader, record);
	if (record->header.type == PERF_RECORD_SAMPLE &&
	    !(is_tracepoint(id) && id.event->config == loader->switch_tracepoint))
		return;
	handler_of(record->header.type)(&(struct sideband){
		.loader = loader,
		.recording = recording,
		.tasks = &recording->tasks,
		.body = record->body,
		.misc = record->header.misc,
		.task = id.task,
		.tsc = clock_tsc_from_perf(&recording->clock, id.time),
		.cpu = id.cpu,
	});
}
