#include "analysis/axis.h"

#include "storage/calls.h"
#include "storage/notes.h"

void axis_init(struct axis *axis, const struct index *index, bool wants_time, uint64_t last_tsc)
{
	uint64_t first_tsc = NO_TSC, most_insns = 1;
	for (uint32_t i = 0; i < index_thread_count(index); i++) {
		first_tsc = tsc_earlier(first_tsc, index_thread(index, i)->first_tsc);
		most_insns = MAX(most_insns, index_thread(index, i)->insn_count);
	}
	*axis = (struct axis){ AXIS_INSNS, 0, most_insns };
	if (!wants_time || first_tsc == NO_TSC)
		return;

	const struct clock *clock = index_clock(index);
	*axis = (struct axis){ AXIS_TICKS, .origin_tsc = first_tsc, .per_tick = 1 };
	if (clock_has_rate(clock)) {
		axis->unit = AXIS_NS;
		axis->origin_tsc = tsc_earlier(clock->start_tsc, first_tsc);
		axis->per_tick = (double)clock->mult / (UINT64_C(1) << MIN(clock->shift, 63));
	}
	axis->first = axis_position_of_tsc(axis, first_tsc);
	axis->end = axis_position_of_tsc(axis, MAX(last_tsc, first_tsc)) + axis->per_tick;
}

bool axis_has_thread(const struct axis *axis, const struct thread_summary *thread)
{
	return thread->insn_count && (axis->unit == AXIS_INSNS || thread->first_tsc != NO_TSC);
}

double axis_position_of_tsc(const struct axis *axis, uint64_t tsc)
{
	return (MAX(tsc, axis->origin_tsc) - axis->origin_tsc) * axis->per_tick;
}

uint64_t axis_tsc_at(const struct axis *axis, double position)
{
	double ticks = position / axis->per_tick;
	return axis->origin_tsc + (uint64_t)CLAMP(ticks, 0, 0x1p62);
}

struct error *stamp_at(struct index *index, uint32_t thread, uint64_t idx, struct stamp *out)
{
	*out = (struct stamp){ 0 };
	struct tsc_range *range = &out->range;
	TRY(tsc_range_at(index, thread, idx, range));

	/* A pause may lie before the next instruction, and then its first note is the bound. */
	struct note note;
	bool has_note;
	TRY(note_find(index, &(struct note_filter){ 0 }, place_of_insn(thread, range->end_idx - 1),
		      FORWARD, &note, &has_note));
	has_note = has_note && note.at.idx == range->end_idx;
	out->ends_in_gap = has_note && note.is_error;
	if (has_note && note.tsc > range->tsc) {
		out->next_tsc = note.tsc;
	} else if (range->end_idx < index_thread(index, thread)->insn_count) {
		struct insn_time next;
		TRY(insn_time_at(index, thread, range->end_idx, &next));
		out->next_tsc = next.tsc - MIN(next.translation_ticks, next.tsc - range->tsc - 1);
	}
	return NULL;
}

/* Where a stamp's instructions begin, and how much of the axis each takes. */
struct spread {
	struct tsc_range range;
	double begin, each;
};

static struct error *spread_at(const struct axis *axis, struct index *index, uint32_t thread,
			       uint64_t idx, struct spread *out)
{
	struct stamp stamp;
	TRY(stamp_at(index, thread, idx, &stamp));
	uint64_t count = stamp.range.end_idx - stamp.range.first_idx;
	uint64_t ticks = stamp.next_tsc > stamp.range.tsc ? stamp.next_tsc - stamp.range.tsc : 1;
	if (stamp.ends_in_gap)
		ticks = MIN(ticks, count);
	*out = (struct spread){ stamp.range, axis_position_of_tsc(axis, stamp.range.tsc),
				ticks * axis->per_tick / count };
	return NULL;
}

struct error *axis_position(const struct axis *axis, struct index *index, uint32_t thread,
			    uint64_t idx, double *out)
{
	*out = idx;
	if (axis->unit == AXIS_INSNS)
		return NULL;
	struct spread spread;
	TRY(spread_at(axis, index, thread, MIN(idx, index_thread(index, thread)->insn_count - 1),
		      &spread));
	*out = spread.begin + (idx - spread.range.first_idx) * spread.each;
	return NULL;
}

static uint64_t round_up(double count, uint64_t most)
{
	uint64_t whole = CLAMP(count, 0, (double)most);
	return MIN(whole + (whole < count), most);
}

static struct error *count_exactly(const struct axis *axis, struct index *index, uint32_t thread,
				   double position, uint64_t *out)
{
	TRY(instructions_until(index, thread, axis_tsc_at(axis, position), out));
	if (!*out)
		return NULL;
	struct spread spread;
	TRY(spread_at(axis, index, thread, *out - 1, &spread));
	*out = spread.range.first_idx + round_up((position - spread.begin) / spread.each,
						 spread.range.end_idx - spread.range.first_idx);
	return NULL;
}

struct error *axis_count_before(const struct axis *axis, struct index *index, uint32_t thread,
				double position, double tolerance, uint64_t *out)
{
	const struct thread_summary *summary = index_thread(index, thread);
	*out = round_up(position, summary->insn_count);
	if (axis->unit == AXIS_INSNS)
		return NULL;
	*out = 0;
	if (position <= axis_position_of_tsc(axis, summary->first_tsc))
		return NULL;

	uint64_t tsc = axis_tsc_at(axis, position);
	TRY(instructions_until_roughly(index, thread, tsc, out));
	if (tolerance >= axis->end)
		return NULL;
	struct chunk_outline chunk;
	TRY(chunk_outline_at(index, thread, MAX(*out, 1) - 1, &chunk));
	if ((MAX(chunk.last_tsc, tsc) - chunk.first_tsc) * axis->per_tick <= tolerance)
		return NULL;
	return count_exactly(axis, index, thread, position, out);
}
