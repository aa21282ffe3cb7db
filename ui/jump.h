/* ui/jump.h: moves of the selection that the user can go back from. */
#ifndef UI_JUMP_H
#define UI_JUMP_H

#include "ui/ui.h"

/* Select `at`, as step_seek finds it, and show it. */
MUST_CHECK struct error *jump_to(struct ui *ui, struct place at);

/* Select what `thread` was doing at the anchor's moment, and say so if it was not running. */
MUST_CHECK struct error *jump_to_thread(struct ui *ui, uint32_t thread);

#endif
