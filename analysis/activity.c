#include "analysis/activity.h"

/* Notes this close together are a better guide to the time than the index's checkpoints. */
enum { NEAR_INSTRUCTIONS = 500000 };

static const struct note_filter gaps = { .only_errors = true }, any_note = { 0 };

/* The thread's extent, in ticks or in instructions. */
struct axis {
	bool is_time;
	uint64_t first;
	unsigned __int128 length;
};

static struct axis axis_of(const struct thread_summary *thread)
{
	if (thread->first_tsc == NO_TSC || thread->last_tsc <= thread->first_tsc)
		return (struct axis){ .length = MAX(thread->insn_count, 1) };
	return (struct axis){ true, thread->first_tsc, thread->last_tsc - thread->first_tsc + 1 };
}

size_t activity_slice(const struct activity *activity, uint64_t tsc, uint64_t idx)
{
	struct axis axis = axis_of(activity->thread);
	uint64_t offset = axis.is_time ? MAX(tsc, axis.first) - axis.first : idx;
	return MIN((unsigned __int128)offset * activity->count / axis.length, activity->count - 1);
}

/* The `idx` of the first note that is later than `tsc`, or else the thread's count. */
static struct error *first_note_after(struct index *index, const struct thread_summary *thread,
				      uint64_t tsc, uint64_t *idx)
{
	*idx = thread->insn_count;
	for (uint64_t low = 0; low < *idx;) {
		uint64_t middle = low + (*idx - low) / 2;
		struct note note;
		bool found;
		TRY(note_find(index, &any_note, place_of_insn(thread->thread, middle), BACKWARD,
			      &note, &found));
		if (found && note.tsc > tsc)
			*idx = note.at.idx;
		else
			low = middle + 1;
	}
	return NULL;
}

/* Checkpoints alone would smear a chunk's instructions over a long wait in it; the notes at each
 * end of the wait make that exact. */
struct error *activity_until(struct index *index, const struct thread_summary *thread, uint64_t tsc,
			     uint64_t *count)
{
	struct place edge = place_first(thread->thread);
	TRY(first_note_after(index, thread, tsc, &edge.idx));

	struct note early, late;
	bool has_early, has_late;
	TRY(note_find(index, &any_note, edge, BACKWARD, &early, &has_early));
	TRY(note_find(index, &any_note, edge, FORWARD, &late, &has_late));
	uint64_t least = has_early ? early.at.idx : 0;
	uint64_t begin_tsc = MAX(has_early ? early.tsc : NO_TSC, thread->first_tsc);
	uint64_t end_tsc = MIN(has_late ? late.tsc : UINT64_MAX, thread->last_tsc);

	if (end_tsc <= tsc || begin_tsc > tsc) {
		*count = end_tsc <= tsc ? edge.idx : least;
	} else if (edge.idx - least <= NEAR_INSTRUCTIONS) {
		unsigned __int128 between = edge.idx - least;
		*count = least + between * (tsc - begin_tsc) / (end_tsc - begin_tsc);
	} else {
		TRY(instructions_until_roughly(index, thread->thread, tsc, count));
		*count = CLAMP(*count, least, edge.idx);
	}
	return NULL;
}

/* The instructions in the first `slices` slices. */
static struct error *count_through(const struct activity *activity, struct index *index,
				   size_t slices, bool exactly, uint64_t *count)
{
	const struct thread_summary *thread = activity->thread;
	struct axis axis = axis_of(thread);
	uint64_t end = axis.first + (axis.length * slices + activity->count - 1) / activity->count;
	*count = MIN(end, thread->insn_count);
	if (!axis.is_time)
		return NULL;
	return exactly ? instructions_until(index, thread->thread, end - 1, count)
		       : activity_until(index, thread, end - 1, count);
}

struct error *activity_leave_slice(const struct activity *activity, struct index *index,
				   size_t slice, enum direction direction, uint64_t *idx)
{
	TRY(count_through(activity, index, slice + (direction == FORWARD), true, idx));
	*idx -= direction == BACKWARD && *idx;
	*idx = MIN(*idx, activity->thread->insn_count - 1);
	return NULL;
}

/* What lies between two gaps that are marked already. */
struct stretch {
	struct place after, before;
	size_t first_slice, last_slice;
};

/* Mark the nearest gap beyond `from`. Its place and slice become one end of a stretch. */
static struct error *mark_gap(struct activity *activity, struct index *index, struct place from,
			      enum direction direction, struct place *at, size_t *slice)
{
	struct note note;
	bool found;
	TRY(note_find(index, &gaps, from, direction, &note, &found));
	if (found) {
		*at = note.at;
		*slice = activity_slice(activity, note.tsc, note.at.idx);
		activity->slices[*slice].has_gap = true;
	}
	return NULL;
}

/* Halve a stretch until it spans no unmarked slice, so that a million gaps cost no more than a few
 * for each slice. */
static struct error *mark_stretch(struct activity *activity, struct index *index,
				  struct stretch whole)
{
	if (whole.first_slice + 1 >= whole.last_slice || whole.after.idx >= whole.before.idx)
		return NULL;

	uint64_t half = (whole.before.idx - whole.after.idx) / 2;
	struct place middle = place_of_insn(whole.after.thread, whole.after.idx + half);
	struct stretch early = whole, late = whole;
	TRY(mark_gap(activity, index, middle, BACKWARD, &early.before, &early.last_slice));
	TRY(mark_gap(activity, index, middle, FORWARD, &late.after, &late.first_slice));
	if (early.before.idx >= whole.before.idx || late.after.idx <= whole.after.idx)
		return NULL;
	TRY(mark_stretch(activity, index, early));
	return mark_stretch(activity, index, late);
}

static struct error *mark_gaps(struct activity *activity, struct index *index, uint32_t thread)
{
	struct stretch all = { 0 };
	TRY(mark_gap(activity, index, place_first(thread), FORWARD, &all.after, &all.first_slice));
	TRY(mark_gap(activity, index, place_last(thread), BACKWARD, &all.before, &all.last_slice));
	return mark_stretch(activity, index, all);
}

struct error *activity_init(struct activity *activity, struct index *index, uint32_t thread,
			    size_t count)
{
	*activity = (struct activity){
		.thread = index_thread(index, thread),
		.slices = xcalloc(count, sizeof(struct slice)),
		.count = count,
	};
	uint64_t before = 0;
	for (size_t i = 0; i < count; i++) {
		uint64_t through;
		TRY(count_through(activity, index, i + 1, false, &through));
		through = MAX(through, before);
		activity->slices[i].instructions = through - before;
		activity->busiest = MAX(activity->busiest, through - before);
		before = through;
	}
	return activity->thread->error_count ? mark_gaps(activity, index, thread) : NULL;
}

void activity_deinit(struct activity *activity)
{
	free(activity->slices);
	*activity = (struct activity){ 0 };
}
