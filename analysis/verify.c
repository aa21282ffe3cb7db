#include "analysis/verify.h"

#include <inttypes.h>

#include "analysis/claims.h"
#include "base/number.h"
#include "base/text.h"
#include "decode/flow/serial.h"

struct verifier {
	struct claims claims;
	const struct recording *recording;
	const struct progress *progress;
	struct verified *totals;
	uint64_t bytes_done, bytes_total;

	const struct stream *stream;
	struct serial *serial;
	struct code_view code;
	uint64_t done_offset; /* of the latest instruction's segment */
	bool in_gap, after_instruction;

	/* What the index has next. The instruction is in chunks.at[chunk], unless none is left. */
	size_t chunk, chunks_end, note, notes_end;
	uint64_t idx;
	struct executed executed;
	uint64_t recovered_before; /* those passed over to get to it */
};

static const struct claimed_chunk *next_chunk(const struct verifier *verifier)
{
	return verifier->chunk < verifier->chunks_end ? &verifier->claims.chunks.at[verifier->chunk]
						      : NULL;
}

static void enter_chunk(struct verifier *verifier, size_t chunk)
{
	verifier->chunk = chunk;
	verifier->idx = next_chunk(verifier) ? next_chunk(verifier)->first_idx : 0;
}

/* Find the first instruction from `idx` on that libipt should have too. */
static struct error *find_instruction(struct verifier *verifier)
{
	verifier->recovered_before = 0;
	for (const struct claimed_chunk *chunk; (chunk = next_chunk(verifier));) {
		if (verifier->idx == chunk->first_idx + chunk->count) {
			enter_chunk(verifier, verifier->chunk + 1);
			continue;
		}
		TRY(instruction_at(verifier->claims.index, chunk->thread, verifier->idx,
				   &verifier->executed));
		if (!verifier->executed.recovered)
			break;
		verifier->idx++;
		verifier->recovered_before++;
		verifier->totals->recovered++;
	}
	return NULL;
}

static const struct claimed_note *next_note(const struct verifier *verifier)
{
	return verifier->note < verifier->notes_end ? &verifier->claims.notes.at[verifier->note]
						    : NULL;
}

/* The next note, unless it must come after the next instruction. */
static const struct claimed_note *possible_note(const struct verifier *verifier)
{
	const struct claimed_note *note = next_note(verifier);
	const struct claimed_chunk *chunk = next_chunk(verifier);
	if (!note || !chunk)
		return note;
	bool is_possible = note->thread == chunk->thread ? note->idx <= verifier->idx
							 : verifier->idx == chunk->first_idx;
	return is_possible ? note : NULL;
}

/* The next note, if it does come before. Only time can say that of another thread's. */
static const struct claimed_note *due_note(const struct verifier *verifier)
{
	const struct claimed_note *note = possible_note(verifier);
	const struct claimed_chunk *chunk = next_chunk(verifier);
	bool is_later = note && chunk && note->thread != chunk->thread &&
			note->tsc > verifier->executed.tsc;
	return is_later ? NULL : note;
}

static const struct process *process_of(const struct verifier *verifier, uint32_t number,
					uint64_t tsc)
{
	const struct recording *recording = verifier->recording;
	const struct thread *thread = recording->tasks.threads.at[number];
	const struct schedule *schedule = verifier->stream->schedule;
	if (thread != recording->unknown_thread || !schedule->turns.count)
		return thread->process;
	const struct turn *turn = schedule_at(schedule, tsc);
	if (tsc == NO_TSC || !clock_has_rate(&recording->clock) || turn->owner == OWNER_KNOWN)
		turn = &schedule->overall;
	return turn->thread ? turn->thread->process : NULL;
}

/* Whose is what the index has next. Within a gap the notes lag behind, and so cannot say. */
static struct code_view *find_code(void *context)
{
	struct verifier *verifier = context;
	const struct claimed_chunk *chunk = next_chunk(verifier);
	const struct claimed_note *note = verifier->in_gap ? NULL : due_note(verifier);
	if (!note && !chunk)
		return &verifier->code;

	uint64_t tsc = note ? note->tsc : verifier->executed.tsc;
	const struct process *process =
		process_of(verifier, note ? note->thread : chunk->thread, tsc);
	verifier->code.tsc = tsc;
	/* Times are not verified, and so neither is a claim that they cannot choose the code. */
	const struct tasks *tasks = &verifier->recording->tasks;
	if (note && note->code == pte_nomap && verifier->recording->has_coarse_time) {
		tasks_view_code(tasks, process, (struct window){ NO_TSC }, &verifier->code);
		if (code_region(&verifier->code, note->ip)->is_ambiguous)
			return &verifier->code;
	}
	tasks_view_code(tasks, process, (struct window){ tsc, tsc }, &verifier->code);
	return &verifier->code;
}

static void describe_item(struct text *text, const struct serial_item *item)
{
	static const char *const kinds[] = {
		[SERIAL_END] = "nothing more",
		[SERIAL_INSTRUCTION] = "an instruction",
		[SERIAL_EVENT] = "the event ",
		[SERIAL_ERROR] = "the error ",
	};
	text_add(text, kinds[item->kind]);
	if (item->name)
		text_printf(text, "'%s'", item->name);
	if (item->has_ip)
		text_printf(text, " at %" PRIx64, item->ip);
}

static void describe_claim(struct text *text, const struct verifier *verifier)
{
	const struct claimed_note *note = due_note(verifier);
	const struct claimed_chunk *chunk = next_chunk(verifier);
	struct serial_item item = { SERIAL_END };
	if (note)
		item = (struct serial_item){ note->is_error ? SERIAL_ERROR : SERIAL_EVENT,
					     note->name, .has_ip = note->has_ip, .ip = note->ip };
	else if (chunk)
		item = (struct serial_item){ SERIAL_INSTRUCTION, .has_ip = true,
					     .ip = verifier->executed.insn.ip };
	describe_item(text, &item);
	if (!note && verifier->recovered_before && !verifier->in_gap)
		text_add(text, " after recovered ones");
	if (note || chunk)
		text_printf(
			text, " (position %d:%" PRIu64 ")",
			index_thread(verifier->claims.index, note ? note->thread : chunk->thread)
				->tid,
			note ? note->idx : verifier->idx);
}

static struct error *difference(const struct verifier *verifier, const struct serial_item *item)
{
	const struct stream *stream = verifier->stream;
	DEINIT(text_deinit) struct text text = { 0 };
	text_printf(&text, "near byte %s of the trace of %s %d, libipt has ",
		    format_count(serial_offset(verifier->serial)).text,
		    stream->cpu >= 0 ? "CPU" : "thread",
		    stream->cpu >= 0 ? stream->cpu : stream->tid);
	describe_item(&text, item);
	text_add(&text, " but the index has ");
	describe_claim(&text, verifier);
	return error_hint(error_new(ERROR_FAILED, "%s", text_string(&text)),
			  "run 'ptscope index --force'; if they still differ, report it with the "
			  "output of 'ptscope pack'");
}

static void enter_gap(struct verifier *verifier)
{
	verifier->in_gap = true;
	verifier->totals->gaps++;
}

/* The index's own two errors: libipt would loop for ever, or fail in its own way a little later. */
static bool is_beyond_libipt(const struct claimed_note *note)
{
	return note &&
	       (!strcmp(note->name, "endless_loop") || !strcmp(note->name, "flow_mismatch"));
}

static struct error *check_instruction(struct verifier *verifier, const struct serial_item *item)
{
	if (!verifier->in_gap && is_beyond_libipt(due_note(verifier))) {
		enter_gap(verifier);
		serial_skip_segment(verifier->serial, verifier->done_offset);
		return NULL;
	}
	while (verifier->in_gap && due_note(verifier))
		verifier->note++;
	const struct claimed_chunk *chunk = next_chunk(verifier);
	if (!chunk || due_note(verifier) || verifier->executed.insn.ip != item->ip ||
	    (verifier->recovered_before && !verifier->in_gap))
		return difference(verifier, item);

	verifier->in_gap = false;
	verifier->after_instruction = true;
	verifier->done_offset = chunk->offset;
	verifier->totals->instructions++;
	verifier->idx++;
	return find_instruction(verifier);
}

static struct error *check_event(struct verifier *verifier, const struct serial_item *item)
{
	const struct claimed_note *note = possible_note(verifier);
	if (verifier->in_gap)
		return NULL;
	if (!note || note->is_error || strcmp(note->name, item->name) ||
	    (item->has_ip && note->has_ip && item->ip != note->ip))
		return item->is_between_threads ? NULL : difference(verifier, item);
	verifier->after_instruction = false;
	verifier->note++;
	verifier->totals->events++;
	return NULL;
}

static struct error *check_error(struct verifier *verifier, const struct serial_item *item)
{
	if (verifier->in_gap)
		return NULL;
	const struct claimed_note *note = possible_note(verifier);
	bool is_next =
		note && note->is_error && (note->code == item->code || is_beyond_libipt(note));
	/* A thread can come to this CPU within a gap, which the index has once, where it began. */
	bool may_be_merged = verifier->stream->cpu >= 0 && !verifier->after_instruction &&
			     map_get(&verifier->claims.error_codes, item->code);
	if (!is_next && !may_be_merged)
		return difference(verifier, item);
	enter_gap(verifier);
	return NULL;
}

static struct error *check_items(struct verifier *verifier)
{
	enum { ITEMS_PER_REPORT = 1 << 16 };
	for (uint64_t count = 0;; count++) {
		if (count % ITEMS_PER_REPORT == 0)
			TRY(progress_report(verifier->progress,
					    verifier->bytes_done + serial_offset(verifier->serial),
					    verifier->bytes_total));
		struct serial_item item = serial_next(verifier->serial, verifier->done_offset);
		if (item.kind == SERIAL_END)
			return NULL;
		TRY(item.kind == SERIAL_INSTRUCTION ? check_instruction(verifier, &item)
		    : item.kind == SERIAL_EVENT	    ? check_event(verifier, &item)
						    : check_error(verifier, &item));
	}
}

static struct error *check_stream(struct verifier *verifier, uint32_t number, bool ends_buffer)
{
	const struct claimed_chunk *chunks = verifier->claims.chunks.at;
	size_t count = verifier->claims.chunks.count;
	verifier->chunks_end = BISECT(i, count, chunks[i].stream > number);
	enter_chunk(verifier, BISECT(i, count, chunks[i].stream >= number));
	TRY(find_instruction(verifier));

	verifier->stream = &verifier->recording->streams.at[number];
	verifier->done_offset = 0;
	CLEANUP(serial_destroy)
	struct serial *serial = verifier->serial =
		serial_create(verifier->recording, verifier->stream, find_code, verifier);
	TRY(check_items(verifier));
	bool has_more = verifier->recovered_before || (ends_buffer && next_note(verifier));
	if (next_chunk(verifier) || (has_more && !verifier->in_gap))
		return difference(verifier, &(struct serial_item){ SERIAL_END });
	verifier->bytes_done += verifier->stream->size;
	verifier->totals->streams++;
	return NULL;
}

static void enter_buffer(struct verifier *verifier, int64_t buffer)
{
	const struct claimed_note *notes = verifier->claims.notes.at;
	size_t count = verifier->claims.notes.count;
	verifier->note = BISECT(i, count, notes[i].buffer >= buffer);
	verifier->notes_end = BISECT(i, count, notes[i].buffer > buffer);
	verifier->in_gap = verifier->after_instruction = false;
}

static void verifier_deinit(struct verifier *verifier)
{
	claims_deinit(&verifier->claims);
}

struct error *verify_index(struct index *index, const struct progress *progress,
			   struct verified *out)
{
	*out = (struct verified){ 0 };
	DEINIT(verifier_deinit)
	struct verifier verifier = { .recording = index_recording(index),
				     .progress = progress,
				     .totals = out };
	TRY(claims_init(&verifier.claims, index));
	array_each(stream, &verifier.recording->streams)
		verifier.bytes_total += stream->size;

	bool begins_buffer = true;
	array_each(stream, &verifier.claims.streams) {
		if (begins_buffer)
			enter_buffer(&verifier, stream->buffer);
		begins_buffer = stream == array_last(&verifier.claims.streams) ||
				stream[1].buffer != stream->buffer;
		TRY(check_stream(&verifier, stream->number, begins_buffer));
	}
	return NULL;
}
