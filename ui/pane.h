/* ui/pane.h: the parts that views are drawn from. */
#ifndef UI_PANE_H
#define UI_PANE_H

#include "ui/ui.h"

enum { SIDE_COLS = 34 };

/* `area`, here and below, has a rule for its first and last line. This is what lies between. */
struct area pane_inside(struct area area);

/* Cut `cols` columns off the right, and draw a divider before them. */
struct area pane_split(struct area *area, int cols);

/* The same for the side pane. It has no columns if the screen is narrow or the user hid it. */
struct area pane_split_side(const struct ui *ui, struct area *area);

/* Pens for pane_label, on the upper and the lower rule. */
struct pen pane_title(struct area area);
struct pen pane_status(struct area area);

/* Add a part to a title or a status. An empty one is left out. */
PRINTF(3, 4) void pane_label(struct pen *pen, enum role role, const char *format, ...);

/* Add a part that says so, if the pane's totals are those of a partial index. */
void pane_label_partial(const struct ui *ui, struct pen *pen);

/* Say why there is nothing to show. Returns the lines that it takes, margins and all. */
PRINTF(3, 4) int pane_explain(struct area inside, enum role role, const char *format, ...);

/* Begin a row with the column that points at the selection. */
struct pen pane_row(struct area inside, int line, bool is_selected);

/* A pen for the rest of the row, scrolled sideways as far as the user has asked. */
struct pen pane_shifted(const struct ui *ui, struct pen *pen);

/* Finish the selected row. */
void pane_select(struct area inside, int line);

/* Columns of `cols` cells, and a space after them. */
void pane_column(struct pen *pen, int cols, enum role role, const char *string);
void pane_number(struct pen *pen, int cols, enum role role, const char *string);

/* A bar that fills `share` of `cols` columns, and a glyph that fills as much of one's height. */
void pane_gauge(struct pen *pen, int cols, double share);
const char *pane_level(double share);

/* Highlight what the search matches in `string`, which was written from column `x`, with
 * `padding` more columns after its first `padded_at` bytes. */
void pane_highlight(const struct ui *ui, const struct pen *pen, int x, const char *string,
		    size_t padded_at, int padding);

/* Write, with what the search matches highlighted. */
void pane_put_searched(const struct ui *ui, struct pen *pen, enum role role, const char *string);

/* A side pane, filled from the top. What does not fit is dropped. */
struct side {
	struct area area;
	int line;      /* the next to write on; 0 is the upper rule */
	bool is_tight; /* with no blank line between sections */
};

void side_heading(struct side *side, const char *title);
struct pen side_line(struct side *side);
struct area side_take(struct side *side, int lines);
void side_paragraph(struct side *side, enum role role, const char *string);

/* A name on the left and its value on the right, or on a line of its own if it is long. */
PRINTF(3, 4) void side_fact(struct side *side, const char *name, const char *format, ...);

#endif
