#include "ui/source_page.h"

#include <inttypes.h>

#include "decode/code/image.h"
#include "ui/meter.h"
#include "ui/pane.h"

enum { BAR_COLS = 3, MOST_EXACT_COLS = 11, MOST_COPIES_SHOWN = 3 };

struct layout {
	int count_cols, number_cols;
	bool is_exact;
	uint64_t most;
};

static struct layout lay_out(const struct source_page *page)
{
	const struct line_counts *counts = &page->counts;
	const struct counted_line *last = line_counts_from(counts, UINT32_MAX, BACKWARD);
	uint32_t lines = MAX(source_text_lines(&page->text), last ? last->line : 0);
	uint64_t most = counts->hottest.count ? counts->hottest.at[0]->count : 0;
	int exact_cols = strlen(format_count(most).text);
	return (struct layout){
		.count_cols = exact_cols > MOST_EXACT_COLS ? METER_ROUGH_COLS
							   : MAX(exact_cols, (int)strlen("count")),
		.number_cols = strlen(label_printf("%4" PRIu32, lines).text),
		.is_exact = exact_cols <= MOST_EXACT_COLS,
		.most = most,
	};
}

static const char *name_of_copy(const struct line_copy *copy)
{
	return copy->inlined ? copy->inlined->function : function_name(copy->function);
}

static void draw_line(const struct source_page *page, const struct ui *ui,
		      const struct layout *layout, uint32_t line, struct pen row)
{
	const struct counted_line *counted = line_counts_at(&page->counts, line);
	uint64_t count = counted ? counted->count : 0;
	struct label shown = layout->is_exact ? label_printf("%s", format_count(count).text)
					      : meter_rough(count);
	pane_number(&row, layout->count_cols, count ? ROLE_TEXT : ROLE_MUTED,
		    counted ? shown.text : "");
	row.x--;
	meter_bar(&row, BAR_COLS, count, layout->most);
	row.x--;
	pane_number(&row, layout->number_cols, line == page->marked ? ROLE_MARK : ROLE_MUTED,
		    label_printf("%" PRIu32, line).text);
	row.x--;
	pen_put(&row, line == page->marked ? ROLE_MARK : ROLE_BORDER,
		line == page->marked ? "◆ " : "│ ");

	DEINIT(text_deinit) struct text text = { 0 };
	struct pen pen = pane_shifted(ui, &row);
	if (counted && line > source_text_lines(&page->text))
		text_printf(&text, "in %s", name_of_copy(counted->copies));
	source_text_line(&page->text, line, &text);
	pane_put_searched(ui, &pen, count ? ROLE_RAN : ROLE_IDLE, text_string(&text));
}

static void draw_headings(const struct layout *layout, struct pen pen)
{
	pane_number(&pen, layout->count_cols, ROLE_HEADER, "count");
	pen.x += BAR_COLS;
	pane_number(&pen, layout->number_cols, ROLE_HEADER, "line");
}

static void draw_copies(struct side *side, const struct counted_line *line)
{
	size_t ran = 0;
	for (const struct line_copy *copy = line->copies; copy < line->copies + line->copy_count;
	     copy++) {
		if (!copy->count || ran++ >= MOST_COPIES_SHOWN)
			continue;
		struct pen pen = side_line(side);
		pen_put_right(&pen, ROLE_TEXT,
			      label_printf(" %s", meter_rough(copy->count).text).text);
		pen_put(&pen, ROLE_MUTED, copy->inlined ? "inlined in " : "in ");
		pen_put(&pen, ROLE_PROGRAM, function_name(copy->function));
	}
	if (ran > MOST_COPIES_SHOWN)
		side_fact(side, "more copies", "%s", format_count(ran - MOST_COPIES_SHOWN).text);
}

static void draw_hottest(struct side *side, const struct source_page *page)
{
	side_heading(side, "Hottest lines");
	const struct line_counts *counts = &page->counts;
	for (size_t i = 0; i < counts->hottest.count && side->line < side->area.rows; i++) {
		const struct counted_line *line = counts->hottest.at[i];
		struct pen pen = side_line(side);
		pen_put_right(&pen, meter_role(line->count, counts->hottest.at[0]->count),
			      label_printf(" %s", meter_rough(line->count).text).text);
		pen_printf(&pen, line->line == source_page_line(page) ? ROLE_MARK : ROLE_MUTED,
			   "%4" PRIu32 " ", line->line);
		pen_put(&pen, ROLE_TEXT, name_of_copy(line->copies));
	}
}

/* The list of hot lines stays in its place as the cursor moves. */
static void draw_side(const struct source_page *page, struct side side)
{
	const struct counted_line *line = line_counts_at(&page->counts, source_page_line(page));
	side_heading(&side, "File");
	side_paragraph(&side, ROLE_TEXT, page->text.path);
	side_paragraph(&side, ROLE_MUTED, source_state_text(page->text.state));
	side_fact(&side, "lines that ran", "%s of %s",
		  format_count(page->counts.hottest.count).text,
		  format_count(page->counts.lines.count).text);

	side_heading(&side, "This line");
	int end = side.line + 2 + MOST_COPIES_SHOWN;
	if (!line) {
		side_paragraph(&side, ROLE_MUTED, "has no code of its own");
	} else {
		side_fact(&side, "ran", "%s", label_count(line->count, "time").text);
		draw_copies(&side, line);
	}
	side.line = MAX(side.line, end);
	draw_hottest(&side, page);
}

/* Returns the lines that it takes. */
static int draw_doubts(const struct source_page *page, const struct ui *ui, struct area inside)
{
	const struct source_text *text = &page->text;
	const char *state = source_state_text(text->state);
	if (text->state == SOURCE_MISSING)
		return pane_explain(inside, ROLE_WARNING,
				    "%s %s, so only the lines with code are listed. If it is "
				    "elsewhere, give its folder to %s.",
				    text->path, state, UI_KEY(ui, source_path));

	struct pen pen = pane_row(inside, 0, false);
	if (text->state == SOURCE_CHANGED || text->state == SOURCE_NEWER)
		pen_printf(&pen, ROLE_WARNING,
			   "! This file %s: the counts may be on the wrong lines", state);
	else if (text->is_cut)
		pen_put(&pen, ROLE_WARNING, "! This file is so large that only its start is shown");
	else
		return 0;
	return 1;
}

static void draw_labels(const struct source_page *page, const struct ui *ui, struct area area)
{
	struct pen title = pane_title(area), status = pane_status(area);
	pane_label_partial(ui, &title);
	pane_label(&title, ROLE_TITLE, "%s", basename(page->text.path));
	pane_label(&title, ROLE_TEXT, "%s", image_name(page->counts.file->image));
	pane_label(&title, ROLE_TEXT, "counts of all threads");
	if (page->text.state == SOURCE_CANNOT_TELL)
		pane_label(&title, ROLE_WARNING, "not checked against the binary");

	const struct step *step = &ui->selection.step;
	pane_label(&status, ROLE_TEXT, "line %" PRIu32, source_page_line(page));
	pane_label(&status, ROLE_THREAD, "%s%s", page->marked ? "◆ " : "",
		   label_thread(ui->index, step->at.thread).text);
	pane_label(&status, ROLE_TIME, "%s", label_moment(ui->index, step_tsc(step)).text);
	pane_label(&status, ROLE_TEXT, "instruction %s", format_count(step->at.idx).text);
}

struct error *source_page_draw(struct source_page *page, struct ui *ui, struct area area)
{
	struct area side = pane_split_side(ui, &area), inside = pane_inside(area);
	if (side.cols)
		draw_side(page, (struct side){ side });
	draw_labels(page, ui, area);
	area_take_top(&inside, draw_doubts(page, ui, inside));

	struct layout layout = lay_out(page);
	draw_headings(&layout, pane_row(area_take_top(&inside, 1), 0, false));
	DEINIT(page_deinit) struct page lines = { 0 };
	TRY(page_init(&lines, &page->scroller, ui, inside.rows));
	array_each(entry, &lines.rows) {
		draw_line(page, ui, &layout, *(const uint32_t *)entry->row,
			  pane_row(inside, entry->line, entry->is_selected));
		if (entry->is_selected)
			pane_select(inside, entry->line);
	}
	return NULL;
}
