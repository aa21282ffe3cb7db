/* ui/view_series.c: every call of one function, in order of time. */
#include "analysis/call_series.h"
#include "ui/funcs.h"
#include "ui/jump.h"
#include "ui/meter.h"

enum { THREAD_COLS = 16, DURATION_COLS = 9, BAR_COLS = 10, LEAST_COLS_FOR_ALL = 100 };

struct series {
	struct scroller scroller; /* of calls */
	struct call_series *calls;
	const struct catalogue *catalogue;
	uint32_t function, thread;
};

static struct series *series_of(const struct ui *ui)
{
	return ui->states[VIEW_SERIES];
}

static void deinit(void *state)
{
	struct series *series = state;
	scroller_deinit(&series->scroller);
	call_series_destroy(TAKE(series->calls));
}

static struct error *step_call(struct ui *ui, void *row, enum direction direction, bool *moved)
{
	return call_series_step(series_of(ui)->calls, row, direction, moved);
}

static struct error *end_call(struct ui *ui, void *row, enum direction direction)
{
	bool found;
	return call_series_end(series_of(ui)->calls, direction, row, &found);
}

static int compare_calls(const void *a, const void *b)
{
	return call_series_compare(a, b);
}

static const struct list calls = {
	.row_size = sizeof(struct call),
	.step = step_call,
	.end = end_call,
	.compare = compare_calls,
	.grows = true,
};

/* Going back through jumps leads here from any view, and closing this leads to the functions. */
static struct error *follow(struct ui *ui)
{
	ui->tab = VIEW_FUNCS;
	return series_of(ui)->calls ? NULL : ui_open_view(ui, VIEW_FUNCS);
}

/* Take the function from the view on the screen. */
static struct error *begin(struct ui *ui)
{
	const struct ranks *ranks = ui_state(ui);
	struct series *series = series_of(ui);
	uint32_t function;
	TRY(funcs_chosen(ui, &function));
	deinit(series);
	*series = (struct series){
		.calls = call_series_create(ui->index, function, funcs_thread(ui)),
		.catalogue = ranks->outline->catalogue,
		.function = function,
		.thread = funcs_thread(ui),
	};
	return NULL;
}

static struct error *open_at(struct ui *ui, const struct call *call)
{
	struct series *series = series_of(ui);
	scroller_deinit(&series->scroller);
	TRY(ui_open_view(ui, VIEW_SERIES));
	return scroller_select(&series->scroller, ui, &calls, call);
}

/* The call that the selection is in, or else the next, or else the last. */
static struct error *find_nearest(struct ui *ui, struct call *call, bool *found)
{
	const struct series *series = series_of(ui);
	const struct step *step = &ui->selection.step;
	uint64_t idx;
	if (!funcs_selected_idx(ui, &idx))
		return call_series_end(series->calls, BACKWARD, call, found);
	TRY(call_at(ui->index, step->at.thread, idx, call));
	*found = call->function == series->function;
	if (*found)
		return NULL;

	struct executed executed;
	TRY(instruction_at(ui->index, step->at.thread, idx, &executed));
	*call = (struct call){ step->at.thread, .first_idx = idx, .first_tsc = executed.tsc };
	TRY(call_series_step(series->calls, call, FORWARD, found));
	return *found ? NULL : call_series_end(series->calls, FORWARD, call, found);
}

DEFINE_ACTION(funcs_calls)
{
	struct call call;
	bool found;
	TRY(begin(ui));
	TRY(find_nearest(ui, &call, &found));
	return open_at(ui, found ? &call : NULL);
}

DEFINE_ACTION(funcs_source)
{
	struct call call;
	bool found;
	TRY(begin(ui));
	TRY(find_nearest(ui, &call, &found));
	if (!found)
		return error_new(ERROR_FAILED, "no call of it was found");
	TRY(jump_to(ui, place_of_insn(call.thread, call.first_idx)));
	return ui_open_view(ui, VIEW_SOURCE);
}

static uint64_t length_of(const struct ui *ui, const struct call *call)
{
	return ranks_by_time(ui) ? call->end_tsc - call->first_tsc
				 : call->end_idx - call->first_idx;
}

DEFINE_ACTION(funcs_slowest)
{
	const struct series *series = series_of(ui);
	struct slowest slowest;
	if (ui->view != VIEW_SERIES)
		TRY(begin(ui));
	TRY(call_series_slowest(series->calls, ranks_by_time(ui),
				ui_begin_work(ui, "looking for the slowest call"), &slowest));
	if (!slowest.whole_count) {
		ui_say(ui, ROLE_WARNING, "the trace has no call of it from start to end");
		return NULL;
	}

	uint64_t length = length_of(ui, &slowest.call);
	ui_say(ui, ROLE_MESSAGE, "the slowest of %s: %s",
	       label_count(slowest.whole_count, "call").text,
	       ranks_by_time(ui) ? label_duration(ui->index, length).text
				 : label_count(length, "instruction").text);
	if (slowest.cut_count)
		ui_say(ui, ROLE_MESSAGE, "left out %s cut short",
		       format_count(slowest.cut_count).text);
	return open_at(ui, &slowest.call);
}

static struct error *select_call(struct ui *ui)
{
	const struct call *call = series_of(ui)->scroller.selected;
	if (!call)
		return NULL;
	selection_remember(&ui->selection, VIEW_SERIES);
	return selection_seek(&ui->selection, ui->index,
			      place_of_insn(call->thread, call->first_idx));
}

static void settle(struct ui *ui)
{
	ui_say_error(ui, select_call(ui));
}

DEFINE_ACTION(series_open)
{
	TRY(select_call(ui));
	return ui_open_view(ui, VIEW_INSNS);
}

static struct error *move(struct ui *ui, enum motion motion, enum direction direction)
{
	return scroller_move(&series_of(ui)->scroller, ui, motion, direction);
}

static const char *caller_of(const struct series *series, const struct call *call)
{
	const struct function_row *row = catalogue_row(series->catalogue, call->caller);
	return row ? row->name : "";
}

static bool matches_search(struct ui *ui, const void *row)
{
	const struct call *call = row;
	DEINIT(text_deinit) struct text flags = { 0 };
	call_flags_format(&flags, call->flags);
	return search_text(ui->search, caller_of(series_of(ui), call)) ||
	       search_text(ui->search, text_string(&flags)) ||
	       search_text(ui->search, label_thread(ui->index, call->thread).text);
}

static struct error *search(struct ui *ui, enum direction direction, bool *found)
{
	return scroller_find(&series_of(ui)->scroller, ui, direction, matches_search, found);
}

/* A column that is left out has no width. */
struct layout {
	int time_cols, thread_cols, insn_cols, duration_cols, bar_cols;
	uint64_t longest; /* in sight */
};

static struct layout lay_out(const struct ui *ui, const struct page *page, int cols)
{
	const struct series *series = series_of(ui);
	struct layout layout = {
		.time_cols = strlen(label_time(ui->index, ui->last_tsc).text),
		.insn_cols = strlen("instructions"),
		.duration_cols = ranks_have_time(ui) ? DURATION_COLS : 0,
		.bar_cols = cols >= LEAST_COLS_FOR_ALL ? 2 * BAR_COLS : BAR_COLS / 2,
	};
	if (series->thread == ALL_THREADS && index_thread_count(ui->index) > 1)
		layout.thread_cols = THREAD_COLS;
	array_each(entry, &page->rows) {
		const struct call *call = entry->row;
		int digits = strlen(format_count(call->end_idx - call->first_idx).text);
		layout.insn_cols = MAX(layout.insn_cols, digits + 1);
		layout.longest = MAX(layout.longest, length_of(ui, call));
		if (layout.duration_cols)
			layout.duration_cols =
				MAX(layout.duration_cols,
				    (int)strlen(label_duration(ui->index,
							       call->end_tsc - call->first_tsc)
							.text) +
					    1);
	}
	return layout;
}

static void draw_headings(const struct ui *ui, const struct layout *layout, struct pen pen)
{
	pane_number(&pen, layout->time_cols, ROLE_HEADER, label_time_heading(ui->index));
	pane_column(&pen, layout->thread_cols, ROLE_HEADER, "thread");
	pane_number(&pen, layout->insn_cols, ROLE_HEADER, "instructions");
	pane_number(&pen, layout->duration_cols, ROLE_HEADER, "duration");
	pane_column(&pen, layout->bar_cols, ROLE_HEADER, "");
	pen_put(&pen, ROLE_HEADER, "caller");
}

static void draw_call(const struct ui *ui, const struct layout *layout, const struct call *call,
		      struct pen row)
{
	const struct series *series = series_of(ui);
	const char *bound = call_is_whole(call) ? "" : ">";
	struct label insns =
		label_printf("%s%s", bound, format_count(call->end_idx - call->first_idx).text);
	struct label duration = label_duration(ui->index, call->end_tsc - call->first_tsc);
	if (call->first_tsc == NO_TSC)
		duration = (struct label){ "" };
	else
		duration = label_printf("%s%s", *bound ? bound : "~", duration.text);

	pane_number(&row, layout->time_cols, ROLE_TIME,
		    label_time(ui->index, call->first_tsc).text);
	struct pen thread = pen_take(&row, layout->thread_cols);
	pane_put_searched(ui, &thread, ROLE_THREAD, label_thread(ui->index, call->thread).text);
	row.x += layout->thread_cols ? 2 : 0;
	pane_number(&row, layout->insn_cols, ROLE_TEXT, insns.text);
	pane_number(&row, layout->duration_cols,
		    call->end_tsc > call->first_tsc ? ROLE_TIME : ROLE_MUTED, duration.text);
	meter_bar(&row, layout->bar_cols, length_of(ui, call), layout->longest);

	DEINIT(text_deinit) struct text flags = { 0 };
	call_flags_format(&flags, call->flags);
	struct pen pen = pane_shifted(ui, &row);
	pane_put_searched(ui, &pen, ROLE_PROGRAM, caller_of(series, call));
	pen.x += *caller_of(series, call) ? 2 : 0;
	pane_put_searched(ui, &pen, ROLE_WARNING, text_string(&flags));
}

static void draw_labels(const struct ui *ui, const struct series *series, struct area area)
{
	const struct function_row *row = catalogue_row(series->catalogue, series->function);
	struct pen title = pane_title(area), status = pane_status(area);
	pane_label_partial(ui, &title);
	pane_label(&title, ROLE_TITLE, "Calls of %.100s", row->name);
	if (series->thread == ALL_THREADS)
		pane_label(&title, ROLE_THREAD, "%s in all threads",
			   format_count(row->totals.calls).text);
	else
		pane_label(&title, ROLE_THREAD, "%s", label_thread(ui->index, series->thread).text);

	const struct call *call = series->scroller.selected;
	if (!call)
		return;
	DEINIT(text_deinit) struct text flags = { 0 };
	call_flags_format(&flags, call->flags);
	pane_label(&status, ROLE_TIME, "%s", label_moment(ui->index, call->first_tsc).text);
	pane_label(&status, ROLE_TEXT, "from instruction %s", format_count(call->first_idx).text);
	pane_label(&status, ROLE_TEXT, "depth %s", format_count(call->depth).text);
	pane_label(&status, ROLE_WARNING, "%s", text_string(&flags));
}

static struct error *draw(struct ui *ui, struct area area)
{
	struct series *series = series_of(ui);
	struct area inside = pane_inside(area);
	draw_labels(ui, series, area);
	struct pen headings = pane_row(area_take_top(&inside, 1), 0, false);
	if (!series->scroller.selected)
		pane_explain(inside, ROLE_TEXT, "No call is selected. %s goes back.",
			     UI_KEY(ui, close));

	DEINIT(page_deinit) struct page page = { 0 };
	TRY(page_init(&page, &series->scroller, ui, inside.rows));
	struct layout layout = lay_out(ui, &page, inside.cols);
	draw_headings(ui, &layout, headings);
	array_each(entry, &page.rows) {
		draw_call(ui, &layout, entry->row,
			  pane_row(inside, entry->line, entry->is_selected));
		if (entry->is_selected)
			pane_select(inside, entry->line);
	}
	return NULL;
}

/* The row under the cursor is kept as the selection, which the list opens at. */
static void shed(struct ui *ui)
{
	struct series *series = series_of(ui);
	if (ui->view == VIEW_SERIES) {
		settle(ui);
		funcs_keep(ui, series->function);
	}
	deinit(series);
	*series = (struct series){ 0 };
}

static struct error *resume(struct ui *ui)
{
	return funcs_resume(ui, DO_funcs_calls);
}

const struct view view_series = {
	.state_size = sizeof(struct series),
	.deinit = deinit,
	.follow = follow,
	.draw = draw,
	.move = move,
	.settle = settle,
	.search = search,
	.shed = shed,
	.resume = resume,
};
