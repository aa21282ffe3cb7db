/* ui/selection.h: the thread and moment that all views share, and the places the user keeps. */
#ifndef UI_SELECTION_H
#define UI_SELECTION_H

#include "storage/calls.h"
#include "ui/view.h"

enum { MARK_COUNT = 52, MOST_JUMPS = 100 };

struct mark {
	bool is_set;
	struct place at;
	uint64_t tsc;
};

struct visit {
	struct place at;
	enum view_id view;
	uint32_t depth;
};

/* A zeroed one needs only selection_seek. */
struct selection {
	struct step step; /* in an empty thread, only step.at.thread is set */
	bool has_step;
	uint32_t depth; /* of the selected call; ANY_DEPTH for the innermost */

	/* Where the user last chose to be. A change of thread keeps it, and starts from it again,
	 * so that many changes do not drift in time. */
	struct mark anchor;

	struct mark marks[MARK_COUNT]; /* a to z, then A to Z */

	/* Going back leads to visits[next_visit - 1]. */
	struct visit visits[MOST_JUMPS + 1];
	size_t visit_count, next_visit;
};

/* Both move the anchor too, and select the innermost call. Views use them for their own motions,
 * which are not jumps. */
void selection_set(struct selection *selection, const struct step *step);
MUST_CHECK struct error *selection_seek(struct selection *selection, struct index *index,
					struct place at);

/* Make the selection a place to come back to. */
void selection_remember(struct selection *selection, enum view_id view);

/* Trade `visit`, the present one, for its neighbour in the history. False if there is none. */
bool selection_travel(struct selection *selection, enum direction direction, struct visit *visit);

/* NULL unless `name` is one letter. */
struct mark *selection_mark(struct selection *selection, const char *name);

char selection_mark_name(const struct selection *selection, const struct mark *mark);

#endif
