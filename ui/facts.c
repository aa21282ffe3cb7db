#include "ui/facts.h"

#include <inttypes.h>

#include "analysis/axis.h"
#include "decode/names/location.h"
#include "ui/label.h"

static void add_code_facts(struct side *side, const struct instruction *insn)
{
	DEINIT(text_deinit) struct text bytes = { 0 };
	for (unsigned i = 0; i < insn->size; i++)
		text_printf(&bytes, i ? " %02x" : "%02x", insn->bytes[i]);
	side_fact(side, "bytes", "%s", text_string(&bytes));

	struct location at = locate(insn->image, insn->offset);
	side_fact(side, "object", "%s+0x%" PRIx64, at.object, at.object_address);
}

static struct error *add_time_facts(struct side *side, struct index *index, struct place at)
{
	struct stamp stamp;
	TRY(stamp_at(index, at.thread, at.idx, &stamp));
	const struct tsc_range *range = &stamp.range;
	side_fact(side, "TSC", "%" PRIu64, range->tsc);
	side_fact(side, "shared by", "%s from %s",
		  format_count(range->end_idx - range->first_idx).text,
		  format_count(range->first_idx).text);
	if (stamp.next_tsc != NO_TSC)
		side_fact(side, "known to within", "%s",
			  label_duration(index, stamp.next_tsc - range->tsc).text);
	return NULL;
}

struct error *facts_of_instruction(struct side *side, struct index *index, const struct step *step)
{
	const struct executed *executed = &step->executed;
	uint64_t count;
	TRY(profile_executions(index, executed->insn.image, executed->insn.offset, &count));
	side_heading(side, "Instruction");
	add_code_facts(side, &executed->insn);
	side_fact(side, "executed", "%s%s", count == 1 ? "once" : label_count(count, "time").text,
		  index_is_partial(index) ? " so far" : "");
	if (executed->recovered)
		side_paragraph(side, ROLE_RECOVERED,
			       "? recovered: decoded between a gap and the next PSB");
	if (executed->tsc == NO_TSC)
		side_paragraph(side, ROLE_MUTED, "This thread has no timestamps.");
	else
		TRY(add_time_facts(side, index, step->at));
	if (executed->translation_ticks)
		side_fact(side, "emulator's jit", "%s before",
			  label_duration(index, executed->translation_ticks).text);
	return NULL;
}

void facts_of_note(struct side *side, const struct index *index, const struct note *note)
{
	side_heading(side, note->is_error ? "Gap" : "Event");
	side_fact(side, note->is_error ? "error" : "kind", "%s", note->name);
	if (note->has_ip)
		side_fact(side, "address", "%" PRIx64, note->ip);
	if (note->tsc != NO_TSC)
		side_fact(side, "TSC", "%" PRIu64, note->tsc);
	if (note->cpu != NO_CPU)
		side_fact(side, "CPU", "%d", note->cpu);
	side_fact(side, "thread", "%s", label_thread(index, note->at.thread).text);
	side_paragraph(side, note->is_error ? ROLE_GAP : ROLE_TEXT, note->detail);
}

/* How far `tsc` is from `origin`, with its sign. */
static void put_offset(struct pen *pen, const struct index *index, uint64_t origin, uint64_t tsc)
{
	if (origin == NO_TSC || tsc == NO_TSC)
		return;
	struct label length = label_duration(index, MAX(tsc, origin) - MIN(tsc, origin));
	CLEANUP(free) char *offset = xasprintf(" %c%s", tsc < origin ? '-' : '+', length.text);
	pen_put_right(pen, ROLE_TIME, offset);
}

void facts_of_pause(struct side *side, const struct ui *ui, const struct listing_row *row)
{
	side_heading(side, "Events in this row");
	for (const struct step *step = row->steps; step < row->steps + row->count; step++) {
		struct pen pen = side_line(side);
		put_offset(&pen, ui->index, step_tsc(row->steps), step_tsc(step));
		pen_put(&pen, ROLE_TEXT,
			place_compare(step->at, ui->selection.step.at) ? "  " : "▶ ");
		pen_put(&pen, ROLE_EVENT, step->note.name);
	}
}

void facts_of_marks(struct side *side, const struct ui *ui)
{
	const struct selection *selection = &ui->selection;
	int first_line = side->line;
	for (const struct mark *mark = selection->marks; mark < selection->marks + MARK_COUNT;
	     mark++) {
		if (!mark->is_set)
			continue;
		if (side->line == first_line)
			side_heading(side, "Marks");
		struct pen pen = side_line(side);
		if (place_compare(mark->at, selection->step.at))
			put_offset(&pen, ui->index, step_tsc(&selection->step), mark->tsc);
		else
			pen_put_right(&pen, ROLE_MUTED, " here");
		pen_printf(&pen, ROLE_MARK, "%c  ", selection_mark_name(selection, mark));
		pen_put(&pen, ROLE_THREAD, label_thread(ui->index, mark->at.thread).text);
	}
}
