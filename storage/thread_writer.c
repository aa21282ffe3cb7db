#include "storage/thread_writer.h"

#include <stdio.h>

#include "storage/notes.h"

void thread_writer_init(struct thread_writer *writer, struct index_sink *sink,
			const struct thread *thread)
{
	*writer = (struct thread_writer){ .sink = sink, .thread = thread, .cpu = -1 };
	call_writer_init(&writer->calls, &sink->profile, sink->db, thread->number);
}

void digest_deinit(struct digest *digest)
{
	flow_deinit(&digest->flow);
	call_summary_deinit(&digest->calls);
}

void thread_writer_deinit(struct thread_writer *writer)
{
	call_writer_deinit(&writer->calls);
	array_deinit(&writer->counts);
	free(writer->first_error);
}

static void count_name(struct thread_writer *writer, const struct flow_note *note)
{
	array_each(known, &writer->counts) {
		if (known->name == note->name && known->is_error == note->is_error) {
			known->count++;
			return;
		}
	}
	array_add(&writer->counts, { note->name, note->is_error, 1 });
}

/* The note comes before the thread's next instruction. */
static struct error *write_note(struct thread_writer *writer, const struct flow_note *note,
				int32_t cpu, const char *detail)
{
	struct thread_summary *summary = &writer->summary;
	/* Missing code stays missing from one system call or PSB to the next: that is one gap. */
	if (note->is_error && note->name == writer->open_gap && !note->stands_alone)
		return NULL;
	if (note->is_error) {
		writer->open_gap = note->name;
		writer->first_error = writer->first_error ?: xstrdup(detail);
		summary->error_count++;
	} else {
		writer->has_events_here = true;
		summary->event_count++;
	}
	count_name(writer, note);

	uint64_t seq = ++writer->sink->last_seq;
	writer->floor_tsc = MAX(writer->floor_tsc, note->tsc);
	return DB_RUN(writer->sink->db, NULL,
		      note->is_error
			      ? "INSERT INTO errors VALUES(?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)"
			      : "INSERT INTO events VALUES(?1, ?2, ?3, ?4, ?7, ?8, ?5, ?9)",
		      value_integer(writer->thread->number), value_integer(summary->insn_count),
		      value_integer_if(writer->floor_tsc, writer->floor_tsc),
		      value_integer_if(cpu >= 0, cpu), value_integer_if(note->has_ip, note->ip),
		      value_integer_if(note->code, note->code), value_text(note->name),
		      value_text(detail), value_integer(seq));
}

static struct error *write_addresses(struct thread_writer *writer, const struct flow_note *run,
				     int32_t cpu, struct segment segment)
{
	uint64_t seq = writer->sink->last_seq + 1, floor_tsc = writer->floor_tsc;
	writer->sink->last_seq += run->address_count;
	writer->floor_tsc = MAX(floor_tsc, run->tsc);
	return DB_RUN(writer->sink->db, NULL,
		      "INSERT INTO address_runs VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
		      value_integer(writer->thread->number),
		      value_integer(writer->summary.insn_count), value_integer(seq),
		      value_integer(run->address_count), value_integer(floor_tsc),
		      value_integer_if(cpu >= 0, cpu), value_integer(segment.stream),
		      value_integer(segment.offset), value_integer(segment.size),
		      value_integer(run->first_address));
}

/* The side band can give times to a thread whose instructions have none. */
static uint64_t call_time(const struct thread_writer *writer, uint64_t tsc)
{
	return writer->has_time ? tsc : NO_TSC;
}

static struct error *write_event(struct thread_writer *writer, const struct task_event *event)
{
	struct flow_note note = { .name = event_name(event->kind), .tsc = event->tsc };
	if (event->kind == EVENT_EXEC)
		TRY(call_writer_cut(&writer->calls, writer->summary.insn_count,
				    call_time(writer, writer->floor_tsc)));
	return write_note(writer, &note, event->cpu, event->detail ?: "");
}

/* Without times, all that is known is that a thread starts before it runs. */
static bool is_due(const struct task_event *event, uint64_t tsc)
{
	if (tsc != UINT64_MAX && (event->tsc == NO_TSC || tsc == NO_TSC))
		return event->kind == EVENT_THREAD_START || event->kind == EVENT_EXEC;
	return event->tsc <= tsc;
}

static struct error *write_side_band(struct thread_writer *writer, uint64_t until_tsc)
{
	const struct thread *thread = writer->thread;
	while (writer->events_written < thread->events.count &&
	       is_due(&thread->events.at[writer->events_written], until_tsc))
		TRY(write_event(writer, &thread->events.at[writer->events_written++]));
	return NULL;
}

static struct error *write_cpu_change(struct thread_writer *writer,
				      const struct flow_stretch *stretch)
{
	int32_t from = writer->cpu;
	if (stretch->cpu < 0 || writer->thread == writer->sink->recording->unknown_thread)
		return NULL;
	writer->cpu = stretch->cpu;
	if (from < 0 || from == stretch->cpu)
		return NULL;
	char detail[sizeof("from CPU 2147483647 to CPU 2147483647")];
	snprintf(detail, sizeof(detail), "from CPU %d to CPU %d", from, stretch->cpu);
	return write_event(writer, &(struct task_event){ stretch->begin_tsc, detail,
							 EVENT_CPU_CHANGE, stretch->cpu });
}

static void advance_to(struct thread_writer *writer, uint64_t idx)
{
	if (idx == writer->summary.insn_count)
		return;
	writer->summary.insn_count = idx;
	writer->summary.insns_with_events += writer->has_events_here;
	writer->has_events_here = false;
	writer->open_gap = NULL;
}

static struct error *write_chunk(struct thread_writer *writer, struct segment segment,
				 const struct flow_stretch *stretch, struct piece_reader *pieces)
{
	struct thread_summary *summary = &writer->summary;
	writer->has_time |= stretch->last_tsc != NO_TSC;
	writer->tsc_errors[TSC_MISSING] += stretch->first_tsc == NO_TSC;
	writer->tsc_errors[TSC_BACKWARDS] +=
		stretch->first_tsc != NO_TSC && stretch->first_tsc < writer->floor_tsc;

	/* The start of the recording is a true bound for instructions that have no other. */
	uint64_t first_tsc = MAX(MAX(stretch->first_tsc, writer->floor_tsc),
				 writer->sink->recording->clock.start_tsc);
	summary->first_tsc = summary->insn_count ? summary->first_tsc : first_tsc;
	summary->last_tsc = MAX(stretch->last_tsc, first_tsc);

	struct checkpoint calls = { 0 };
	struct error *err = call_writer_add(&writer->calls, pieces, stretch, summary->insn_count,
					    call_time(writer, first_tsc), &calls);
	err = err
		      ?: DB_RUN(writer->sink->db, NULL,
				"INSERT INTO chunks VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, "
				"?, ?, ?)",
				value_integer(writer->thread->number),
				value_integer(summary->insn_count), value_integer(stretch->count),
				value_integer(first_tsc), value_integer(summary->last_tsc),
				value_integer_if(stretch->cpu >= 0, stretch->cpu),
				value_integer(segment.stream), value_integer(segment.offset),
				value_integer(segment.size), value_integer(stretch->first),
				value_integer(calls.top_first_idx), value_integer(calls.top_id),
				value_integer(calls.short_calls),
				value_integer_if(calls.ended_depth != NO_DEPTH, calls.ended_depth),
				value_integer_if(calls.last_depth != NO_DEPTH, calls.last_depth),
				value_blob(calls.verdicts.at, calls.verdicts.length));
	text_deinit(&calls.verdicts);
	return err;
}

static void add_totals(struct thread_writer *writer, const struct flow *flow,
		       const struct flow_stretch *stretch)
{
	uint64_t end = stretch->first + stretch->count;
	writer->summary.recovered_count += end - CLAMP(flow->recovered_from, stretch->first, end);
	writer->summary.translation_ticks += stretch->translation_ticks;
	for (size_t i = 0; i < TSC_ERROR_COUNT; i++)
		writer->tsc_errors[i] += stretch->tsc_errors[i];
}

struct error *thread_writer_add(struct thread_writer *writer, const struct digest *digest,
				const struct flow_stretch *stretch, struct piece_reader *pieces)
{
	const struct flow *flow = &digest->flow;
	TRY(write_side_band(writer, stretch->begin_tsc));
	TRY(write_cpu_change(writer, stretch));
	if (stretch->count)
		TRY(write_chunk(writer, digest->timed.segment, stretch, pieces));
	else
		TRY(call_writer_add(&writer->calls, pieces, stretch, writer->summary.insn_count,
				    call_time(writer, writer->floor_tsc), NULL));

	uint64_t first_idx = writer->summary.insn_count;
	for (uint32_t i = 0; i < stretch->note_count; i++) {
		const struct flow_note *note = &flow->notes.at[stretch->first_note + i];
		advance_to(writer, first_idx + (note->before - stretch->first));
		if (note->address_count)
			TRY(write_addresses(writer, note, stretch->cpu, digest->timed.segment));
		else
			TRY(write_note(writer, note, stretch->cpu,
				       flow->details.at + note->detail));
	}
	advance_to(writer, first_idx + stretch->count);
	if (writer->has_time)
		writer->floor_tsc = MAX(MAX(writer->floor_tsc, writer->summary.last_tsc),
					writer->calls.last_tsc);
	add_totals(writer, flow, stretch);
	return NULL;
}

static struct error *write_tally(struct thread_writer *writer, enum tally_group group,
				 const char *name, uint64_t count)
{
	if (!count)
		return NULL;
	return DB_RUN(writer->sink->db, NULL, "INSERT INTO tallies VALUES(?, ?, ?, ?)",
		      value_integer(writer->thread->number), value_text(tally_group_name(group)),
		      value_text(name), value_integer(count));
}

struct error *thread_writer_finish(struct thread_writer *writer, uint64_t until_tsc)
{
	const struct thread *thread = writer->thread;
	const struct thread_summary *summary = &writer->summary;
	TRY(call_writer_finish(&writer->calls, summary->insn_count,
			       call_time(writer, writer->floor_tsc)));
	TRY(write_side_band(writer, until_tsc));
	if (thread == writer->sink->recording->unknown_thread && !summary->insn_count &&
	    !writer->counts.count)
		return NULL;

	array_each(each, &writer->counts)
		TRY(write_tally(writer, each->is_error ? TALLY_ERROR : TALLY_EVENT, each->name,
				each->count));
	for (size_t i = 0; writer->has_time && i < TSC_ERROR_COUNT; i++)
		TRY(write_tally(writer, TALLY_TSC_ERROR, tsc_error_name(i), writer->tsc_errors[i]));

	return DB_RUN(writer->sink->db, NULL,
		      "INSERT INTO threads VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
		      value_integer(thread->number), value_integer(thread->process->pid),
		      value_integer(thread->tid), value_text(thread->comm),
		      value_integer(summary->insn_count), value_integer(summary->recovered_count),
		      value_integer_if(writer->has_time, summary->first_tsc),
		      value_integer_if(writer->has_time, summary->last_tsc),
		      value_integer(summary->error_count), value_integer(summary->event_count),
		      value_integer(summary->insns_with_events),
		      value_integer(summary->translation_ticks),
		      value_text(summary->insn_count ? NULL : writer->first_error));
}
