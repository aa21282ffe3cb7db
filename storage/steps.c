#include "storage/steps.h"

#include "storage/index_private.h"

static bool is_without_notes(const struct index *index, uint32_t thread, uint64_t idx)
{
	return index->without_notes.thread == thread && idx >= index->without_notes.first_idx &&
	       idx < index->without_notes.end_idx;
}

/* Find a note beyond `from` that has the same idx, and remember how far off the nearest is. */
static struct error *find_note_here(struct index *index, struct place from,
				    enum direction direction, struct note *out, bool *found)
{
	TRY(note_find(index, &(struct note_filter){ .with_addresses = true }, from, direction, out,
		      found));
	if (*found && out->at.idx == from.idx)
		return NULL;

	bool saw_all_here = from.seq == (direction == FORWARD ? 0 : SEQ_INSN);
	index->without_notes.thread = from.thread;
	if (direction == FORWARD) {
		index->without_notes.first_idx = from.idx + !saw_all_here;
		index->without_notes.end_idx = *found ? out->at.idx : UINT64_MAX;
	} else {
		index->without_notes.first_idx = *found ? out->at.idx + 1 : 0;
		index->without_notes.end_idx = from.idx + saw_all_here;
	}
	*found = false;
	return NULL;
}

/* The nearest step strictly beyond `from`. `out` is left alone if there is none. */
static struct error *step_beyond(struct index *index, struct place from, enum direction direction,
				 struct step *out, bool *found)
{
	uint64_t count = index->threads.at[from.thread].insn_count;
	if (from.idx > count)
		from = place_of_insn(from.thread, count);
	if (direction == FORWARD && from.seq == SEQ_INSN)
		from = (struct place){ from.thread, from.idx + 1, 0 };

	if (!is_without_notes(index, from.thread, from.idx)) {
		struct note note;
		TRY(find_note_here(index, from, direction, &note, found));
		if (*found) {
			*out = (struct step){ .at = note.at, .note = note };
			return NULL;
		}
	}

	uint64_t idx = direction == FORWARD ? from.idx : from.idx - 1;
	*found = idx < count;
	if (!*found)
		return NULL;
	TRY(instruction_at(index, from.thread, idx, &out->executed));
	out->at = place_of_insn(from.thread, idx);
	return NULL;
}

struct error *step_seek(struct index *index, struct place at, struct step *out, bool *found)
{
	struct place just_before = { at.thread, at.idx, at.seq ? at.seq - 1 : 0 };
	TRY(step_beyond(index, just_before, FORWARD, out, found));
	return *found ? NULL : step_beyond(index, place_last(at.thread), BACKWARD, out, found);
}

struct error *step_move(struct index *index, struct step *step, enum direction direction,
			bool *moved)
{
	return step_beyond(index, step->at, direction, step, moved);
}

unsigned steps_alike(const struct index *index, const struct step *step, enum direction direction)
{
	uint64_t idx = step->at.idx;
	if (!is_without_notes(index, step->at.thread, idx + (direction == FORWARD)))
		return 0;
	return direction == FORWARD
		       ? MIN(step->executed.alike_after, index->without_notes.end_idx - idx - 1)
		       : MIN(step->executed.alike_before, idx - index->without_notes.first_idx + 1);
}
