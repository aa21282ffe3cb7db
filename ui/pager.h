/* ui/pager.h: a view that is a few pages of text. These serve as its state and its functions. */
#ifndef UI_PAGER_H
#define UI_PAGER_H

#include "ui/ui.h"

struct pager {
	int top;	   /* the first line in sight */
	int lines, height; /* when it was last drawn */
};

struct error *pager_follow(struct ui *ui);
void pager_shed(struct ui *ui);
struct error *pager_resume(struct ui *ui);
struct error *pager_move(struct ui *ui, enum motion motion, enum direction direction);

/* `write` draws all of the text from the line `line` of `area`, which may be above it, and returns
 * the line after its last. */
void pager_draw(struct ui *ui, struct area area, const char *title,
		int (*write)(const struct ui *ui, struct area area, int line));

#endif
