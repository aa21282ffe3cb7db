/* ui/bars.h: the lines above and below every view. */
#ifndef UI_BARS_H
#define UI_BARS_H

#include "ui/ui.h"

/* The tabs, and what must be known about the recording on every screen. */
void bars_draw_title(struct ui *ui, struct area line);

/* Open the view whose tab is in column `x`, if one is. */
MUST_CHECK struct error *bars_click_title(struct ui *ui, int x);

/* On the first and last lines of a view. */
void bars_draw_rules(struct area view);

/* The prompt, or else the message, or else the hints. It may cover more than the last line. */
void bars_draw_bottom(struct ui *ui, struct area screen);

/* `total` is 0 if it is not known. */
void bars_draw_progress(struct ui *ui, struct area screen, uint64_t done, uint64_t total);

#endif
