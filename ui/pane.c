#include "ui/pane.h"

enum { LEAST_COLS_FOR_SIDE = 100, MOST_EXPLANATION_COLS = 72 };

/* Declare `string`, formatted from the arguments after `format`. */
#define FORMAT_INTO(string, format)                            \
	va_list args;                                          \
	va_start(args, format);                                \
	CLEANUP(free) char *string = xvasprintf(format, args); \
	va_end(args)

struct area pane_inside(struct area area)
{
	area_take_top(&area, 1);
	area_take_bottom(&area, 1);
	return area;
}

struct area pane_split(struct area *area, int cols)
{
	struct area piece = area_take_right(area, cols), divider = area_take_right(area, 1);
	for (int line = 0; line < divider.rows; line++) {
		struct pen pen = pen_at(divider, line);
		pen_put(&pen, ROLE_BORDER, !line ? "┬" : line == divider.rows - 1 ? "┴" : "│");
	}
	return piece;
}

struct area pane_split_side(const struct ui *ui, struct area *area)
{
	if (ui->is_maximised || area->cols < LEAST_COLS_FOR_SIDE)
		return area_take_right(area, 0);
	return pane_split(area, SIDE_COLS);
}

static struct pen pen_on_rule(struct area area, int line)
{
	struct pen pen = pen_at(area, line);
	pen.left = ++pen.x;
	pen.right--;
	return pen;
}

struct pen pane_title(struct area area)
{
	return pen_on_rule(area, 0);
}

struct pen pane_status(struct area area)
{
	return pen_on_rule(area, area.rows - 1);
}

void pane_label(struct pen *pen, enum role role, const char *format, ...)
{
	FORMAT_INTO(part, format);
	if (!*part || pen_room(pen) < 5)
		return;
	pen_put(pen, ROLE_BORDER, pen->x == pen->left ? " " : "· ");
	pen->right--;
	pen_put(pen, role, part);
	pen->x = MIN(pen->x, pen->right);
	pen->right++;
	pen_put(pen, ROLE_BORDER, " ");
}

void pane_label_partial(const struct ui *ui, struct pen *pen)
{
	if (index_is_partial(ui->index))
		pane_label(pen, ROLE_WARNING, "partial");
}

int pane_explain(struct area inside, enum role role, const char *format, ...)
{
	FORMAT_INTO(explanation, format);
	area_take_top(&inside, 1);
	inside = area_take_right(&inside, inside.cols - 2);
	inside.cols = MIN(inside.cols - 1, MOST_EXPLANATION_COLS);
	return area_put_wrapped(inside, 0, role, explanation) + 2;
}

struct pen pane_row(struct area inside, int line, bool is_selected)
{
	struct pen pen = pen_at(inside, line);
	pen_put(&pen, ROLE_TEXT, is_selected ? "▶" : " ");
	pen.right--;
	return pen;
}

struct pen pane_shifted(const struct ui *ui, struct pen *pen)
{
	struct pen rest = pen_take(pen, pen_room(pen));
	rest.x -= ui->shift;
	return rest;
}

void pane_select(struct area inside, int line)
{
	struct pen pen = pen_at(inside, line);
	pen_emphasise(&pen, pen.left, pen.right, EMPHASIS_SELECTED);

	/* In reverse, a gauge would show the part that it lacks. */
	for (int x = pen.left; x < pen.right; x++)
		if (canvas_cell(pen.canvas, x, pen.y)->role == ROLE_SHARE)
			canvas_cell(pen.canvas, x, pen.y)->emphasis = 0;
}

void pane_column(struct pen *pen, int cols, enum role role, const char *string)
{
	struct pen column = pen_take(pen, cols);
	pen_put(&column, role, string);
	pen->x += cols ? 2 : 0;
}

void pane_number(struct pen *pen, int cols, enum role role, const char *string)
{
	struct pen column = pen_take(pen, cols);
	pen_put_right(&column, role, string);
	pen->x += cols ? 2 : 0;
}

void pane_gauge(struct pen *pen, int cols, double share)
{
	static const char *const eighths[] = { " ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█" };
	int filled = ((int)(share * cols * 16) + 1) / 2; /* to the nearest eighth */
	for (int i = 0; i < cols; i++)
		pen_put(pen, ROLE_SHARE, eighths[CLAMP(filled - 8 * i, 0, 8)]);
}

const char *pane_level(double share)
{
	static const char *const levels[] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
	return levels[(int)CLAMP(share * 8, 0, 7)];
}

void pane_highlight(const struct ui *ui, const struct pen *pen, int x, const char *string,
		    size_t padded_at, int padding)
{
	if (!ui->shows_matches)
		return;
	size_t length = strlen(search_pattern(ui->search));
	for (const char *match = string; (match = search_text(ui->search, match));
	     match += length) {
		size_t begin = match - string, end = begin + length;
		int left = x + canvas_measure(pen->canvas, string, begin);
		if (left >= pen->right)
			return;
		int right = left + canvas_measure(pen->canvas, match, length);
		pen_emphasise(pen, left + (begin >= padded_at ? padding : 0),
			      right + (end > padded_at ? padding : 0), EMPHASIS_MATCH);
	}
}

void pane_put_searched(const struct ui *ui, struct pen *pen, enum role role, const char *string)
{
	int x = pen->x;
	pen_put(pen, role, string);
	pane_highlight(ui, pen, x, string, 0, 0);
}

/* The lines that are left, less a margin at each side. */
static struct area side_rest(const struct side *side)
{
	struct area rest = pane_inside(side->area);
	area_take_top(&rest, side->line - 1);
	area_take_right(&rest, 1);
	return area_take_right(&rest, rest.cols - 1);
}

void side_heading(struct side *side, const char *title)
{
	side->line += side->line > 0 && !side->is_tight;
	struct area line = side->area;
	area_take_bottom(&line, 1);
	area_take_top(&line, side->line);
	if (side->line++ && line.cols) {
		struct pen rule = pen_at(line, 0);
		rule.left = --rule.x;
		rule.right = line.rows ? rule.right : rule.left;
		pen_put(&rule, ROLE_BORDER, "├");
		pen_fill(&rule, ROLE_BORDER, "─");
	}
	struct pen pen = pane_title(line);
	pane_label(&pen, ROLE_TITLE, "%s", title);
}

struct area side_take(struct side *side, int lines)
{
	struct area rest = side_rest(side);
	side->line += MAX(lines, 0);
	return area_take_top(&rest, lines);
}

struct pen side_line(struct side *side)
{
	return pen_at(side_take(side, 1), 0);
}

void side_paragraph(struct side *side, enum role role, const char *string)
{
	side->line += area_put_wrapped(side_rest(side), 0, role, string);
}

void side_fact(struct side *side, const char *name, const char *format, ...)
{
	FORMAT_INTO(value, format);
	struct pen pen = side_line(side);
	pen_printf(&pen, ROLE_MUTED, "%s ", name);
	if (pen_measure(&pen, value) <= pen_room(&pen))
		pen_put_right(&pen, ROLE_TEXT, value);
	else
		side_paragraph(side, ROLE_TEXT, value);
}
