#include "ui/grid.h"

#include <inttypes.h>
#include <strings.h>

enum { MOST_COLUMN_COLS = 60, GAP_COLS = 2 };

void grid_deinit(struct grid *grid)
{
	array_deinit(&grid->columns);
}

static const char *column_name(const struct results *results, size_t column)
{
	return query_column_name(results->unsorted, column);
}

static bool is_address(const struct results *results, size_t column, struct value value)
{
	return value.type == VALUE_INTEGER && !strcasecmp(column_name(results, column), "ip");
}

void grid_format(struct text *text, const struct results *results, size_t column,
		 struct value value)
{
	if (is_address(results, column, value))
		text_printf(text, "0x%" PRIx64, (uint64_t)value.integer);
	else if (value.type == VALUE_NULL)
		text_add(text, "NULL");
	else
		results_format(text, value);
}

static void widen(struct grid *grid, const struct canvas *canvas, size_t column, const char *string)
{
	int cols = canvas_measure(canvas, string, strlen(string));
	if (column + 1 < grid->columns.count)
		cols = MIN(cols, MOST_COLUMN_COLS);
	grid->columns.at[column].cols = MAX(grid->columns.at[column].cols, cols);
}

static void fit_row(struct grid *grid, const struct canvas *canvas, const struct results *results,
		    const struct value *row)
{
	for (size_t i = 0; row && i < grid->columns.count; i++) {
		DEINIT(text_deinit) struct text shown = { 0 };
		grid_format(&shown, results, i, row[i]);
		widen(grid, canvas, i, text_string(&shown));
		grid->columns.at[i].has_text |= row[i].type >= VALUE_TEXT;
	}
}

/* The caller frees it. */
static char *heading_of(const struct results *results, size_t column)
{
	const char *arrow = results->order.descending ? "▼" : "▲";
	return xasprintf("%s%s", column + 1 == results->order.column ? arrow : "",
			 column_name(results, column));
}

static int cols_before(const struct grid *grid, size_t column)
{
	int cols = 0;
	for (size_t i = 0; i < MIN(column, grid->columns.count); i++)
		cols += grid->columns.at[i].cols + GAP_COLS;
	return cols;
}

static void fit(struct grid *grid, struct area area, const struct results *results,
		const struct page *page)
{
	while (grid->columns.count < results_columns(results))
		array_add(&grid->columns, { 0 });
	for (size_t i = 0; i < grid->columns.count; i++) {
		CLEANUP(free) char *heading = heading_of(results, i);
		widen(grid, area.canvas, i, heading);
	}
	array_each(entry, &page->rows)
		fit_row(grid, area.canvas, results, results_row(results, numbered_at(entry->row)));
	grid->hidden_cols = MAX(cols_before(grid, SIZE_MAX) + 1 - area.cols, 0);
}

int grid_shift_for(const struct grid *grid, size_t column, int cols)
{
	return CLAMP(cols_before(grid, column + 1) + GAP_COLS - cols, 0, cols_before(grid, column));
}

/* Numbers go against the right edge of their column. */
static void put_cell(const struct ui *ui, struct pen *pen, const struct grid_column *column,
		     enum role role, const char *string)
{
	int end = pen->x + column->cols;
	if (pen->x < pen->right && end > pen->left) {
		struct pen cell = pen_take(pen, column->cols);
		if (!column->has_text)
			cell.x += MAX(column->cols - pen_measure(pen, string), 0);
		pane_put_searched(ui, &cell, role, string);
	}
	pen->x = end + GAP_COLS;
}

static enum role role_of(const struct results *results, size_t column, struct value value)
{
	static const struct {
		const char *column;
		enum role role;
	} roles[] = {
		{ "ip", ROLE_ADDRESS }, { "function", ROLE_FUNCTION }, { "comm", ROLE_THREAD },
		{ "tsc", ROLE_TIME },	{ "time_ns", ROLE_TIME },      { "start_ns", ROLE_TIME },
	};
	if (value.type == VALUE_NULL)
		return ROLE_MUTED;
	for (size_t i = 0; i < ARRAY_LEN(roles); i++)
		if (!strcasecmp(roles[i].column, column_name(results, column)))
			return roles[i].role;
	return ROLE_TEXT;
}

static void draw_row(const struct grid *grid, const struct ui *ui, const struct results *results,
		     const struct value *row, struct pen line)
{
	struct pen pen = pane_shifted(ui, &line);
	for (size_t i = 0; row && i < grid->columns.count; i++) {
		DEINIT(text_deinit) struct text shown = { 0 };
		grid_format(&shown, results, i, row[i]);
		put_cell(ui, &pen, &grid->columns.at[i], role_of(results, i, row[i]),
			 text_string(&shown));
	}
}

static void draw_headings(const struct grid *grid, const struct ui *ui,
			  const struct results *results, struct pen line)
{
	struct pen pen = pane_shifted(ui, &line);
	for (size_t i = 0; i < grid->columns.count; i++) {
		CLEANUP(free) char *heading = heading_of(results, i);
		put_cell(ui, &pen, &grid->columns.at[i],
			 i + 1 == results->order.column ? ROLE_TITLE : ROLE_HEADER, heading);
	}
}

struct error *grid_draw(struct grid *grid, struct ui *ui, const struct results *results,
			struct scroller *scroller, struct area area)
{
	struct pen headings = pane_row(area_take_top(&area, 1), 0, false);
	DEINIT(page_deinit) struct page page = { 0 };
	TRY(page_init(&page, scroller, ui, area.rows));
	fit(grid, area, results, &page);
	ui->shift = MIN(ui->shift, grid->hidden_cols);

	draw_headings(grid, ui, results, headings);
	array_each(entry, &page.rows) {
		draw_row(grid, ui, results, results_row(results, numbered_at(entry->row)),
			 pane_row(area, entry->line, entry->is_selected));
		if (entry->is_selected)
			pane_select(area, entry->line);
	}
	return NULL;
}
