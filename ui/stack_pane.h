/* ui/stack_pane.h: the calls that hold the selection, innermost first.
 *
 * It reads only the frames in sight, so depth costs nothing. Where each was called from takes a
 * chunk to decode, so those places are filled in as time allows, and remembered.
 */
#ifndef UI_STACK_PANE_H
#define UI_STACK_PANE_H

#include "ui/pane.h"

enum { STACK_SITES_KEPT = 256, MOST_FRAMES_SHOWN = 128 };

/* Where a call's caller stands while it runs. */
struct stack_site {
	struct call call; /* with no instructions, if this is unused */
	bool is_known;
	uint64_t idx;
	struct instruction insn;
};

/* A zeroed one is ready. */
struct stack_pane {
	bool has_focus;
	uint32_t cursor, top; /* frames, counted from the innermost */

	/* As last drawn. */
	struct area area;
	uint32_t frames_shown;
	int end_lines[MOST_FRAMES_SHOWN];

	struct stack_site sites[STACK_SITES_KEPT];
};

/* Draw `innermost` and its callers, in a section of exactly `lines` lines. */
MUST_CHECK struct error *stack_pane_draw(struct stack_pane *pane, struct ui *ui, struct side *side,
					 const struct call *innermost, int lines);

/* Put the cursor on the frame under the mouse, if there is one. */
bool stack_pane_point(struct stack_pane *pane, struct mouse mouse);

MUST_CHECK struct error *stack_pane_move(struct stack_pane *pane, struct ui *ui, enum motion motion,
					 enum direction direction);

/* Jump to where the frame under the cursor stands, and give up the focus. */
MUST_CHECK struct error *stack_pane_enter(struct stack_pane *pane, struct ui *ui);

#endif
