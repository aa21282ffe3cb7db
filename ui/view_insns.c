/* ui/view_insns.c: what one thread ran, with its errors and events in line. */
#include "analysis/position.h"
#include "decode/names/location.h"
#include "ui/call_facts.h"
#include "ui/facts.h"
#include "ui/growth.h"
#include "ui/jump.h"
#include "ui/label.h"
#include "ui/listing_draw.h"
#include "ui/minimap.h"
#include "ui/stack_pane.h"
#include "ui/step_keys.h"

/* The stack keeps to one height where it can, so that what is under it stays put. */
enum { LINES_FOR_FACTS = 11, LEAST_STACK_LINES = 6 };

struct insns {
	struct scroller scroller;
	struct listing_painter painter;
	struct activity activity;
	struct stack_pane stack;
};

static void deinit(void *state)
{
	struct insns *insns = state;
	scroller_deinit(&insns->scroller);
	listing_painter_deinit(&insns->painter);
	activity_deinit(&insns->activity);
}

static struct error *follow(struct ui *ui)
{
	struct insns *insns = ui_state(ui);
	struct listing_row row;
	ui->selection.depth = ANY_DEPTH;
	insns->stack.has_focus = false;
	if (!ui->selection.has_step)
		return scroller_select(&insns->scroller, ui, &listing, NULL);
	TRY(listing_row_of(ui, &ui->selection.step, &row));
	return scroller_select(&insns->scroller, ui, &listing, &row);
}

static struct error *move(struct ui *ui, enum motion motion, enum direction direction)
{
	struct insns *insns = ui_state(ui);
	if (insns->stack.has_focus)
		return stack_pane_move(&insns->stack, ui, motion, direction);
	if (motion == MOTION_END)
		selection_remember(&ui->selection, ui->tab);
	struct error *err = scroller_move(&insns->scroller, ui, motion, direction);

	const struct listing_row *row = insns->scroller.selected;
	if (row && motion != MOTION_CENTRE)
		selection_set(&ui->selection, row->steps);
	return err;
}

static struct error *search(struct ui *ui, enum direction direction, bool *found)
{
	struct place at;
	TRY(search_find(ui->search, ui->index, ui->selection.step.at, direction,
			ui_begin_work(ui, "searching"), &at, found));
	return *found ? jump_to(ui, at) : NULL;
}

static struct error *step_minimap(struct ui *ui, enum direction direction)
{
	struct insns *insns = ui_state(ui);
	if (!index_thread(ui->index, ui->selection.step.at.thread)->insn_count)
		return NULL;
	struct place at;
	TRY(minimap_step(&insns->activity, ui, direction, &at));
	if (direction == FORWARD && at.idx <= ui->selection.step.at.idx)
		TRY(growth_require(ui));
	return jump_to(ui, at);
}

DEFINE_ACTION(next_slice)
{
	return step_minimap(ui, FORWARD);
}

DEFINE_ACTION(previous_slice)
{
	return step_minimap(ui, BACKWARD);
}

static struct error *next_pane(struct ui *ui)
{
	struct insns *insns = ui_state(ui);
	insns->stack.has_focus = !insns->stack.has_focus &&
				 index_thread(ui->index, ui->selection.step.at.thread)->insn_count;
	return NULL;
}

static struct error *mouse(struct ui *ui, struct mouse mouse)
{
	struct insns *insns = ui_state(ui);
	if (mouse.kind == MOUSE_PRESS && stack_pane_point(&insns->stack, mouse))
		return stack_pane_enter(&insns->stack, ui);
	if (mouse.kind == MOUSE_PRESS && insns->stack.has_focus)
		return next_pane(ui);
	return mouse_move_rows(ui, mouse);
}

DEFINE_ACTION(enter_call)
{
	struct insns *insns = ui_state(ui);
	return insns->stack.has_focus ? stack_pane_enter(&insns->stack, ui) : step_into_call(ui);
}

DEFINE_ACTION(toggle_source)
{
	ui->shows_source = !ui->shows_source;
	ui_say(ui, ROLE_MESSAGE, "source lines are %s",
	       ui->shows_source ? "shown where they are known" : "hidden");
	return follow(ui);
}

static void draw_title(const struct ui *ui, struct pen pen)
{
	const struct step *step = &ui->selection.step;
	pane_label(&pen, ROLE_THREAD, "%s", label_thread(ui->index, step->at.thread).text);
	if (!ui->selection.has_step)
		return;

	int32_t cpu = step_is_insn(step) ? step->executed.cpu : step->note.cpu;
	if (cpu != NO_CPU)
		pane_label(&pen, ROLE_TEXT, "CPU %d", cpu);
	if (step_is_insn(step)) {
		struct location at = locate(step->executed.insn.image, step->executed.insn.offset);
		DEINIT(text_deinit) struct text where = { 0 };
		location_format(&where, &at);
		pane_label(&pen, ROLE_TITLE, "%s", text_string(&where));
	}
}

static void draw_status(const struct ui *ui, struct pen pen)
{
	const struct step *step = &ui->selection.step;
	uint64_t idx = step->at.idx, count = index_thread(ui->index, step->at.thread)->insn_count;
	bool is_insn = step_is_insn(step);
	pane_label(&pen, ROLE_TIME, "%s", label_moment(ui->index, step_tsc(step)).text);

	if (!count)
		pane_label(&pen, ROLE_TEXT, "no instructions");
	else if (idx == count)
		pane_label(&pen, ROLE_TEXT, "%s after all %s", step->note.name,
			   label_count(count, "instruction").text);
	else
		pane_label(&pen, ROLE_TEXT, "%s%s %s of %s", is_insn ? "" : step->note.name,
			   is_insn ? "instruction" : " before", format_count(idx).text,
			   format_count(count).text);
	if (index_is_partial(ui->index))
		pane_label(&pen, ROLE_WARNING, "so far");
	else if (count > 1)
		pane_label(&pen, ROLE_TEXT, "%d%%",
			   (int)((unsigned __int128)MIN(idx, count - 1) * 100 / (count - 1)));
	if (is_insn && step->executed.recovered)
		pane_label(&pen, ROLE_RECOVERED, "recovered");
}

static struct error *draw_facts(struct ui *ui, struct side *side, const struct listing_row *row,
				const struct call *call)
{
	const struct step *step = &ui->selection.step;
	if (step_is_insn(step)) {
		facts_of_call(side, ui, call);
		TRY(facts_of_instruction(side, ui->index, step));
	} else {
		facts_of_note(side, ui->index, &step->note);
	}
	if (row->count > 1)
		facts_of_pause(side, ui, row);
	facts_of_marks(side, ui);
	return NULL;
}

static struct error *draw_side(struct ui *ui, struct area area, const struct listing_row *row)
{
	struct insns *insns = ui_state(ui);
	const struct step *step = &ui->selection.step;
	struct call call;
	bool has_call;
	TRY(selected_call(ui, &call, &has_call));

	/* What goes under the stack is measured by drawing it elsewhere. */
	DEINIT(canvas_deinit) struct canvas scrap = { .ascii = ui->canvas.ascii };
	canvas_resize(&scrap, area.cols, area.rows);
	struct side trial = { canvas_area(&scrap), .is_tight = true };
	TRY(draw_facts(ui, &trial, row, &call));

	struct side side = { area, .is_tight = true };
	int lines = area.rows - 1 - (insns->stack.has_focus ? 0 : MAX(trial.line, LINES_FOR_FACTS));
	if (has_call)
		TRY(stack_pane_draw(&insns->stack, ui, &side, &call,
				    MAX(lines, LEAST_STACK_LINES)));
	TRY(draw_facts(ui, &side, row, &call));

	DEINIT(text_deinit) struct text position = { 0 };
	position_format(&position, ui->index, step->at);
	struct pen status = pane_status(area);
	pane_label(&status, ROLE_MUTED, "--at %s", text_string(&position));
	return NULL;
}

static struct error *draw(struct ui *ui, struct area area)
{
	struct insns *insns = ui_state(ui);
	const struct thread_summary *thread = index_thread(ui->index, ui->selection.step.at.thread);
	const struct listing_row *row = insns->scroller.selected;
	struct area side = insns->stack.area = (struct area){ 0 };
	if (row)
		side = insns->stack.has_focus ? pane_split(&area, MAX(SIDE_COLS, area.cols * 2 / 5))
					      : pane_split_side(ui, &area);
	if (thread->insn_count)
		TRY(minimap_draw(&insns->activity, ui,
				 pane_inside(pane_split(&area, MINIMAP_COLS))));
	draw_title(ui, pane_title(area));
	draw_status(ui, pane_status(area));

	struct area inside = pane_inside(area);
	if (thread->failure)
		area_take_top(&inside,
			      pane_explain(inside, ROLE_FAILURE,
					   "This thread cannot be decoded: %s", thread->failure));
	else if (!row && index_is_partial(ui->index))
		pane_explain(inside, ROLE_TEXT, "Nothing of this thread is indexed so far.");
	else if (!row)
		pane_explain(inside, ROLE_TEXT,
			     "Nothing of this thread was traced. %s lists the others.",
			     UI_KEY(ui, show_threads));
	if (!row)
		return NULL;
	TRY(listing_draw(&insns->painter, ui, &insns->scroller, inside));
	return side.cols ? draw_side(ui, side, row) : NULL;
}

static void shed(struct ui *ui)
{
	struct insns *insns = ui->states[VIEW_INSNS];
	scroller_shed(&insns->scroller);
	deinit(insns);
	*insns = (struct insns){ .scroller = insns->scroller };
}

const struct view view_insns = {
	.state_size = sizeof(struct insns),
	.deinit = deinit,
	.follow = follow,
	.draw = draw,
	.move = move,
	.search = search,
	.next_pane = next_pane,
	.mouse = mouse,
	.shed = shed,
};
