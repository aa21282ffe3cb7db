/* ui/ruler.h: the overview, the scale and the status of a view with a timeline. */
#ifndef UI_RULER_H
#define UI_RULER_H

#include "ui/label.h"
#include "ui/pane.h"

enum { RULER_LINES = 3 };

/* Draw on the first lines of `area`, with headings in its first `label_cols` columns and a divider
 * after them. The rest become the timeline's columns. */
MUST_CHECK struct error *ruler_draw(struct ui *ui, struct area area, int label_cols);

/* Add what is in sight, and the scale, to a status. */
void ruler_status(const struct ui *ui, struct pen *status);

#endif
