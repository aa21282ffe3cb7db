/* ui/ranks_side.h: the side pane of an outline: the selected function, and the objects. */
#ifndef UI_RANKS_SIDE_H
#define UI_RANKS_SIDE_H

#include "ui/ranks.h"

void ranks_side_draw(const struct ranks *ranks, const struct ui *ui, struct side side);

#endif
