/* ui/scroller.h: a window on a list too long to hold or to count.
 *
 * It keeps only the selected row and the line that it is on. Every other row is found by stepping
 * from there, so nothing costs more than a screenful and a resize needs no care.
 */
#ifndef UI_SCROLLER_H
#define UI_SCROLLER_H

#include "ui/view.h"

/* Rows are plain values. */
struct list {
	size_t row_size;

	/* Turn `row` into its neighbour. At an end, *moved is false and `row` is left alone. */
	struct error *(*step)(struct ui *ui, void *row, enum direction direction, bool *moved);

	/* Turn `row` into the last one that way. */
	struct error *(*end)(struct ui *ui, void *row, enum direction direction);

	int (*compare)(const void *a, const void *b);

	/* The lines that a row takes, of which the last is the row proper. NULL for one each. */
	int (*lines)(const void *row);

	bool grows; /* at its end, as more is indexed */
};

/* A zeroed one is empty. */
struct scroller {
	const struct list *list;
	void *selected; /* NULL if the list is empty */
	int line;	/* that the selected row ends on */
	int height;	/* when it was last laid out */
	bool keeps_line;
};

void scroller_deinit(struct scroller *scroller);

/* Empty it, and put the next row to be selected on the same line. */
void scroller_shed(struct scroller *scroller);

/* Select a copy of `row`, or nothing for NULL. It scrolls only if the row is out of sight. */
MUST_CHECK struct error *scroller_select(struct scroller *scroller, struct ui *ui,
					 const struct list *list, const void *row);

MUST_CHECK struct error *scroller_move(struct scroller *scroller, struct ui *ui, enum motion motion,
				       enum direction direction);

/* Select the nearest row that way which is `wanted`. It shows progress, and can be cancelled. */
MUST_CHECK struct error *scroller_find(struct scroller *scroller, struct ui *ui,
				       enum direction direction,
				       bool (*wanted)(struct ui *ui, const void *row), bool *found);

/* The rows in sight, from the top. A zeroed one is empty. */
struct page {
	ARRAY(struct page_row {
		void *row;
		int line; /* its last */
		bool is_selected;
	}) rows;
};

MUST_CHECK struct error *page_init(struct page *page, struct scroller *scroller, struct ui *ui,
				   int height);
void page_deinit(struct page *page);

#endif
