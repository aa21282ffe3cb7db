#include "ui/listing.h"

#include "analysis/entry.h"
#include "decode/trace/events.h"
#include "ui/ui.h"

static bool is_event(const struct step *step, enum event_kind kind)
{
	return !step_is_insn(step) && !step->note.is_error &&
	       !strcmp(step->note.name, event_name(kind));
}

static bool is_within_pause(const struct step *step)
{
	return is_event(step, EVENT_SWITCH_OUT) || is_event(step, EVENT_SWITCH_IN) ||
	       is_event(step, EVENT_CPU_CHANGE) || is_event(step, EVENT_EMULATOR_WAIT);
}

/* Whether two neighbours belong to one pause. */
static bool are_joined(const struct step *first, const struct step *second)
{
	if (is_event(second, EVENT_TRACE_OFF))
		return is_event(first, EVENT_INTERRUPT);
	return (is_within_pause(first) || is_event(first, EVENT_TRACE_OFF)) &&
	       (is_within_pause(second) || is_event(second, EVENT_TRACE_ON));
}

/* Add to one end of the row the steps that are joined to it. *fits is cleared if too many are. */
static struct error *gather(struct index *index, struct listing_row *row, enum direction direction,
			    bool *fits)
{
	while (*fits) {
		const struct step *edge = &row->steps[direction == FORWARD ? row->count - 1 : 0];
		struct step next = *edge;
		bool moved;
		TRY(step_move(index, &next, direction, &moved));
		if (!moved ||
		    !(direction == FORWARD ? are_joined(edge, &next) : are_joined(&next, edge)))
			break;

		*fits = row->count < MOST_IN_PAUSE;
		if (*fits && direction == BACKWARD)
			memmove(row->steps + 1, row->steps, row->count * sizeof(next));
		if (*fits)
			row->steps[direction == FORWARD ? row->count : 0] = next;
		row->count += *fits;
	}
	return NULL;
}

/* Line numbers with no text beside them would only be clutter. */
static struct error *find_heading(struct ui *ui, struct listing_row *row)
{
	struct place at = row->steps->at;
	TRY(enters_function(ui->index, at.thread, at.idx, &row->enters_function));
	const struct source_row *line = NULL;
	if (ui->shows_source)
		TRY(line_entered(ui->index, at.thread, at.idx, &line));
	row->enters_line = line && source_shelf_get(&ui->sources, ui->index, line->file)->state !=
					   SOURCE_MISSING;
	return NULL;
}

struct error *listing_row_of(struct ui *ui, const struct step *step, struct listing_row *out)
{
	struct index *index = ui->index;
	out->steps[0] = *step;
	out->count = 1;
	out->enters_function = out->enters_line = false;
	if (step_is_insn(step))
		return find_heading(ui, out);

	/* A longer pause is left unfolded, so that every step of it agrees on where the rows are.
	 */
	bool fits = true;
	TRY(gather(index, out, BACKWARD, &fits));
	TRY(gather(index, out, FORWARD, &fits));
	if (!fits) {
		out->steps[0] = *step;
		out->count = 1;
	}
	return NULL;
}

static struct error *step_row(struct ui *ui, void *opaque, enum direction direction, bool *moved)
{
	struct listing_row *row = opaque;
	struct step next = row->steps[direction == FORWARD ? row->count - 1 : 0];
	TRY(step_move(ui->index, &next, direction, moved));
	return *moved ? listing_row_of(ui, &next, row) : NULL;
}

static struct error *end_row(struct ui *ui, void *opaque, enum direction direction)
{
	struct listing_row *row = opaque;
	uint32_t thread = row->steps->at.thread;
	struct step end;
	bool found;
	TRY(step_seek(ui->index, direction == FORWARD ? place_last(thread) : place_first(thread),
		      &end, &found));
	return found ? listing_row_of(ui, &end, row) : NULL;
}

static int compare_rows(const void *a, const void *b)
{
	const struct listing_row *first = a, *second = b;
	return place_compare(first->steps->at, second->steps->at);
}

static int row_lines(const void *opaque)
{
	const struct listing_row *row = opaque;
	return 1 + (row->enters_function || row->enters_line);
}

const struct list listing = {
	.row_size = sizeof(struct listing_row),
	.step = step_row,
	.end = end_row,
	.compare = compare_rows,
	.lines = row_lines,
	.grows = true,
};

static uint64_t ticks_between(const struct step *first, const struct step *second)
{
	uint64_t begin = step_tsc(first), end = step_tsc(second);
	return begin != NO_TSC && end > begin ? end - begin : 0;
}

bool listing_pause(const struct listing_row *row, struct pause *out)
{
	const struct step *first = row->steps, *last = first + row->count - 1, *left = NULL;
	bool has_left = false, is_back = false;
	*out = (struct pause){ .whole = ticks_between(first, last) };
	for (const struct step *step = first; row->count > 1 && step <= last; step++) {
		if (event_effect(step->note.name) == EFFECT_PAUSES) {
			has_left = true;
			is_back = false;
		}
		is_back |= is_event(step, EVENT_TRACE_ON) || is_event(step, EVENT_SWITCH_IN);

		if (is_event(step, EVENT_EMULATOR_WAIT) && !out->emulator)
			out->emulator = ticks_between(step, last);
		if (is_event(step, EVENT_SWITCH_OUT))
			left = step;
		if (is_event(step, EVENT_SWITCH_IN) && left)
			out->off_cpu += ticks_between(TAKE(left), step);
	}
	return has_left && is_back && step_tsc(first) != NO_TSC && step_tsc(last) != NO_TSC;
}
