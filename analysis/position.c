#include "analysis/position.h"

#include <inttypes.h>
#include <strings.h>

#include "base/number.h"
#include "decode/trace/events.h"
#include "storage/steps.h"

enum { WHOLE = 1000000000 }; /* in parse_percent's billionths */

uint32_t position_default_thread(const struct index *index)
{
	uint32_t with_errors = UINT32_MAX;
	for (uint32_t i = 0; i < index_thread_count(index); i++) {
		if (index_thread(index, i)->insn_count)
			return i;
		if (index_thread(index, i)->error_count)
			with_errors = MIN(with_errors, i);
	}
	return with_errors == UINT32_MAX ? 0 : with_errors;
}

/* The `nth` thread with this tid, from 1. For 0, the first that has instructions, or the first. */
static const struct thread_summary *find_thread(const struct index *index, int64_t tid,
						uint64_t nth)
{
	const struct thread_summary *first = NULL;
	for (uint32_t i = 0, seen = 0; i < index_thread_count(index); i++) {
		const struct thread_summary *thread = index_thread(index, i);
		if (thread->tid != tid)
			continue;
		if (nth ? ++seen == nth : thread->insn_count > 0)
			return thread;
		first = first ?: thread;
	}
	return nth ? NULL : first;
}

static char *trim(char *string)
{
	size_t length = strlen(string);
	while (length && strchr(" \t\r\n", string[length - 1]))
		string[--length] = '\0';
	return string + strspn(string, " \t");
}

/* TID, or TID.N for the Nth thread that had it. The unknown thread's is -1. */
static struct error *parse_thread(const struct index *index, char *string, uint32_t *out)
{
	CLEANUP(free) char *typed = xstrdup(string);
	const char *digits = strsep(&string, ".");
	uint64_t tid = -1, nth = 0;
	bool is_valid = (!strcmp(digits, "-1") || parse_count(digits, &tid)) &&
			(!string || parse_count(string, &nth));
	const struct thread_summary *thread = is_valid ? find_thread(index, tid, nth) : NULL;
	if (!thread)
		return error_hint(
			error_new(ERROR_USAGE, "there is no thread '%s' in this recording", typed),
			"'ptscope info' lists the threads");
	*out = thread->thread;
	return NULL;
}

static struct error *place_at_time(struct index *index, const struct thread_summary *thread,
				   uint64_t tsc, struct place *out)
{
	/* A thread whose code is all missing still has its events and addresses. */
	if (!thread->insn_count) {
		struct note note;
		bool has_note;
		TRY(note_at_tsc(index, thread->thread, 0, tsc, &note, &has_note));
		*out = has_note ? note.at : place_first(thread->thread);
		return NULL;
	}
	if (thread->first_tsc == NO_TSC)
		return error_hint(
			error_new(ERROR_USAGE, "thread %d has no timestamps", thread->tid),
			"give an instruction index or a percentage");
	uint64_t count;
	TRY(instructions_until(index, thread->thread, tsc, &count));
	*out = place_of_insn(thread->thread, count ? count - 1 : 0);
	return NULL;
}

static struct error *parse_where(struct index *index, const char *where,
				 const struct thread_summary *thread, struct place *out)
{
	uint64_t last_idx = thread->insn_count ? thread->insn_count - 1 : 0, number;
	*out = place_of_insn(thread->thread, 0);
	if (!*where || !strcasecmp(where, "start")) {
		*out = place_first(thread->thread);
	} else if (!strcasecmp(where, "end")) {
		out->idx = last_idx;
	} else if (parse_percent(where, &number) && number <= WHOLE) {
		out->idx = MIN((unsigned __int128)thread->insn_count * number / WHOLE, last_idx);
	} else if (parse_count(where, &out->idx)) {
		/* The events that end a thread have the idx after its last instruction. */
		if (out->idx > thread->insn_count)
			return error_new(ERROR_USAGE, "thread %d has only %s instructions",
					 thread->tid, format_count(thread->insn_count).text);
	} else if (!strncasecmp(where, "tsc", 3) &&
		   parse_count(where + 3 + strspn(where + 3, " ="), &number)) {
		return place_at_time(index, thread, number, out);
	} else if (!parse_duration(where + (*where == '~'), &number)) {
		return error_hint(error_new(ERROR_USAGE, "'%s' is not a position", where),
				  "give [TID:] and an instruction index, tsc=N, a time such as "
				  "12.5ms, 50%% or end");
	} else if (clock_has_rate(index_clock(index))) {
		return place_at_time(index, thread, clock_tsc_at_ns(index_clock(index), number),
				     out);
	} else {
		return error_hint(
			error_new(ERROR_USAGE, "this recording does not say how fast its TSC ran"),
			"give tsc=N, an instruction index or a percentage");
	}
	return NULL;
}

struct error *position_parse(struct index *index, const char *string, uint32_t thread,
			     struct place *out)
{
	CLEANUP(free) char *copy = xstrdup(string);
	char *where = copy;
	if (strchr(where, ':'))
		TRY(parse_thread(index, trim(strsep(&where, ":")), &thread));
	return parse_where(index, trim(where), index_thread(index, thread), out);
}

void position_format(struct text *text, const struct index *index, struct place at)
{
	const struct thread_summary *thread = index_thread(index, at.thread);
	text_printf(text, "%d", thread->tid);
	if (find_thread(index, thread->tid, 0) != thread) {
		unsigned nth = 0;
		for (uint32_t i = 0; i <= at.thread; i++)
			nth += index_thread(index, i)->tid == thread->tid;
		text_printf(text, ".%u", nth);
	}
	text_printf(text, ":%" PRIu64, MIN(at.idx, thread->insn_count));
}

static void apply_note(struct moment *moment, const struct note *note)
{
	enum event_effect effect = note->is_error ? EFFECT_NEITHER : event_effect(note->name);

	if (note->is_error || (effect == EFFECT_PAUSES && moment->presence == PRESENCE_RUNNING)) {
		moment->presence = note->is_error ? PRESENCE_LOST : PRESENCE_AWAY;
		moment->at = note->at;
	} else if (effect == EFFECT_RESUMES) {
		moment->presence = PRESENCE_RUNNING;
		moment->at = place_of_insn(note->at.thread, note->at.idx - 1);
	}
}

/* Follow the notes between instruction `idx`, the last by `tsc`, and the next one. */
static struct error *follow_notes(struct index *index, uint32_t thread, uint64_t idx, uint64_t tsc,
				  struct moment *out)
{
	struct step step;
	bool more;
	TRY(step_seek(index, place_of_insn(thread, idx), &step, &more));
	*out = (struct moment){ PRESENCE_RUNNING, step.at, .left_tsc = step_tsc(&step) };
	while (more && step_tsc(&step) <= tsc && out->presence != PRESENCE_LOST) {
		if (!step_is_insn(&step))
			apply_note(out, &step.note);
		TRY(step_move(index, &step, FORWARD, &more));
	}
	if (!more && (out->presence != PRESENCE_RUNNING || tsc > step_tsc(&step)))
		out->presence = PRESENCE_GONE;
	return NULL;
}

/* In a gap, go on to the last thing that is known by then, if that is an address. */
static struct error *find_in_gap(struct index *index, uint64_t tsc, struct moment *moment)
{
	struct note note;
	bool found;
	TRY(note_at_tsc(index, moment->at.thread, moment->at.idx, tsc, &note, &found));
	if (found && note.is_address)
		moment->at = note.at;

	struct step last;
	TRY(step_seek(index, place_last(moment->at.thread), &last, &found));
	if (found && tsc > step_tsc(&last))
		moment->presence = PRESENCE_GONE;
	return NULL;
}

/* Before the thread's first instruction there can be a gap, which may be all that it has. */
static struct error *look_for_first_gap(struct index *index, uint32_t thread, uint64_t tsc,
					struct moment *out)
{
	struct note error;
	bool found;
	TRY(note_find(index, &(struct note_filter){ .only_errors = true }, place_first(thread),
		      FORWARD, &error, &found));
	if (found && !error.at.idx && error.tsc != NO_TSC)
		*out = (struct moment){ error.tsc <= tsc ? PRESENCE_LOST : PRESENCE_NOT_YET,
					error.tsc <= tsc ? error.at : out->at };
	return NULL;
}

struct error *position_at_tsc(struct index *index, uint32_t thread, uint64_t tsc,
			      struct moment *out)
{
	const struct thread_summary *summary = index_thread(index, thread);
	*out = (struct moment){ PRESENCE_UNKNOWN, place_first(thread) };
	if (tsc == NO_TSC || (summary->insn_count && summary->first_tsc == NO_TSC))
		return NULL;

	uint64_t count;
	TRY(instructions_until(index, thread, tsc, &count));
	out->presence = summary->insn_count ? PRESENCE_NOT_YET : PRESENCE_UNKNOWN;
	TRY(count ? follow_notes(index, thread, count - 1, tsc, out)
		  : look_for_first_gap(index, thread, tsc, out));
	if (out->presence == PRESENCE_LOST)
		TRY(find_in_gap(index, tsc, out));

	struct executed next = { 0 };
	if (out->presence != PRESENCE_RUNNING && count < summary->insn_count)
		TRY(instruction_at(index, thread, count, &next));
	out->back_tsc = next.tsc;
	return NULL;
}
