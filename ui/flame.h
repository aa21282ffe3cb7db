/* ui/flame.h: what the files of the flame view share. */
#ifndef UI_FLAME_H
#define UI_FLAME_H

#include "analysis/silhouette.h"
#include "ui/call_facts.h"

enum { DETAIL_LINES = 4 };

/* A line for the thread's state, and then unless it is folded a line for each depth. */
struct lane {
	uint32_t thread;
	enum { LANE_AS_NEEDED, LANE_OPEN, LANE_FOLDED } folding;
	uint32_t top_depth;
	uint32_t end_depth; /* it only grows, so that panning does not make the lanes jump */

	/* Only while it is in sight. */
	int line, depth_rows;
	struct silhouette *rough, *fine;
};

/* What is known of the selected call. It is read once, since that may decode several chunks. */
struct flame_detail {
	bool is_read;
	struct label source, site;
	uint64_t stamp_ticks; /* from the selected moment's stamp to the next */
};

struct flame {
	ARRAY(struct lane) lanes; /* of the threads that have instructions, in order */
	size_t first_shown, end_shown;
	struct area labels, plot; /* of the lanes, as last drawn */

	struct lane *lane; /* the selected thread's, or NULL */
	struct call call;
	struct flame_detail detail;
};

/* ui/flame_lanes.c */

void flame_lanes_init(struct flame *flame, const struct index *index);
void flame_lanes_deinit(struct flame *flame);

/* NULL if the thread has none. */
struct lane *flame_lane_of(const struct flame *flame, uint32_t thread);
bool lane_is_open(const struct flame *flame, const struct lane *lane);

/* The best that it has for drawing, or NULL. */
const struct silhouette *lane_silhouette(const struct lane *lane);

/* Share out the lines of flame->plot, and work on the silhouettes while there is time. */
MUST_CHECK struct error *flame_lay_out(struct flame *flame, struct ui *ui);

/* ui/flame_bars.c */
void flame_draw_lane(const struct flame *flame, const struct ui *ui, const struct lane *lane);

/* ui/flame_detail.c: `area` begins with a rule, and has DETAIL_LINES lines or just that one. */
MUST_CHECK struct error *flame_draw_detail(struct flame *flame, struct ui *ui, struct area area);
void flame_draw_status(const struct flame *flame, const struct ui *ui, struct pen status);

#endif
