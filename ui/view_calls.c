/* ui/view_calls.c: one thread's calls, as a tree in order of time. */
#include "analysis/stepping.h"
#include "ui/call_facts.h"
#include "ui/call_keys.h"
#include "ui/call_rows.h"
#include "ui/stack_pane.h"

enum { DURATION_COLS = 8, SHARE_COLS = 5, LEAST_NAME_COLS = 28, CALL_FACT_LINES = 5 };

struct calls {
	struct call_tree_state tree;
	struct scroller scroller;
	struct stack_pane stack;
	uint32_t left_depth; /* that has no indent */
};

static void deinit(void *state)
{
	struct calls *calls = state;
	call_tree_state_deinit(&calls->tree);
	scroller_deinit(&calls->scroller);
}

static const struct call *call_under_cursor(const struct calls *calls)
{
	const struct call_row *row = calls->scroller.selected;
	return row ? &row->call : NULL;
}

/* One folded row would say nothing, so the first screen shows the way to most of the work. */
static struct error *open_main_path(struct ui *ui, struct calls *calls, struct call call)
{
	enum { MOST_OPENED = 6 };
	uint64_t middle = call.first_idx + call_insns(&call) / 2;
	for (int i = 0; i < MOST_OPENED; i++) {
		call_tree_fold(&calls->tree, &call, FOLD_OPEN);
		struct call child;
		bool found;
		TRY(call_at_depth(ui->index, call.thread, middle, call.depth + 1, &child, &found));
		if (!found || call_insns(&child) <= call_insns(&call) / 2)
			break;
		call = child;
	}
	return NULL;
}

static struct error *follow(struct ui *ui)
{
	struct calls *calls = ui_state(ui);
	const struct step *step = &ui->selection.step;
	struct call call;
	bool found;
	TRY(selected_call(ui, &call, &found));
	if (!found)
		return scroller_select(&calls->scroller, ui, &call_rows, NULL);

	/* A gap is shown above the outermost call that begins after it. */
	bool is_gap = !step_is_insn(step) && step->note.is_error;
	if (is_gap && ui->selection.depth == ANY_DEPTH && call.first_idx == step->at.idx) {
		struct call_search search =
			call_search_in(call.thread, call.first_idx, call.first_idx + 1, FORWARD);
		TRY(call_search_next(ui->index, &search, &call, &found));
	}
	ui->selection.depth = call.depth;

	const struct call *before = call_under_cursor(calls);
	if (before ? before->thread != call.thread : !calls->scroller.keeps_line)
		TRY(open_main_path(ui, calls, call));
	call_tree_fold(&calls->tree, &call, FOLD_OPEN_CALLERS);
	struct call_row row;
	TRY(call_row_of(ui, &call, &row));
	return scroller_select(&calls->scroller, ui, &call_rows, &row);
}

static struct error *move(struct ui *ui, enum motion motion, enum direction direction)
{
	struct calls *calls = ui_state(ui);
	if (motion == MOTION_END)
		selection_remember(&ui->selection, ui->tab);
	struct error *err = scroller_move(&calls->scroller, ui, motion, direction);

	const struct call *call = call_under_cursor(calls);
	if (call && motion != MOTION_CENTRE)
		ui_say_error(ui, select_call(ui, call, call->first_idx));
	return err;
}

static struct error *fold(struct ui *ui, enum fold fold)
{
	struct calls *calls = ui_state(ui);
	const struct call *call = call_under_cursor(calls);
	if (call)
		call_tree_fold(&calls->tree, call, fold);
	return NULL;
}

static struct error *shows_children(struct ui *ui, const struct call *call, bool *out)
{
	struct call child;
	*out = call && call_tree_is_open(ui_state(ui), call);
	return *out ? call_tree_relative(ui, call, RELATION_FIRST_CHILD, &child, out) : NULL;
}

/* What is open already leads to its first child, so that one key goes on down. */
DEFINE_ACTION(unfold)
{
	bool is_open;
	TRY(shows_children(ui, call_under_cursor(ui_state(ui)), &is_open));
	return is_open ? move(ui, MOTION_ROW, FORWARD) : fold(ui, FOLD_OPEN);
}

/* What is folded already folds its caller. */
DEFINE_ACTION(fold)
{
	const struct call *call = call_under_cursor(ui_state(ui));
	bool is_open;
	TRY(shows_children(ui, call, &is_open));
	if (!is_open && call && call->depth)
		TRY(action_go_to_caller(ui, NULL));
	return fold(ui, FOLD_CLOSE);
}

DEFINE_ACTION(unfold_all)
{
	return fold(ui, FOLD_OPEN_ALL);
}

/* One frame's drawing. A column that has no width is left out. */
struct frame {
	struct ui *ui;
	struct calls *calls;
	struct area area;
	int time_cols, duration_cols, insns_cols, depth_cols;
	uint32_t most_indent;
	uint64_t shown_tsc;
};

static struct error *draw_numbers(struct frame *frame, struct pen *pen, const struct call *call)
{
	struct ui *ui = frame->ui;
	bool is_by_time = ui->yardstick == YARDSTICK_TIME;
	pane_number(pen, frame->time_cols, ROLE_TIME,
		    call->first_tsc == frame->shown_tsc
			    ? ""
			    : label_time(ui->index, call->first_tsc).text);
	frame->shown_tsc = call->first_tsc;
	pane_number(pen, frame->duration_cols, is_by_time ? ROLE_TEXT : ROLE_MUTED,
		    call_ticks(call) ? call_label_time(ui, call).text : "");
	pane_number(pen, frame->insns_cols,
		    is_by_time && frame->duration_cols ? ROLE_MUTED : ROLE_TEXT,
		    label_short_count(call_insns(call)).text);

	struct call caller;
	bool found;
	TRY(call_tree_relative(ui, call, RELATION_CALLER, &caller, &found));
	pane_gauge(pen, SHARE_COLS, found ? call_share(ui, call, &caller) : 0);
	pen->x++;
	pane_number(pen, frame->depth_cols, ROLE_MUTED, label_printf("%u", call->depth).text);
	pen->x--;
	return NULL;
}

/* Finding out may take a chunk for each row, so the signs are filled in as time allows. */
static struct error *draw_fold_sign(const struct frame *frame, struct pen *pen,
				    const struct call *call)
{
	struct call child;
	bool has_children = false;
	if (call_tree_knows(frame->ui, call, RELATION_FIRST_CHILD) || ui_has_time(frame->ui))
		TRY(call_tree_relative(frame->ui, call, RELATION_FIRST_CHILD, &child,
				       &has_children));
	bool is_open = call_tree_is_open(&frame->calls->tree, call);
	pen_put(pen, ROLE_KEY, !has_children ? "  " : is_open ? "▾ " : "▸ ");
	return NULL;
}

static struct error *draw_name(const struct frame *frame, struct pen *row, const struct call *call)
{
	struct pen pen = pen_take(row, pen_room(row));
	uint32_t left_depth = frame->calls->left_depth;
	uint32_t indent = MAX(call->depth, left_depth) - left_depth;
	for (uint32_t i = 0; i < MIN(indent, frame->most_indent); i++)
		pen_put(&pen, ROLE_BORDER,
			i + 1 == frame->most_indent && indent > i + 1 ? "» " : "│ ");
	if (call->depth < left_depth)
		pen_put(&pen, ROLE_BORDER, "« ");
	TRY(draw_fold_sign(frame, &pen, call));

	DEINIT(text_deinit) struct text flags = { 0 };
	call_describe(&flags, frame->ui, call, false);
	int flags_cols = flags.length ? pen_measure(&pen, text_string(&flags)) + 2 : 0;
	const char *name = call_name(frame->ui, call);
	struct pen name_pen =
		pen_take(&pen, MIN(pen_measure(&pen, name),
				   MAX(pen_room(&pen) - flags_cols, pen_room(&pen) / 2)));
	bool is_open = call_tree_is_open(&frame->calls->tree, call);
	put_function_name(frame->ui, &name_pen, is_open ? ROLE_FUNCTION : ROLE_TEXT, name);
	pen.x += 2;
	pen_put(&pen, call_flags_role(call->flags), text_string(&flags));
	return NULL;
}

static struct error *draw_gap(const struct frame *frame, int line, const struct call *call)
{
	struct note gap;
	bool found;
	TRY(note_find(frame->ui->index, &(struct note_filter){ .only_errors = true },
		      (struct place){ call->thread, call->first_idx }, FORWARD, &gap, &found));
	struct pen pen = pane_row(frame->area, line, false);
	if (found)
		pen_printf(&pen, ROLE_GAP, "!! gap · %s: %s ", gap.name, gap.detail);
	pen_fill(&pen, ROLE_GAP, "━");
	return NULL;
}

static struct error *draw_row(struct frame *frame, const struct page_row *entry)
{
	const struct call_row *row = entry->row;
	if (row->follows_gap)
		TRY(draw_gap(frame, entry->line - 1, &row->call));
	struct pen pen = pane_row(frame->area, entry->line, entry->is_selected);
	TRY(draw_numbers(frame, &pen, &row->call));
	TRY(draw_name(frame, &pen, &row->call));
	if (entry->is_selected)
		pane_select(frame->area, entry->line);
	return NULL;
}

static void draw_headings(struct frame *frame, struct area line, const struct page *page)
{
	const struct ui *ui = frame->ui;
	uint32_t thread = call_under_cursor(frame->calls)->thread, deepest = 0;
	array_each(entry, &page->rows)
		deepest = MAX(deepest, ((const struct call_row *)entry->row)->call.depth);
	if (index_thread(ui->index, thread)->first_tsc != NO_TSC) {
		frame->time_cols = strlen(label_time(ui->index, ui->last_tsc).text);
		frame->duration_cols =
			clock_has_rate(index_clock(ui->index)) ? DURATION_COLS : 2 * DURATION_COLS;
	}
	frame->insns_cols = strlen("1.23M");
	frame->depth_cols = MAX(strlen(label_printf("%u", deepest).text), 2);

	struct pen pen = pane_row(line, 0, false);
	pane_number(&pen, frame->time_cols, ROLE_HEADER, label_time_heading(ui->index));
	pane_number(&pen, frame->duration_cols, ROLE_HEADER, "duration");
	pane_number(&pen, frame->insns_cols, ROLE_HEADER, "insns");
	pane_column(&pen, SHARE_COLS + frame->depth_cols, ROLE_HEADER, "share");
	frame->most_indent = MAX(pen_room(&pen) - LEAST_NAME_COLS, 6) / 2;
	pen_put(&pen, ROLE_HEADER, "  function");
}

/* The tree slides sideways only as far as it must to keep the selected call in sight. */
static void slide(struct frame *frame, const struct page *page)
{
	struct calls *calls = frame->calls;
	uint32_t depth = call_under_cursor(calls)->depth, least = depth, most = depth;
	array_each(entry, &page->rows) {
		least = MIN(least, ((const struct call_row *)entry->row)->call.depth);
		most = MAX(most, ((const struct call_row *)entry->row)->call.depth);
	}
	uint32_t room = frame->most_indent;
	if (most - least <= room)
		calls->left_depth = CLAMP(calls->left_depth, most - MIN(most, room), least);
	else
		calls->left_depth =
			CLAMP(calls->left_depth, MAX(depth + 1 - MIN(depth + 1, room), least),
			      MIN(depth - (depth > 0), most - room));
}

static struct error *draw_rows(struct ui *ui, struct calls *calls, struct area area)
{
	struct area headings = area_take_top(&area, 1);
	struct frame frame = { ui, calls, area };
	DEINIT(page_deinit) struct page page = { 0 };
	TRY(page_init(&page, &calls->scroller, ui, area.rows));
	draw_headings(&frame, headings, &page);
	slide(&frame, &page);
	array_each(entry, &page.rows)
		TRY(draw_row(&frame, entry));
	return NULL;
}

static struct error *draw_side(struct ui *ui, struct calls *calls, struct area area,
			       const struct call *call)
{
	struct side side = { area, .is_tight = true };
	facts_of_call(&side, ui, call);
	side.line = MAX(side.line, CALL_FACT_LINES);
	facts_of_function(&side, ui, call);
	return stack_pane_draw(&calls->stack, ui, &side, call, area.rows - 1 - side.line);
}

static void draw_labels(const struct ui *ui, struct area area, const struct call *call)
{
	struct pen title = pane_title(area), status = pane_status(area);
	pane_label_partial(ui, &title);
	pane_label(&title, ROLE_THREAD, "%s",
		   label_thread(ui->index, ui->selection.step.at.thread).text);
	if (!call)
		return;
	pane_label(&title, ROLE_TITLE, "%s", call_name(ui, call));
	pane_label(&status, ROLE_TIME, "%s", label_moment(ui->index, call->first_tsc).text);
	pane_label(&status, ROLE_TEXT, "from instruction %s", format_count(call->first_idx).text);
	pane_label(&status, ROLE_MUTED, "share of caller's %s",
		   ui->yardstick == YARDSTICK_TIME && call->first_tsc != NO_TSC ? "time" : "insns");
}

static struct error *draw(struct ui *ui, struct area area)
{
	struct calls *calls = ui_state(ui);
	const struct call *call = call_under_cursor(calls);
	if (!call) {
		draw_labels(ui, area, NULL);
		pane_explain(
			pane_inside(area), ROLE_TEXT,
			"This thread has no instructions, and so no calls. %s lists the others.",
			UI_KEY(ui, show_threads));
		return NULL;
	}
	struct area side = pane_split_side(ui, &area);
	draw_labels(ui, area, call);
	TRY(draw_rows(ui, calls, pane_inside(area)));
	return side.cols ? draw_side(ui, calls, side, call) : NULL;
}

/* Folds go by instruction, so they hold. */
static void shed(struct ui *ui)
{
	struct calls *calls = ui->states[VIEW_CALLS];
	scroller_shed(&calls->scroller);
	memset(calls->tree.relatives, 0, sizeof(calls->tree.relatives));
	calls->stack = (struct stack_pane){ 0 };
}

const struct view view_calls = {
	.state_size = sizeof(struct calls),
	.deinit = deinit,
	.follow = follow,
	.draw = draw,
	.move = move,
	.search = calls_search,
	.edit = calls_edit,
	.shed = shed,
};
