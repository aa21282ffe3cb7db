/* ui/view_insns.c: what one thread ran, with its errors and events in line. */
#include "analysis/position.h"
#include "decode/location.h"
#include "ui/facts.h"
#include "ui/jump.h"
#include "ui/label.h"
#include "ui/listing_draw.h"
#include "ui/minimap.h"

struct insns {
	struct scroller scroller;
	struct listing_painter painter;
	struct activity activity;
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
	if (!ui->selection.has_step)
		return scroller_select(&insns->scroller, ui, &listing, NULL);
	TRY(listing_row_of(ui->index, &ui->selection.step, &row));
	return scroller_select(&insns->scroller, ui, &listing, &row);
}

static struct error *move(struct ui *ui, enum motion motion, enum direction direction)
{
	struct insns *insns = ui_state(ui);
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
	if (count > 1)
		pane_label(&pen, ROLE_TEXT, "%d%%",
			   (int)((unsigned __int128)MIN(idx, count - 1) * 100 / (count - 1)));
	if (is_insn && step->executed.recovered)
		pane_label(&pen, ROLE_RECOVERED, "recovered");
}

static struct error *draw_side(struct ui *ui, struct area area, const struct listing_row *row)
{
	struct side side = { area };
	const struct step *step = &ui->selection.step;
	if (step_is_insn(step))
		TRY(facts_of_instruction(&side, ui->index, step));
	else
		facts_of_note(&side, ui->index, &step->note);
	if (row->count > 1)
		facts_of_pause(&side, ui, row);
	facts_of_marks(&side, ui);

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
	if (row) {
		struct area side = pane_split_side(ui, &area);
		if (side.cols)
			TRY(draw_side(ui, side, row));
	}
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
	else if (!row)
		pane_explain(inside, ROLE_TEXT,
			     "Nothing of this thread was traced. %s lists the others.",
			     UI_KEY(ui, show_threads));
	return row ? listing_draw(&insns->painter, ui, &insns->scroller, inside) : NULL;
}

const struct view view_insns = {
	.state_size = sizeof(struct insns),
	.deinit = deinit,
	.follow = follow,
	.draw = draw,
	.move = move,
	.search = search,
};
