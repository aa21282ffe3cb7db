/* analysis/silhouette.h: one thread's calls over a stretch of an axis, as a grid of cells.
 *
 * It is made in short steps, so that whoever waits for it can stop at any time. A rough one decodes
 * nothing: it has the bars of long calls, and shade in each chunk's columns as deep as its deepest
 * call. A fine one has each call of the chunks that are wide enough to hold a bar. So it has every
 * bar, and its shade is never as much as a bar's width from the calls that it stands for.
 */
#ifndef ANALYSIS_SILHOUETTE_H
#define ANALYSIS_SILHOUETTE_H

#include "analysis/axis.h"
#include "analysis/call_walk.h"

enum { SILHOUETTE_DEPTHS = 96, LEAST_BAR_COLS = 3 };

struct silhouette_frame {
	struct axis axis;
	double begin, span;
	int cols; /* at least 1 */
	uint32_t thread;
	uint32_t first_depth;
};

bool silhouette_frames_equal(const struct silhouette_frame *a, const struct silhouette_frame *b);

struct bar {
	struct call call;
	int begin, end;			/* its columns */
	bool begins_before, ends_after; /* out of sight */
};

struct silhouette_cell {
	uint32_t bar;	/* its place in `bars` plus 1, or 0 */
	bool has_shade; /* calls that are too narrow for bars */
};

enum column_state {
	COLUMN_OUTSIDE, /* before the thread's first instruction or after its last */
	COLUMN_RUNNING,
	COLUMN_HAS_GAP, /* running, but with a gap somewhere in it */
	COLUMN_AWAY,	/* waiting, or in code that is not traced */
	COLUMN_HELD,	/* by the emulator */
	COLUMN_LOST,
};

struct silhouette {
	struct silhouette_frame frame;
	bool is_fine;
	enum { MAKING_EDGES, MAKING_STATES, MAKING_LONG_CALLS, MAKING_SHORT_CALLS, MADE } stage;

	uint64_t *edges; /* how many instructions begin before each column, and before the end */
	uint8_t *states; /* for each column */
	struct silhouette_cell *cells;
	ARRAY(struct bar) bars;
	uint32_t end_depth; /* of the cells that are not empty */

	/* How far the stage has got. */
	uint64_t cursor;
	uint64_t painted_until; /* the end of the latest chunk whose calls were all painted */
	uint64_t narrow_count;
};

struct silhouette *silhouette_create(const struct silhouette_frame *frame, bool is_fine);
void silhouette_destroy(struct silhouette *silhouette);

/* Until its stage is MADE. A step decodes one chunk at most, or its neighbours too for an edge. */
MUST_CHECK struct error *silhouette_step(struct silhouette *silhouette, struct index *index);

/* The functions below need a stage after MAKING_STATES. */

/* An empty one for a depth that the silhouette does not cover. */
struct silhouette_cell silhouette_cell(const struct silhouette *silhouette, uint32_t depth,
				       int col);

/* NULL if there is none there. */
const struct bar *silhouette_bar(const struct silhouette *silhouette, uint32_t depth, int col);

/* Where any call of the thread lies, in one column at least. False if it is out of sight. */
bool silhouette_place(const struct silhouette *silhouette, const struct call *call,
		      struct bar *out);

#endif
