/* ui/timeline.h: the stretch of the recording that views with a horizontal axis show.
 *
 * They share one, with its keys for zooming, panning and measuring. Positions are the axis's.
 */
#ifndef UI_TIMELINE_H
#define UI_TIMELINE_H

#include "analysis/overview.h"
#include "ui/mouse.h"

struct timeline {
	struct axis axis;
	double begin, span;
	double cursor; /* the selected moment */

	/* While measuring to the cursor, measured[1] follows it. */
	enum { MEASURING_NOTHING, MEASURING_TO_CURSOR, MEASURING_DONE } measuring;
	double measured[2];

	/* As last drawn: the columns of the axis, and the line of the overview. */
	struct area area;
	struct overview overview;

	int pressed_x;
	bool is_dragging;
};

/* It shows the whole recording. The arguments are axis_init's. */
void timeline_init(struct timeline *timeline, const struct index *index, bool wants_time,
		   uint64_t last_tsc);
void timeline_deinit(struct timeline *timeline);

/* The index has grown. Keep to the same stretch, unless that was all of it. */
void timeline_extend(struct timeline *timeline, const struct index *index, uint64_t last_tsc);

/* The position at the left of a column, and the column of a position: -1 or area.cols if it is out
 * of sight. */
double timeline_position(const struct timeline *timeline, double col);
int timeline_col(const struct timeline *timeline, double position);

bool timeline_shows(const struct timeline *timeline, double begin, double end);

void timeline_set_cursor(struct timeline *timeline, double position);
void timeline_centre(struct timeline *timeline, double position);

/* Show this stretch, with a margin. */
void timeline_fit(struct timeline *timeline, double begin, double end);

/* Go to the other axis, and show about the same instructions of the selected thread. */
MUST_CHECK struct error *timeline_switch_axis(struct ui *ui);

/* Zoom, measure, or pan to a place in the overview. False if it is the view's to deal with: the
 * plain wheel, or the release that ends a click. */
bool timeline_take_mouse(struct timeline *timeline, struct mouse mouse);

#endif
