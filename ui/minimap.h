/* ui/minimap.h: the whole of the selected thread, in a strip from top to bottom. */
#ifndef UI_MINIMAP_H
#define UI_MINIMAP_H

#include "analysis/activity.h"
#include "ui/ui.h"

enum { MINIMAP_COLS = 2 };

/* `activity` is a cache, which starts zeroed and is kept from one frame to the next. */
MUST_CHECK struct error *minimap_draw(struct activity *activity, struct ui *ui, struct area area);

/* The nearest instruction on another line of the minimap. The thread must have instructions. */
MUST_CHECK struct error *minimap_step(struct activity *activity, struct ui *ui,
				      enum direction direction, struct place *out);

#endif
