/* ui/grid.h: how the rows of a query look. */
#ifndef UI_GRID_H
#define UI_GRID_H

#include "analysis/results.h"
#include "ui/numbered.h"
#include "ui/pane.h"

/* Kept from one frame to the next. A zeroed one is ready for any results. */
struct grid {
	ARRAY(struct grid_column {
		int cols; /* it only grows, so that scrolling does not make the columns jump */
		bool has_text;
	}) columns;
	int hidden_cols; /* beyond the right edge, before any scrolling */
};

void grid_deinit(struct grid *grid);

/* Draw the headings on the first line of `area`, and under them the scroller's rows. */
MUST_CHECK struct error *grid_draw(struct grid *grid, struct ui *ui, const struct results *results,
				   struct scroller *scroller, struct area area);

/* How far to scroll sideways for a column to be in sight, on a screen that is `cols` wide. */
int grid_shift_for(const struct grid *grid, size_t column, int cols);

/* Add a value as it is shown, before escaping. */
void grid_format(struct text *text, const struct results *results, size_t column,
		 struct value value);

#endif
