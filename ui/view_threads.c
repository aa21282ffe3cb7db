/* ui/view_threads.c: the list to pick a thread from. */
#include "ui/jump.h"
#include "ui/label.h"
#include "ui/pane.h"
#include "ui/scroller.h"

enum { NAME_COLS = 23, ID_COLS = 7, COUNT_COLS = 14, GAP_COLS = 5 };

struct threads {
	struct scroller scroller; /* of positions in `listed` */
	ARRAY(uint32_t) listed;
	struct search *filter;
};

static void deinit(void *state)
{
	struct threads *threads = state;
	scroller_deinit(&threads->scroller);
	array_deinit(&threads->listed);
	search_destroy(threads->filter);
}

static struct error *step_thread(struct ui *ui, void *row, enum direction direction, bool *moved)
{
	const struct threads *threads = ui_state(ui);
	size_t *at = row;
	*moved = direction == FORWARD ? *at + 1 < threads->listed.count : *at > 0;
	*at += *moved ? direction : 0;
	return NULL;
}

static struct error *end_thread(struct ui *ui, void *row, enum direction direction)
{
	const struct threads *threads = ui_state(ui);
	*(size_t *)row = direction == FORWARD ? threads->listed.count - 1 : 0;
	return NULL;
}

static int compare_positions(const void *a, const void *b)
{
	return COMPARE(*(const size_t *)a, *(const size_t *)b);
}

static const struct list positions = {
	.row_size = sizeof(size_t),
	.step = step_thread,
	.end = end_thread,
	.compare = compare_positions,
};

static const struct thread_summary *thread_at(const struct ui *ui, const void *row)
{
	const struct threads *threads = ui_state(ui);
	return index_thread(ui->index, threads->listed.at[*(const size_t *)row]);
}

static struct error *relist(struct ui *ui)
{
	struct threads *threads = ui_state(ui);
	threads->listed.count = 0;
	size_t selected = 0;
	for (uint32_t thread = 0; thread < index_thread_count(ui->index); thread++) {
		if (threads->filter &&
		    !search_text(threads->filter, label_thread(ui->index, thread).text))
			continue;
		if (thread == ui->selection.step.at.thread)
			selected = threads->listed.count;
		array_add(&threads->listed, thread);
	}
	scroller_deinit(&threads->scroller);
	return scroller_select(&threads->scroller, ui, &positions,
			       threads->listed.count ? &selected : NULL);
}

static struct error *filter(struct ui *ui, const char *text)
{
	struct threads *threads = ui_state(ui);
	search_destroy(threads->filter);
	threads->filter = *text ? search_create(text) : NULL;
	return relist(ui);
}

static struct error *follow(struct ui *ui)
{
	return filter(ui, "");
}

static struct error *move(struct ui *ui, enum motion motion, enum direction direction)
{
	struct threads *threads = ui_state(ui);
	return scroller_move(&threads->scroller, ui, motion, direction);
}

static bool matches_search(struct ui *ui, const void *row)
{
	return search_text(ui->search, label_thread(ui->index, thread_at(ui, row)->thread).text);
}

static struct error *search(struct ui *ui, enum direction direction, bool *found)
{
	struct threads *threads = ui_state(ui);
	return scroller_find(&threads->scroller, ui, direction, matches_search, found);
}

DEFINE_ACTION(open_thread)
{
	const struct threads *threads = ui_state(ui);
	const void *row = threads->scroller.selected;
	return row ? jump_to_thread(ui, thread_at(ui, row)->thread) : NULL;
}

/* From its first instruction to its last, on the time line of the recording. */
static void draw_life(const struct ui *ui, const struct thread_summary *thread, struct pen pen)
{
	uint64_t start = index_clock(ui->index)->start_tsc, now = ui->selection.anchor.tsc;
	if (thread->first_tsc == NO_TSC || ui->last_tsc <= start)
		return;

	int cols = pen_room(&pen);
	double scale = cols / ((double)(ui->last_tsc - start) + 1);
	int first = (MAX(thread->first_tsc, start) - start) * scale;
	int last = (MAX(thread->last_tsc, start) - start) * scale;
	int here = now == NO_TSC ? -1 : (int)((MAX(now, start) - start) * scale);
	for (int i = 0; i < cols; i++) {
		bool is_alive = i >= first && i <= last;
		if (i == here)
			pen_put(&pen, ROLE_PLACE, is_alive ? "◆" : "│");
		else
			pen_put(&pen, is_alive ? ROLE_ACTIVITY : ROLE_BORDER, is_alive ? "━" : "·");
	}
}

static void draw_thread(const struct ui *ui, const struct thread_summary *thread, struct pen pen)
{
	struct pen name = pen_take(&pen, NAME_COLS);
	pane_put_searched(ui, &name, ROLE_THREAD, label_thread(ui->index, thread->thread).text);
	pen.x += 2;

	pane_number(&pen, ID_COLS, ROLE_MUTED,
		    thread->pid < 0 ? "" : label_printf("%d", thread->pid).text);
	if (thread->failure) {
		pen_printf(&pen, ROLE_FAILURE, "! %s", thread->failure);
		return;
	}
	pane_number(&pen, COUNT_COLS, ROLE_TEXT, format_count(thread->insn_count).text);
	pane_number(&pen, GAP_COLS, ROLE_GAP,
		    thread->error_count ? format_count(thread->error_count).text : "");
	draw_life(ui, thread, pen);
}

static void draw_headings(const struct ui *ui, struct pen pen)
{
	pane_column(&pen, NAME_COLS, ROLE_HEADER, "thread");
	pane_number(&pen, ID_COLS, ROLE_HEADER, "process");
	pane_number(&pen, COUNT_COLS, ROLE_HEADER, "instructions");
	pane_number(&pen, GAP_COLS, ROLE_HEADER, "gaps");
	if (ui->last_tsc != NO_TSC)
		pen_put(&pen, ROLE_HEADER, "lifetime");
}

static void draw_labels(const struct ui *ui, const struct threads *threads, struct area area)
{
	struct pen title = pane_title(area), status = pane_status(area);
	pane_label_partial(ui, &title);
	pane_label(&title, ROLE_TITLE, "Threads");
	if (threads->filter)
		pane_label(&title, ROLE_WARNING, "only '%s'", search_pattern(threads->filter));

	const size_t *selected = threads->scroller.selected;
	if (selected)
		pane_label(&status, ROLE_TEXT, "%s of %s", format_count(*selected + 1).text,
			   format_count(threads->listed.count).text);
	if (ui->selection.anchor.tsc != NO_TSC)
		pane_label(&status, ROLE_TIME, "◆ %s",
			   label_moment(ui->index, ui->selection.anchor.tsc).text);
}

static struct error *draw(struct ui *ui, struct area area)
{
	struct threads *threads = ui_state(ui);
	struct area inside = pane_inside(area);
	draw_labels(ui, threads, area);
	draw_headings(ui, pane_row(area_take_top(&inside, 1), 0, false));
	if (!threads->listed.count)
		pane_explain(inside, ROLE_TEXT, "No thread has that in its name or number.");

	DEINIT(page_deinit) struct page page = { 0 };
	TRY(page_init(&page, &threads->scroller, ui, inside.rows));
	array_each(entry, &page.rows) {
		draw_thread(ui, thread_at(ui, entry->row),
			    pane_row(inside, entry->line, entry->is_selected));
		if (entry->is_selected)
			pane_select(inside, entry->line);
	}
	return NULL;
}

/* It holds only the numbers of threads, and those stay. */
static void shed(struct ui *ui)
{
	(void)ui;
}

static struct error *resume(struct ui *ui)
{
	const struct threads *threads = ui_state(ui);
	return threads->scroller.selected ? NULL : relist(ui);
}

const struct view view_threads = {
	.state_size = sizeof(struct threads),
	.deinit = deinit,
	.follow = follow,
	.draw = draw,
	.move = move,
	.search = search,
	.filter = filter,
	.shed = shed,
	.resume = resume,
};
