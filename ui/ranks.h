/* ui/ranks.h: an outline of functions on the screen, with a cursor, an order and a filter. */
#ifndef UI_RANKS_H
#define UI_RANKS_H

#include "analysis/ranking.h"
#include "ui/pane.h"
#include "ui/scroller.h"

/* The state of a view that shows an outline begins with one, which the actions here work on. A
 * zeroed one shows nothing. */
struct ranks {
	struct outline *outline; /* borrowed */
	enum { RANKS_FLAT, RANKS_TREE, RANKS_NEIGHBOURS } shape;
	enum measure measure;
	bool is_reversed;
	bool by_time; /* the yardstick that `measure` was chosen under */
	struct search *filter;

	struct scroller scroller;
	uint32_t top_depth; /* the depth that is drawn with no indent */
};

void ranks_deinit(struct ranks *ranks);

/* Show an outline that is new or has changed. Then select a node of it. */
void ranks_show(struct ranks *ranks, struct outline *outline);

/* Unfold the way to a node and select it. For 0, or one that is not listed, it is the first row. */
MUST_CHECK struct error *ranks_select(struct ranks *ranks, struct ui *ui, uint32_t node);

/* The node of a row of the scroller; 0 for NULL. */
uint32_t ranks_node(const void *row);

/* What is written on the line above a row, or NULL. */
const char *ranks_heading(const void *row);

/* The selected row's number in the catalogue, or NO_FUNCTION if there is no row. */
uint32_t ranks_function(const struct ranks *ranks);

/* Whether the recording has times to show. */
bool ranks_have_time(const struct ui *ui);

/* Whether it has, and the explorer's yardstick is time. Sorting sets that yardstick. */
bool ranks_by_time(const struct ui *ui);

/* If the yardstick has changed, sort by the like column under the new one. */
MUST_CHECK struct error *ranks_heed_yardstick(struct ui *ui);

/* For `struct view`. */
struct error *ranks_move(struct ui *ui, enum motion motion, enum direction direction);
struct error *ranks_search(struct ui *ui, enum direction direction, bool *found);
struct error *ranks_filter(struct ui *ui, const char *text);

#endif
