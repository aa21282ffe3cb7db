/* ui/view.h: what the explorer asks of a view.
 *
 * Views share the selection in `struct ui`, and keep only their own scrolling. Drawing costs one
 * screenful, whatever the size of the recording. Keys that belong to one view are actions in its
 * file; the functions here serve the keys that all views share.
 */
#ifndef UI_VIEW_H
#define UI_VIEW_H

#include "storage/steps.h"
#include "ui/canvas.h"
#include "ui/editor.h"
#include "ui/mouse.h"

struct ui;

enum view_id {
#define VIEW(constant, name, tab) VIEW_##constant,
#include "ui/views.def"
#undef VIEW
	VIEW_COUNT
};

enum motion {
	MOTION_ROW,
	MOTION_HALF_PAGE,
	MOTION_PAGE,
	MOTION_END,
	MOTION_CENTRE,
	MOTION_CLICK, /* to the row that is ui->clicked_lines from the selected one */
};

/* Functions after `move` may be NULL. */
struct view {
	size_t state_size;	     /* of its state, which starts zeroed: see ui_state */
	void (*deinit)(void *state); /* may be NULL */

	/* The view was opened, or the selection jumped: go to it, or as near as can be. */
	struct error *(*follow)(struct ui *ui);

	/* The first and last lines of `area` are rules, for the view to write its title and its
	 * status on. */
	struct error *(*draw)(struct ui *ui, struct area area);

	struct error *(*move)(struct ui *ui, enum motion motion, enum direction direction);

	/* Whether it has a row for `step`. If not, a jump there opens the instructions. */
	bool (*shows)(struct ui *ui, const struct step *step);

	/* Select the row under the cursor, where `follow` could only come near the selection. */
	void (*settle)(struct ui *ui);

	/* Go to the next row that matches ui->search. */
	struct error *(*search)(struct ui *ui, enum direction direction, bool *found);

	/* The next error in the view's own order; without this, threads are taken in turn. */
	struct error *(*find_gap)(struct ui *ui, enum direction direction, struct note *out,
				  bool *found);

	/* An empty `text` ends the filtering. `filter_words` offers completions for it. */
	struct error *(*filter)(struct ui *ui, const char *text);
	void (*filter_words)(struct ui *ui, struct words *words);

	struct error *(*next_pane)(struct ui *ui);

	/* Without this, or by calling mouse_move_rows, clicks and the wheel go to `move`. */
	struct error *(*mouse)(struct ui *ui, struct mouse mouse);

	/* Open the line under the cursor, with ui/edit.h. Without this, it is the line of the
	 * selected instruction. */
	struct error *(*edit)(struct ui *ui);

	/* Without this, it is the selected position that is copied. */
	struct error *(*copy)(struct ui *ui);

	/* A partial index is about to be replaced: drop what was read from it, and keep what the
	 * user chose. The view may be out of sight. Without this, its state starts again. */
	void (*shed)(struct ui *ui);

	/* It has been, and this view is on the screen. Without this, it follows. */
	struct error *(*resume)(struct ui *ui);
};

const struct view *view_of(enum view_id id);

#define VIEW(constant, name, tab) extern const struct view view_##name;
#include "ui/views.def"
#undef VIEW

#endif
