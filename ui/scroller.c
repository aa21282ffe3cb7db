#include "ui/scroller.h"

#include "ui/growth.h"

/* Lines kept in sight beyond the selection. */
enum { MARGIN = 3 };

static void *copy_row(const struct list *list, const void *row)
{
	return memcpy(xmalloc(list->row_size), row, list->row_size);
}

static int lines_of(const struct list *list, const void *row)
{
	return list->lines ? list->lines(row) : 1;
}

/* Step `row`, and add to *line how far its last line is from the old one's. */
static struct error *step_row(const struct list *list, struct ui *ui, void *row,
			      enum direction direction, int *line, bool *moved)
{
	int left_behind = lines_of(list, row);
	TRY(list->step(ui, row, direction, moved));
	if (*moved)
		*line += direction == FORWARD ? lines_of(list, row) : -left_behind;
	return NULL;
}

void scroller_deinit(struct scroller *scroller)
{
	free(TAKE(scroller->selected));
}

void scroller_shed(struct scroller *scroller)
{
	scroller->keeps_line = scroller->selected;
	scroller_deinit(scroller);
}

/* The line that `row` is on now, or -1 if it is out of sight. */
static struct error *line_in_sight(const struct scroller *scroller, struct ui *ui, const void *row,
				   int *line)
{
	const struct list *list = scroller->list;
	CLEANUP(free) void *at = copy_row(list, scroller->selected);
	int direction = list->compare(row, at);
	bool moved = true;
	*line = scroller->line;
	while (moved && *line >= 0 && *line < scroller->height) {
		if (!list->compare(row, at))
			return NULL;
		TRY(step_row(list, ui, at, direction, line, &moved));
	}
	*line = -1;
	return NULL;
}

struct error *scroller_select(struct scroller *scroller, struct ui *ui, const struct list *list,
			      const void *row)
{
	int line = scroller->keeps_line ? scroller->line : -1;
	scroller->keeps_line = false;
	if (row && scroller->selected)
		TRY(line_in_sight(scroller, ui, row, &line));

	void *selected = row ? copy_row(list, row) : NULL;
	free(scroller->selected);
	scroller->list = list;
	scroller->selected = selected;
	scroller->line = line;
	return NULL;
}

/* A line of -1 asks for the middle, once the height is known. */
static void keep_in_sight(struct scroller *scroller)
{
	int margin = MIN(MARGIN, (scroller->height - 1) / 2);
	if (scroller->line < 0)
		scroller->line = scroller->height / 2;
	scroller->line = CLAMP(scroller->line, margin, scroller->height - 1 - margin);
}

struct error *scroller_move(struct scroller *scroller, struct ui *ui, enum motion motion,
			    enum direction direction)
{
	if (motion == MOTION_CENTRE || !scroller->selected) {
		scroller->line = -1;
		return NULL;
	}
	bool may_grow = scroller->list->grows && direction == FORWARD;
	if (motion == MOTION_END && may_grow)
		TRY(growth_require(ui));
	if (motion == MOTION_END)
		return scroller->list->end(ui, scroller->selected, direction);

	/* A page keeps one line of the last in sight. */
	int wanted = motion == MOTION_PAGE	  ? scroller->height - 1
		     : motion == MOTION_HALF_PAGE ? scroller->height / 2
		     : motion == MOTION_CLICK	  ? ui->clicked_lines
						  : 1;
	int travelled = 0;
	for (bool moved = true; moved && abs(travelled) < MAX(wanted, 1);)
		TRY(step_row(scroller->list, ui, scroller->selected, direction, &travelled,
			     &moved));
	if (!travelled && may_grow)
		TRY(growth_require(ui));

	if (scroller->line < 0)
		keep_in_sight(scroller);
	if (motion == MOTION_ROW || motion == MOTION_CLICK)
		scroller->line = CLAMP(scroller->line + travelled, 0, scroller->height - 1);
	return NULL;
}

struct error *scroller_find(struct scroller *scroller, struct ui *ui, enum direction direction,
			    bool (*wanted)(struct ui *ui, const void *row), bool *found)
{
	*found = false;
	if (!scroller->selected)
		return NULL;

	const struct progress *progress = ui_begin_work(ui, "searching");
	CLEANUP(free) void *row = copy_row(scroller->list, scroller->selected);
	do {
		TRY(progress_report(progress, 0, 0));
		TRY(scroller->list->step(ui, row, direction, found));
	} while (*found && !wanted(ui, row));
	return *found ? scroller_select(scroller, ui, scroller->list, row) : NULL;
}

/* Add rows at one edge of the page, until it reaches the line `limit` or the list ends. */
static struct error *extend(struct page *page, const struct scroller *scroller, struct ui *ui,
			    enum direction direction, int limit)
{
	const struct list *list = scroller->list;
	for (;;) {
		struct page_row edge =
			direction == FORWARD ? *array_last(&page->rows) : *page->rows.at;
		int next_line =
			direction == FORWARD ? edge.line + 1 : edge.line - lines_of(list, edge.row);
		if (direction == FORWARD ? next_line > limit : next_line < limit)
			return NULL;

		CLEANUP(free) void *row = copy_row(list, edge.row);
		bool moved;
		TRY(step_row(list, ui, row, direction, &edge.line, &moved));
		if (!moved)
			return NULL;

		struct page_row *added = array_add(&page->rows, { 0 });
		if (direction == BACKWARD) {
			added = page->rows.at;
			memmove(added + 1, added, (page->rows.count - 1) * sizeof(*added));
		}
		*added = (struct page_row){ TAKE(row), edge.line };
	}
}

struct error *page_init(struct page *page, struct scroller *scroller, struct ui *ui, int height)
{
	*page = (struct page){ 0 };
	scroller->height = MAX(height, 1);
	if (!scroller->selected)
		return NULL;
	keep_in_sight(scroller);

	/* Until the end, lines count from the selected row. Each end of the list pulls the rest
	 * towards it, so that no line is blank while a row is out of sight. */
	array_add(&page->rows, { copy_row(scroller->list, scroller->selected), 0, true });
	int last = scroller->height - 1;
	TRY(extend(page, scroller, ui, FORWARD, last - scroller->line));
	scroller->line = MAX(scroller->line, last - array_last(&page->rows)->line);
	TRY(extend(page, scroller, ui, BACKWARD, -scroller->line));
	int above = lines_of(scroller->list, page->rows.at->row) - 1 - page->rows.at->line;
	scroller->line = MIN(scroller->line, above);
	TRY(extend(page, scroller, ui, FORWARD, last - scroller->line));

	array_each(entry, &page->rows)
		entry->line += scroller->line;
	return NULL;
}

void page_deinit(struct page *page)
{
	array_each(entry, &page->rows)
		free(entry->row);
	array_deinit(&page->rows);
}
