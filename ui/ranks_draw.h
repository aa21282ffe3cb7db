/* ui/ranks_draw.h: how an outline of functions looks. */
#ifndef UI_RANKS_DRAW_H
#define UI_RANKS_DRAW_H

#include "ui/ranks.h"

/* The whole of a view. `thread` is the one that the outline covers, or ALL_THREADS. */
MUST_CHECK struct error *ranks_draw(struct ranks *ranks, struct ui *ui, struct area area,
				    const char *title, uint32_t thread);

#endif
