#include "ui/listing_draw.h"

#include <inttypes.h>
#include <limits.h>

#include "analysis/stepping.h"
#include "decode/names/location.h"
#include "decode/trace/events.h"
#include "ui/call_facts.h"

enum { MNEMONIC_COLS = 8, LEAST_CODE_COLS = 20, MOST_CODE_COLS = 30, LEAST_FLOW_COLS = 16 };

static const struct {
	const char *flow;
	enum role role;
	bool names_destination;
} looks[] = {
	[INSN_OTHER] = { "", ROLE_MNEMONIC },
	[INSN_CALL] = { "→", ROLE_CALL, true },
	[INSN_RETURN] = { "←", ROLE_RETURN, true },
	[INSN_JUMP] = { "", ROLE_JUMP },
	[INSN_COND_JUMP] = { "", ROLE_MNEMONIC },
	[INSN_COND_TAKEN] = { "taken", ROLE_JUMP },
	[INSN_COND_NOT_TAKEN] = { "not taken", ROLE_MNEMONIC },
	[INSN_FAR_CALL] = { "→ far", ROLE_FAR },
	[INSN_FAR_RETURN] = { "← far", ROLE_FAR },
	[INSN_FAR_JUMP] = { "far", ROLE_FAR },
	[INSN_PTWRITE] = { "", ROLE_EVENT },
};

/* One frame's drawing. */
struct frame {
	struct listing_painter *painter;
	struct ui *ui;
	struct area area;
	int time_cols; /* 0 if the thread has no times */
	int code_cols; /* from the mnemonic to the flow */
	uint64_t shown_tsc;
};

void listing_painter_deinit(struct listing_painter *painter)
{
	disassembler_destroy(painter->disassembler);
}

static struct label format_address(uint64_t ip)
{
	return label_printf("%" PRIx64, ip);
}

static void draw_time(struct frame *frame, struct pen *pen, uint64_t tsc)
{
	pane_number(pen, frame->time_cols, ROLE_TIME,
		    tsc == frame->shown_tsc ? "" : label_time(frame->ui->index, tsc).text);
	frame->shown_tsc = tsc;
}

/* Runs of spaces would only take room. */
static void put_source_line(struct pen *pen, const char *line)
{
	DEINIT(text_deinit) struct text shown = { 0 };
	size_t most_bytes = (size_t)(pen_room(pen) + 1) * MB_LEN_MAX;
	while (*(line += strspn(line, " ")) && shown.length < most_bytes) {
		size_t size = strcspn(line, " ");
		text_printf(&shown, "%s%.*s", shown.length ? " " : "", (int)size, line);
		line += size;
	}
	pen_put(pen, ROLE_SOURCE_LINE, text_string(&shown));
}

static void put_source(struct ui *ui, struct pen *pen, const struct source_row *row)
{
	const struct source_text *text = source_shelf_get(&ui->sources, ui->index, row->file);
	pen_printf(pen, ROLE_SOURCE_PLACE, "%s  ", label_source(row->file, row->line).text);
	if (text->state == SOURCE_MISSING) {
		pen_put(pen, ROLE_MUTED, "(no source)");
		return;
	}
	if (text->state == SOURCE_CHANGED || text->state == SOURCE_NEWER)
		pen_put(pen, ROLE_WARNING,
			text->state == SOURCE_CHANGED ? "(file changed) " : "(file is newer) ");
	DEINIT(text_deinit) struct text line = { 0 };
	if (row->line <= source_text_lines(text))
		source_text_line(text, row->line, &line);
	put_source_line(pen, text_string(&line));
}

static void put_function(const struct ui *ui, struct pen *pen, const struct location *at)
{
	if (!at->function) {
		pen_printf(pen, ROLE_FUNCTION, "%s+0x%" PRIx64, at->object, at->object_address);
		return;
	}
	pane_put_searched(ui, pen, ROLE_FUNCTION, at->function);
	if (at->function_offset)
		pen_printf(pen, ROLE_MUTED, "+0x%" PRIx64, at->function_offset);
}

static void draw_heading(const struct frame *frame, int line, const struct listing_row *row)
{
	struct pen whole = pane_row(frame->area, line, false);
	pane_column(&whole, frame->time_cols, ROLE_TEXT, "");
	struct pen pen = pane_shifted(frame->ui, &whole);

	const struct instruction *insn = &row->steps->executed.insn;
	struct location at = locate(insn->image, insn->offset);
	if (row->enters_function) {
		put_function(frame->ui, &pen, &at);
		pen.x += 2;
	}
	const struct source_row *source =
		frame->ui->shows_source ? source_at(insn->image, insn->offset) : NULL;
	if (source)
		put_source(frame->ui, &pen, source);
	else if (at.function && pen_measure(&pen, at.object) <= pen_room(&pen))
		pen_put(&pen, ROLE_MUTED, at.object);
}

/* The letter of a mark that lies in the row, or 0. */
static char mark_in(const struct selection *selection, const struct listing_row *row)
{
	for (const struct mark *mark = selection->marks; mark < selection->marks + MARK_COUNT;
	     mark++)
		if (mark->is_set && place_compare(mark->at, row->steps->at) >= 0 &&
		    place_compare(mark->at, row->steps[row->count - 1].at) <= 0)
			return selection_mark_name(selection, mark);
	return 0;
}

/* Between the address and the instruction. */
static void draw_signs(const struct frame *frame, struct pen *pen, const struct listing_row *row)
{
	pen_put(pen, ROLE_RECOVERED, row->steps->executed.recovered ? "?" : " ");
	pen_printf(pen, ROLE_MARK, "%c ", mark_in(&frame->ui->selection, row) ?: ' ');
}

static void draw_address(const struct frame *frame, struct pen *pen, const struct instruction *insn)
{
	struct pen column = pen_take(pen, frame->painter->address_cols);
	struct pen whole = column;
	pen_put_right(&column, ROLE_ADDRESS, format_address(insn->ip).text);
	if (frame->ui->shows_matches && search_matches_address(frame->ui->search, insn))
		pen_emphasise(&whole, column.right, whole.right, EMPHASIS_MATCH);
}

/* Add where a branch led, unless the trace does not say or `operands` have said it already. */
static struct error *add_destination(struct text *flow, struct index *index, struct step step,
				     const char *operands)
{
	bool moved;
	TRY(step_move(index, &step, FORWARD, &moved));
	if (!moved || !step_is_insn(&step))
		return NULL;

	struct location to = locate(step.executed.insn.image, step.executed.insn.offset);
	if (to.function && !strcmp(to.function, operands))
		return NULL;
	text_add_char(flow, ' ');
	to.function_offset = 0; /* the heading below has it */
	location_format(flow, &to);
	return NULL;
}

/* Of the call that the instruction makes or returns from. */
static struct error *draw_call_size(const struct frame *frame, struct pen *pen,
				    const struct step *step)
{
	struct index *index = frame->ui->index;
	struct call call;
	bool found = false;
	if (step->executed.insn.class == INSN_CALL) {
		TRY(call_made_at(index, step->at.thread, step->at.idx, &call, &found));
	} else if (step->executed.insn.class == INSN_RETURN) {
		TRY(call_at(index, step->at.thread, step->at.idx, &call));
		found = call.end_idx == step->at.idx + 1;
		TRY(call_head_of_tails(index, &call));
	}
	if (!found)
		return NULL;
	struct label size = call_label_size(frame->ui, &call);
	if (pen_measure(pen, size.text) + 2 <= pen_room(pen)) {
		pen_put_right(pen, ROLE_TIME, size.text);
		pen->right--;
	}
	return NULL;
}

static struct error *draw_flow(const struct frame *frame, struct pen *pen, const struct step *step,
			       const char *operands)
{
	enum insn_class class = step->executed.insn.class;
	DEINIT(text_deinit) struct text flow = { 0 };
	text_add(&flow, looks[class].flow);
	if (looks[class].names_destination)
		TRY(add_destination(&flow, frame->ui->index, *step, operands));
	if (pen_measure(pen, text_string(&flow)) > pen_room(pen))
		flow.length = strlen(looks[class].flow); /* the heading below has the name */
	pen_put(pen, class == INSN_COND_NOT_TAKEN ? ROLE_NOT_TAKEN : looks[class].role,
		text_string(&flow));
	pen->x += flow.length ? 2 : 0;
	return NULL;
}

static void draw_translation(const struct frame *frame, struct pen *pen, uint64_t ticks)
{
	struct label note = label_printf("(jit %s)", label_duration(frame->ui->index, ticks).text);
	if (ticks && pen_measure(pen, note.text) <= pen_room(pen))
		pen_put_right(pen, ROLE_MUTED, note.text);
}

static struct error *draw_instruction(const struct frame *frame, struct pen *row,
				      const struct step *step)
{
	const struct instruction *insn = &step->executed.insn;
	struct disassembly shown = disassemble(frame->painter->disassembler, insn);
	struct pen pen = pane_shifted(frame->ui, row);
	int start = pen.x;
	size_t length = strlen(shown.mnemonic);
	int padding = MAX(MNEMONIC_COLS - 1 - (int)length, 0);

	pen_put(&pen, looks[insn->class].role, shown.mnemonic);
	pen.x += 1 + padding;
	pen_put(&pen, insn->class == INSN_CALL ? ROLE_CALL : ROLE_OPERANDS, shown.operands);
	pane_highlight(frame->ui, &pen, start, shown.text, length + 1, padding);

	pen.x += 2;
	if (*looks[insn->class].flow)
		pen.x = MAX(pen.x, start + frame->code_cols);
	TRY(draw_call_size(frame, &pen, step));
	TRY(draw_flow(frame, &pen, step, shown.operands));
	draw_translation(frame, &pen, step->executed.translation_ticks);
	return NULL;
}

static void put_note(const struct frame *frame, struct pen *pen, enum role role,
		     const struct note *note)
{
	pane_put_searched(frame->ui, pen, role, note->name);
	pen_put(pen, role, *note->detail ? ": " : "");
	pane_put_searched(frame->ui, pen, note->is_error ? ROLE_GAP : ROLE_TEXT, note->detail);
}

/* What an event adds to the length of its pause, if anything. The side pane has the rest. */
static const char *cause_of_pause(const struct note *note)
{
	if (!strcmp(note->name, event_name(EVENT_INTERRUPT)))
		return note->name;
	return strcmp(note->name, event_name(EVENT_EMULATOR_WAIT)) ? note->detail : "";
}

static void draw_gap(const struct frame *frame, struct pen *pen, const struct note *note)
{
	pen_put(pen, ROLE_GAP, "gap · ");
	put_note(frame, pen, ROLE_GAP, note);
	pen->x++;
	pen_fill(pen, ROLE_GAP, "━");
}

static void put_causes(const struct frame *frame, struct pen *pen, const struct listing_row *row)
{
	const struct ui *ui = frame->ui;
	for (const struct step *step = row->steps; step < row->steps + row->count; step++) {
		const struct note *note = &step->note;
		const char *cause = cause_of_pause(note);
		bool hides_match = ui->shows_matches && search_matches_note(ui->search, note) &&
				   !search_text(ui->search, cause);
		if (hides_match || *cause)
			pen_put(pen, ROLE_MUTED, " · ");
		if (hides_match)
			put_note(frame, pen, ROLE_EVENT, note);
		else
			pane_put_searched(ui, pen, ROLE_TEXT, cause);
	}
}

/* A part that is as good as the whole takes the whole's place. */
static void draw_pause(const struct frame *frame, struct pen *pen, const struct listing_row *row,
		       struct pause pause)
{
	const struct index *index = frame->ui->index;
	struct label whole = label_duration(index, pause.whole);
	struct label off_cpu = label_duration(index, pause.off_cpu);
	struct label emulator = label_duration(index, pause.emulator);
	bool all_emulator = pause.emulator && !strcmp(emulator.text, whole.text);
	bool all_off_cpu = pause.off_cpu && !strcmp(off_cpu.text, whole.text);

	if (all_emulator)
		pen_printf(pen, ROLE_MUTED, "held by the emulator ~%s", whole.text);
	else
		pen_printf(pen, ROLE_PAUSE, "%s ~%s", all_off_cpu ? "off CPU" : "away", whole.text);
	if (pause.off_cpu && !all_off_cpu)
		pen_printf(pen, ROLE_PAUSE, ", %s off CPU", off_cpu.text);
	put_causes(frame, pen, row);
	if (pause.emulator && !all_emulator)
		pen_printf(pen, ROLE_MUTED, " · %s the emulator's", emulator.text);
	pen->x++;
	pen_fill(pen, ROLE_BORDER, "┄");
}

static void draw_events(const struct frame *frame, struct pen *pen, const struct listing_row *row)
{
	for (unsigned i = 0; i < row->count; i++) {
		pen_put(pen, ROLE_MUTED, i ? " · " : "");
		put_note(frame, pen, ROLE_EVENT, &row->steps[i].note);
	}
}

static void draw_notes(const struct frame *frame, struct pen *rest, const struct listing_row *row)
{
	struct pause pause;
	bool is_gap = row->steps->note.is_error, is_pause = listing_pause(row, &pause);
	if (is_gap)
		pen_put(rest, ROLE_GAP, "!!");
	else
		pen_put(rest, is_pause ? ROLE_BORDER : ROLE_EVENT, is_pause ? "┄┄" : " ◆");
	char mark = mark_in(&frame->ui->selection, row);
	if (mark)
		pen_printf(rest, ROLE_MARK, " %c", mark);
	rest->x++;

	struct pen pen = pane_shifted(frame->ui, rest);
	if (is_gap)
		draw_gap(frame, &pen, &row->steps->note);
	else if (is_pause)
		draw_pause(frame, &pen, row, pause);
	else
		draw_events(frame, &pen, row);
}

static struct error *draw_row(struct frame *frame, const struct page_row *entry)
{
	const struct listing_row *row = entry->row;
	const struct step *step = row->steps;
	if (row->enters_function || row->enters_line)
		draw_heading(frame, entry->line - 1, row);

	struct pen pen = pane_row(frame->area, entry->line, entry->is_selected);
	draw_time(frame, &pen, step_tsc(step));
	if (step_is_insn(step)) {
		draw_address(frame, &pen, &step->executed.insn);
		draw_signs(frame, &pen, row);
		TRY(draw_instruction(frame, &pen, step));
	} else {
		draw_notes(frame, &pen, row);
	}

	if (entry->is_selected)
		pane_select(frame->area, entry->line);
	return NULL;
}

static void fit_columns(struct frame *frame, const struct page *page)
{
	struct listing_painter *painter = frame->painter;
	painter->address_cols = MAX(painter->address_cols, (int)strlen("address"));
	bool has_times = false;
	array_each(entry, &page->rows) {
		const struct step *step = ((const struct listing_row *)entry->row)->steps;
		has_times |= step_tsc(step) != NO_TSC;
		int cols = step_is_insn(step) ? strlen(format_address(step->executed.insn.ip).text)
					      : 0;
		painter->address_cols = MAX(painter->address_cols, cols);
	}
	if (has_times)
		frame->time_cols = strlen(label_time(frame->ui->index, frame->ui->last_tsc).text);
}

/* This finds how wide the last columns can be. */
static void draw_headings(struct frame *frame, struct area line)
{
	struct pen row = pane_row(line, 0, false);
	pane_number(&row, frame->time_cols, ROLE_HEADER, label_time_heading(frame->ui->index));
	pane_number(&row, frame->painter->address_cols, ROLE_HEADER, "address");
	row.x++;
	frame->code_cols = CLAMP(pen_room(&row) - LEAST_FLOW_COLS, LEAST_CODE_COLS, MOST_CODE_COLS);
	struct pen pen = pane_shifted(frame->ui, &row);
	pane_column(&pen, frame->code_cols - 2, ROLE_HEADER, "instruction");
	pen_put(&pen, ROLE_HEADER, "flow");
}

struct error *listing_draw(struct listing_painter *painter, struct ui *ui,
			   struct scroller *scroller, struct area area)
{
	if (!painter->disassembler)
		painter->disassembler = disassembler_create();

	struct area headings = area_take_top(&area, 1);
	struct frame frame = { painter, ui, area };
	DEINIT(page_deinit) struct page page = { 0 };
	TRY(page_init(&page, scroller, ui, area.rows));
	fit_columns(&frame, &page);
	draw_headings(&frame, headings);
	array_each(entry, &page.rows)
		TRY(draw_row(&frame, entry));
	return NULL;
}
