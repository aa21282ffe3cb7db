/* decode/load/perf_switch.c: who ran on each CPU, from the kernel's three kinds of switch. */
#include "decode/load/perf_loader.h"

/* Returns `thread`, or NULL if none of the trace can be its. Switches are recorded for everything
 * on a CPU, but when tracing follows tasks, only those have any other record. */
static const struct thread *if_traced(const struct perf_loader *loader, const struct thread *thread)
{
	if (!thread || (!thread->tid && !loader->recording->traces_kernel))
		return NULL;
	if (loader->is_whole_system)
		return thread;
	bool may_be_followed =
		loader->has_lost_records || map_get(&loader->described_pids, thread->process->pid);
	return thread->tid && may_be_followed ? thread : NULL;
}

static void switch_cpu(const struct sideband *record, const struct thread *from,
		       const struct thread *to)
{
	struct schedule *schedule = recording_cpu_schedule(record->recording, record->cpu);
	if (schedule)
		schedule_switch(schedule, record->tsc, record->cpu, if_traced(record->loader, from),
				if_traced(record->loader, to));
}

static const struct turn *latest_turn(const struct sideband *record)
{
	const struct schedule *schedule = recording_cpu_schedule(record->recording, record->cpu);
	return schedule && schedule->turns.count ? array_last(&schedule->turns) : NULL;
}

/* A thread's last switch no longer has its tid. */
static const struct thread *or_exiting(const struct sideband *record, const struct thread *thread)
{
	const struct turn *turn = thread ? NULL : latest_turn(record);
	return turn && turn->owner == OWNER_KNOWN ? turn->thread : thread;
}

/* This is the first that is heard of a switch, so `to` cannot be running already. */
static void leave_cpu(const struct sideband *record, const struct thread *from,
		      const struct thread *to)
{
	const struct turn *turn = latest_turn(record);
	if (turn && turn->owner == OWNER_KNOWN && turn->thread == to && from != to)
		schedule_doubt(recording_cpu_schedule(record->recording, record->cpu),
			       if_traced(record->loader, from) ?: to);
	switch_cpu(record, from, to);
}

static void note_departure(const struct sideband *record, struct thread *thread, bool preempted)
{
	if (thread)
		sideband_add_event(record, thread, EVENT_SWITCH_OUT,
				   preempted ? "preempted" : NULL);
}

static void note_arrival(const struct sideband *record, struct thread *thread)
{
	if (!thread)
		return;
	/* The other side's record of this switch came a moment ago, and the turn began there. */
	struct sideband dated = *record;
	const struct turn *turn = latest_turn(record);
	uint64_t last_heard = thread->events.count ? array_last(&thread->events)->tsc : NO_TSC;
	if (turn && turn->owner == OWNER_KNOWN && turn->thread == thread && turn->tsc > last_heard)
		dated.tsc = turn->tsc;
	sideband_add_event(&dated, thread, EVENT_SWITCH_IN, NULL);
	struct schedule *schedule = recording_tid_schedule(record->recording, thread->tid);
	if (schedule && record->tsc != NO_TSC && !record->recording->is_emulated)
		schedule_start(schedule, record->tsc, record->cpu, thread);
}

/* Only the CPU-wide kind has a body, which names the other thread. */
static void on_switch(struct sideband *record)
{
	struct perf_task_id other_id;
	bool names_other = BYTES_TAKE(&record->body, &other_id);
	struct thread *other = names_other ? sideband_thread(record, other_id) : NULL;
	struct thread *thread = sideband_thread(record, record->task);
	if (record->misc & PERF_RECORD_MISC_SWITCH_OUT) {
		leave_cpu(record, or_exiting(record, thread), other);
		note_departure(record, thread, record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
	} else {
		/* If the record from the other side ended the turn, this one begins none. */
		const struct turn *turn = latest_turn(record);
		if (!turn || turn->owner != OWNER_NONE || if_traced(record->loader, thread))
			switch_cpu(record, names_other ? or_exiting(record, other) : NULL, thread);
		note_arrival(record, thread);
	}
}

static struct thread *thread_in_field(const struct sideband *record, int field)
{
	uint32_t tid = tracepoint_number(record->body, record->loader->switch_fields[field]);
	uint32_t pid = map_get(&record->loader->pid_by_tid, tid) - 1;
	return sideband_thread(record, (struct perf_task_id){ pid, tid });
}

static void on_switch_tracepoint(struct sideband *record)
{
	/* Where the states end depends on the kernel, but a task that can still run has none. */
	enum { SLEEPING_STATES = 0xff };
	const struct tracepoint_field *fields = record->loader->switch_fields;
	if (!tracepoint_bytes(record->body, fields[SWITCH_NEXT_TID]).size)
		return;
	struct thread *from = thread_in_field(record, SWITCH_PREV_TID),
		      *to = thread_in_field(record, SWITCH_NEXT_TID);
	struct bytes comm = tracepoint_bytes(record->body, fields[SWITCH_NEXT_COMM]);
	if (to && !*to->comm)
		to->comm = bytes_take_string(&comm) ?: "";

	leave_cpu(record, from, to);
	uint64_t state = tracepoint_number(record->body, fields[SWITCH_PREV_STATE]);
	note_departure(record, from, !(state & SLEEPING_STATES));
	note_arrival(record, to);
}

static void on_trace_start(struct sideband *record)
{
	struct perf_task_id id;
	struct thread *thread = BYTES_TAKE(&record->body, &id) ? sideband_thread(record, id) : NULL;
	struct schedule *schedule = recording_cpu_schedule(record->recording, record->cpu);
	if (thread && schedule)
		schedule_start(schedule, record->tsc, record->cpu,
			       if_traced(record->loader, thread));
}

/* A record that does not name its CPU could be about any. */
static void on_lost(struct sideband *record)
{
	struct recording *recording = record->recording;
	array_each(stream, &recording->streams)
		if (stream->cpu >= 0 && (stream->cpu == record->cpu || record->cpu < 0))
			schedule_lose(recording_cpu_schedule(recording, stream->cpu), record->tsc,
				      stream->cpu);
	recording_warn(recording, "the kernel lost records of threads and mappings; record with a "
				  "larger data buffer (perf record -m)");
}

sideband_handler perf_switch_handler(uint32_t type)
{
	static const sideband_handler handlers[] = {
		[PERF_RECORD_LOST] = on_lost,
		[PERF_RECORD_SAMPLE] = on_switch_tracepoint,
		[PERF_RECORD_ITRACE_START] = on_trace_start,
		[PERF_RECORD_SWITCH] = on_switch,
		[PERF_RECORD_SWITCH_CPU_WIDE] = on_switch,
	};
	return type < ARRAY_LEN(handlers) ? handlers[type] : NULL;
}

/* A tracepoint that the user added may follow tasks, and would then miss their arrivals. */
void perf_begin_switches(struct perf_loader *loader)
{
	static const char *const names[] = {
		[SWITCH_PREV_TID] = "prev_pid",
		[SWITCH_PREV_STATE] = "prev_state",
		[SWITCH_NEXT_TID] = "next_pid",
		[SWITCH_NEXT_COMM] = "next_comm",
	};
	uint64_t kind = loader->pt_info.switch_records;
	if (kind == SWITCHES_TRACEPOINT && !loader->has_switches)
		loader->switch_tracepoint =
			tracepoint_find(&loader->file, "sched", "sched_switch", names,
					loader->switch_fields, SWITCH_FIELD_COUNT);
	loader->has_switches |= loader->switch_tracepoint || kind > SWITCHES_TRACEPOINT;
}

/* Without switches, any traced thread may have been on any CPU at any time. */
static void share_one_turn(struct perf_loader *loader)
{
	struct recording *recording = loader->recording;
	DEINIT(schedule_deinit) struct schedule everyone = { 0 };
	schedule_start(&everyone, NO_TSC, -1, NULL);
	array_each(thread, &recording->tasks.threads)
		schedule_start(&everyone, NO_TSC, -1, if_traced(loader, *thread));
	if (loader->is_whole_system || loader->has_lost_records)
		schedule_doubt(&everyone, NULL);

	array_each(stream, &recording->streams) {
		struct schedule *schedule = recording_cpu_schedule(recording, stream->cpu);
		if (!schedule)
			continue;
		schedule->overall = everyone.overall;
		schedule->turns.count = 0;
		array_add(&schedule->turns, everyone.overall);
		if (everyone.overall.owner != OWNER_KNOWN)
			recording_warn(
				recording,
				"it has no context switches, so threads cannot be told apart; "
				"record with --switch-events, or with --per-thread");
	}
}

/* No later record of this CPU can show that the end of its last turn was lost. */
static bool has_moved_on(const struct turn *turn)
{
	const struct thread *thread = turn->thread;
	for (size_t i = thread->events.count; i-- && thread->events.at[i].tsc > turn->tsc;)
		if (thread->events.at[i].kind == EVENT_SWITCH_IN)
			return thread->events.at[i].cpu != turn->cpu;
	return false;
}

void perf_finish_switches(struct perf_loader *loader)
{
	if (!loader->has_switches) {
		share_one_turn(loader);
		return;
	}
	array_each(stream, &loader->recording->streams) {
		struct schedule *schedule = recording_cpu_schedule(loader->recording, stream->cpu);
		const struct turn *last = schedule ? schedule_at(schedule, UINT64_MAX) : NULL;
		if (last && last->owner == OWNER_KNOWN && has_moved_on(last))
			schedule_doubt(schedule, loader->is_whole_system ? NULL : last->thread);
	}
}
