/* ui/view_sql.c: a query that the user typed, and its rows. */
#include "ui/grid.h"
#include "ui/growth.h"
#include "ui/history.h"
#include "ui/jump.h"
#include "ui/label.h"
#include "ui/sql_start.h"

enum { MOST_QUERY_LINES = 3 };

static const char history_name[] = "sql_history";

struct sql {
	bool is_ready;
	struct sql_start start;
	size_t recalled;       /* how far back in the history `typed` is; 1 is the latest */
	struct place drawn_at; /* the selection then */

	char *typed; /* NULL while the examples are shown */
	struct results_order shed_order;
	struct error *failure;
	struct results *results;
	bool is_stopped; /* the user cancelled it, so only a move past its rows goes on with it */
	struct grid grid;
	struct scroller scroller;
};

static struct sql *sql_of(const struct ui *ui)
{
	return ui->states[VIEW_SQL];
}

static struct words *history_of(struct ui *ui)
{
	return &ui->answers[DO_query];
}

static void forget_query(struct sql *sql)
{
	free(TAKE(sql->typed));
	error_destroy(TAKE(sql->failure));
	results_close(TAKE(sql->results));
	grid_deinit(&sql->grid);
	scroller_deinit(&sql->scroller);
}

static void deinit(void *state)
{
	struct sql *sql = state;
	forget_query(sql);
	sql_start_deinit(&sql->start);
}

/* Only a return to where the user left stays here: other jumps would have nothing to show. */
static bool shows(struct ui *ui, const struct step *step)
{
	return !place_compare(step->at, sql_of(ui)->drawn_at);
}

/* The selected row keeps its line, while the window of rows changes around it. */
static struct error *select_row(struct ui *ui, uint64_t row)
{
	struct sql *sql = sql_of(ui);
	return numbered_select(&sql->scroller, ui, row, sql->results->first_row,
			       results_end(sql->results));
}

static uint64_t screenful(const struct ui *ui)
{
	return ui->canvas.rows + 1;
}

static const struct progress *begin_fetching(struct ui *ui)
{
	return ui_begin_work(ui, "running the query");
}

/* Select `row` or the nearest that there is. A failure of the query is shown above its rows. */
static struct error *end_fetching(struct ui *ui, uint64_t row, struct error *err)
{
	struct sql *sql = sql_of(ui);
	sql->is_stopped = err;
	ui_say_error(ui, select_row(ui, row));
	if (!err || err->kind == ERROR_CANCELLED)
		return err;
	error_destroy(sql->failure);
	sql->failure = err;
	return NULL;
}

static struct error *fetch_around(struct ui *ui, uint64_t row)
{
	uint64_t reach = screenful(ui);
	return end_fetching(
		ui, row,
		results_fetch(sql_of(ui)->results, row + reach, 2 * reach, begin_fetching(ui)));
}

/* Each row is drawn as it comes, so a slow query shows what it has under its progress bar. */
static struct error *fetch_first(struct ui *ui)
{
	struct results *results = sql_of(ui)->results;
	const struct progress *progress = begin_fetching(ui);
	struct error *err = NULL;
	for (uint64_t count = 1; !err && !results->is_counted && count <= screenful(ui); count++) {
		TRY(select_row(ui, 0));
		ui_draw(ui);
		err = results_fetch(results, count, count, progress);
	}
	return end_fetching(ui, 0, err);
}

static struct error *run(struct ui *ui, const char *text)
{
	struct sql *sql = sql_of(ui);
	char *typed = text[strspn(text, " ")] ? xstrdup(text) : NULL;
	forget_query(sql);
	sql->typed = typed;
	sql->is_stopped = false;
	ui->shift = 0;
	if (typed)
		sql->failure =
			results_open(ui->index, typed, (struct results_order){ 0 }, &sql->results);
	if (!sql->results)
		return NULL;
	return fetch_first(ui);
}

static struct error *follow(struct ui *ui)
{
	struct sql *sql = sql_of(ui);
	if (sql->is_ready)
		return NULL;
	sql->is_ready = true;
	if (!history_of(ui)->list.count)
		history_load(history_name, history_of(ui));
	TRY(sql_start_init(&sql->start, ui));
	if (!sql->typed)
		return NULL;
	sql->failure = results_open(ui->index, sql->typed, sql->shed_order, &sql->results);
	return sql->results ? fetch_first(ui) : NULL;
}

static struct error *run_and_remember(struct ui *ui, const char *text)
{
	struct words *history = history_of(ui);
	sql_of(ui)->recalled = *text != '\0';
	if (*text && (!history->list.count || strcmp(*array_last(&history->list), text)))
		words_add(history, text);
	if (*text)
		ui_say_error(ui, history_save(history_name, text));
	return run(ui, text);
}

static void ask(struct ui *ui, const char *line)
{
	struct editor *editor = ui_ask_line(ui, DO_query, "sql> ");
	editor->completes_words = true;
	array_each(word, &sql_of(ui)->start.vocabulary.list)
		words_add(&editor->vocabulary, *word);
	editor_set_line(editor, line);
}

DEFINE_ACTION(show_sql)
{
	return ui_open_view(ui, VIEW_SQL);
}

DEFINE_ACTION(query)
{
	TRY(ui_open_view(ui, VIEW_SQL));
	if (argument)
		return run_and_remember(ui, argument);
	ask(ui, "");
	return NULL;
}

static struct error *edit(struct ui *ui)
{
	const struct sql *sql = sql_of(ui);
	ask(ui, sql->typed ?: sql_start_selected(&sql->start));
	return NULL;
}

DEFINE_ACTION(sql_edit)
{
	return edit(ui);
}

static struct error *recall(struct ui *ui, enum direction direction)
{
	struct sql *sql = sql_of(ui);
	const struct words *history = history_of(ui);
	size_t count = history->list.count;
	if (direction == BACKWARD ? sql->recalled >= count : sql->recalled <= 1) {
		ui_say(ui, ROLE_MESSAGE, "there is no %s query",
		       direction == BACKWARD ? "earlier" : "later");
		return NULL;
	}
	sql->recalled -= direction;
	return run(ui, history->list.at[count - sql->recalled]);
}

DEFINE_ACTION(sql_earlier)
{
	return recall(ui, BACKWARD);
}

DEFINE_ACTION(sql_later)
{
	return recall(ui, FORWARD);
}

static struct error *move(struct ui *ui, enum motion motion, enum direction direction)
{
	struct sql *sql = sql_of(ui);
	if (!sql->results)
		return scroller_move(&sql->start.scroller, ui, motion, direction);
	if (motion == MOTION_END && direction == FORWARD)
		TRY(growth_require(ui));
	if (motion == MOTION_END)
		return fetch_around(ui, direction == FORWARD ? INT64_MAX : 0);

	uint64_t from = numbered_at(sql->scroller.selected);
	TRY(scroller_move(&sql->scroller, ui, motion, direction));
	uint64_t to = numbered_at(sql->scroller.selected);
	if (sql->failure || (sql->is_stopped && (to != from || (!to && direction == BACKWARD))))
		return NULL;
	return fetch_around(ui, to);
}

static struct error *sort(struct ui *ui, struct results_order order)
{
	struct sql *sql = sql_of(ui);
	struct results *sorted = NULL;
	TRY(results_open(ui->index, sql->typed, order, &sorted));
	results_close(sql->results);
	error_destroy(TAKE(sql->failure));
	scroller_deinit(&sql->scroller);
	sql->results = sorted;
	sql->is_stopped = false;
	if (order.column)
		ui->shift = grid_shift_for(&sql->grid, order.column - 1, ui->canvas.cols);
	return fetch_first(ui);
}

static struct error *need_results(struct ui *ui)
{
	if (sql_of(ui)->results)
		return NULL;
	return error_hint(error_new(ERROR_USAGE, "there are no rows"), "%s starts a query",
			  UI_KEY(ui, query));
}

DEFINE_ACTION(sql_sort)
{
	TRY(need_results(ui));
	const struct results *results = sql_of(ui)->results;
	struct results_order order = results->order;
	order.column = (order.column + 1) % (results_columns(results) + 1);
	return sort(ui, order);
}

DEFINE_ACTION(sql_reverse)
{
	TRY(need_results(ui));
	struct results_order order = sql_of(ui)->results->order;
	return sort(ui, (struct results_order){ order.column ?: 1, !order.descending });
}

static struct error *selected_row(struct ui *ui, const struct value **row)
{
	const struct sql *sql = sql_of(ui);
	TRY(need_results(ui));
	*row = results_row(sql->results, numbered_at(sql->scroller.selected));
	return *row ? NULL : error_new(ERROR_USAGE, "there are no rows");
}

DEFINE_ACTION(sql_open)
{
	struct sql *sql = sql_of(ui);
	if (!sql->typed)
		return run_and_remember(ui, sql_start_selected(&sql->start));
	if (!sql->results)
		return edit(ui);

	const struct value *row;
	struct place at;
	TRY(selected_row(ui, &row));
	TRY(results_place(sql->results, row, ui->selection.step.at.thread, &at));
	TRY(jump_to(ui, at));
	return ui_open_view(ui, VIEW_INSNS);
}

static struct error *copy(struct ui *ui)
{
	const struct value *row;
	TRY(selected_row(ui, &row));
	const struct results *results = sql_of(ui)->results;
	DEINIT(text_deinit) struct text line = { 0 };
	for (size_t i = 0; i < results_columns(results); i++) {
		DEINIT(text_deinit) struct text value = { 0 };
		grid_format(&value, results, i, row[i]);
		text_add(&line, i ? "\t" : "");
		text_add_escaped(&line, text_string(&value), value.length);
	}
	ui->host.copy(text_string(&line));
	ui_say(ui, ROLE_MESSAGE, "sent the row to the terminal's clipboard");
	return NULL;
}

static bool row_matches(const struct ui *ui, const struct results *results, const struct value *row)
{
	for (size_t i = 0; i < results_columns(results); i++) {
		DEINIT(text_deinit) struct text shown = { 0 };
		grid_format(&shown, results, i, row[i]);
		if (search_text(ui->search, text_string(&shown)))
			return true;
	}
	return false;
}

/* Rows come only in order, so a search backwards reads from the first and keeps the last match. */
static struct error *scan(struct ui *ui, uint64_t from, enum direction direction, uint64_t *match,
			  bool *found)
{
	struct results *results = sql_of(ui)->results;
	const struct progress *progress = ui_begin_work(ui, "searching");
	uint64_t end = direction == FORWARD ? UINT64_MAX : from;
	for (uint64_t at = direction == FORWARD ? from + 1 : 0; at < end; at++) {
		TRY(progress_report(progress, 0, 0));
		TRY(results_fetch(results, at + 1, MIN(at + 1, 2 * screenful(ui)), progress));
		const struct value *row = results_row(results, at);
		if (row && row_matches(ui, results, row)) {
			*match = at;
			*found = true;
		}
		if (!row || (*found && direction == FORWARD))
			break;
	}
	return NULL;
}

static struct error *search(struct ui *ui, enum direction direction, bool *found)
{
	TRY(need_results(ui));
	uint64_t at = numbered_at(sql_of(ui)->scroller.selected);
	struct error *err = scan(ui, at, direction, &at, found);
	if (!err)
		return fetch_around(ui, at);
	sql_of(ui)->is_stopped = true;
	ui_say_error(ui, select_row(ui, at));
	return err;
}

static void draw_status(const struct ui *ui, const struct sql *sql, struct pen pen)
{
	const struct results *results = sql->results;
	if (sql->scroller.selected)
		pane_label(&pen, ROLE_TEXT, "row %s of %s%s",
			   format_count(numbered_at(sql->scroller.selected) + 1).text,
			   format_count(results->seen).text, results->is_counted ? "" : " so far");
	else if (results->is_counted)
		pane_label(&pen, ROLE_TEXT, "no rows");
	if (sql->is_stopped && !sql->failure)
		pane_label(&pen, ROLE_WARNING, "cancelled; %s runs it to the end",
			   UI_KEY(ui, last));
	if (sql->grid.hidden_cols)
		pane_label(&pen, ROLE_MUTED, "%s %s for more columns", UI_KEY(ui, left),
			   UI_KEY(ui, right));
	if (sql->scroller.selected && results_have_places(results))
		pane_label(&pen, ROLE_MUTED, "%s goes there", UI_KEY(ui, sql_open));
}

/* Each takes its lines from the top of `inside`. */
static void draw_query(const struct sql *sql, struct area *inside)
{
	struct area text = *inside;
	text = area_take_right(&text, text.cols - 1);
	text.cols = MAX(text.cols - 1, 0);
	text.rows = MIN(text.rows, MOST_QUERY_LINES);
	int lines = area_put_wrapped(text, 0, ROLE_QUERY, sql->typed);
	area_take_top(inside, MIN(lines, MOST_QUERY_LINES) + !sql->failure);
}

static void draw_failure(const struct ui *ui, const struct error *err, struct area *inside)
{
	area_take_top(inside, pane_explain(*inside, ROLE_FAILURE, "Error: %s", err->message) - 1);
	if (err->hint)
		area_take_top(inside, pane_explain(*inside, ROLE_TEXT, "Hint: %s", err->hint) - 1);
	area_take_top(inside, pane_explain(*inside, ROLE_MUTED, "%s changes the query.",
					   UI_KEY(ui, sql_edit)));
}

static struct error *draw(struct ui *ui, struct area area)
{
	struct sql *sql = sql_of(ui);
	sql->drawn_at = ui->selection.step.at;
	struct pen title = pane_title(area);
	pane_label_partial(ui, &title);
	pane_label(&title, ROLE_TITLE, "SQL");
	if (!sql->typed)
		return sql_start_draw(&sql->start, ui, area);
	if (sql->recalled > 1)
		pane_label(&title, ROLE_TEXT, "%zu back in the history", sql->recalled - 1);

	struct area inside = pane_inside(area);
	draw_query(sql, &inside);
	if (sql->failure)
		draw_failure(ui, sql->failure, &inside);
	if (!sql->results)
		return NULL;
	TRY(grid_draw(&sql->grid, ui, sql->results, &sql->scroller, inside));
	draw_status(ui, sql, pane_status(area));
	return NULL;
}

/* The query runs again when the view is next shown. */
static void shed(struct ui *ui)
{
	struct sql *sql = sql_of(ui);
	struct sql kept = {
		.typed = TAKE(sql->typed),
		.shed_order = sql->results ? sql->results->order : (struct results_order){ 0 },
		.recalled = sql->recalled,
		.drawn_at = sql->drawn_at,
	};
	deinit(sql);
	*sql = kept;
}

const struct view view_sql = {
	.state_size = sizeof(struct sql),
	.deinit = deinit,
	.follow = follow,
	.draw = draw,
	.move = move,
	.shows = shows,
	.search = search,
	.edit = edit,
	.copy = copy,
	.shed = shed,
};
