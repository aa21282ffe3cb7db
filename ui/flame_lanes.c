/* ui/flame_lanes.c: which lanes are in sight, how tall each is, and what it has to show. */
#include "ui/flame.h"

enum {
	MOST_LANES_OPEN = 6, /* with more, only the selected one opens by itself */
	LEAST_DEPTH_ROWS = 2,
	DEPTH_STRIDE = SILHOUETTE_DEPTHS / 3,
	MOST_DEPTH_ROWS = SILHOUETTE_DEPTHS - DEPTH_STRIDE,
};

void flame_lanes_init(struct flame *flame, const struct index *index)
{
	for (uint32_t thread = 0; thread < index_thread_count(index); thread++)
		if (index_thread(index, thread)->insn_count)
			array_add(&flame->lanes, { thread });
}

static void drop_silhouettes(struct lane *lane)
{
	silhouette_destroy(TAKE(lane->rough));
	silhouette_destroy(TAKE(lane->fine));
}

void flame_lanes_deinit(struct flame *flame)
{
	array_each(lane, &flame->lanes)
		drop_silhouettes(lane);
	array_deinit(&flame->lanes);
}

struct lane *flame_lane_of(const struct flame *flame, uint32_t thread)
{
	size_t at = BISECT(i, flame->lanes.count, flame->lanes.at[i].thread >= thread);
	bool found = at < flame->lanes.count && flame->lanes.at[at].thread == thread;
	return found ? &flame->lanes.at[at] : NULL;
}

bool lane_is_open(const struct flame *flame, const struct lane *lane)
{
	if (lane->folding == LANE_AS_NEEDED)
		return lane == flame->lane || flame->lanes.count <= MOST_LANES_OPEN;
	return lane->folding == LANE_OPEN;
}

const struct silhouette *lane_silhouette(const struct lane *lane)
{
	if (lane->fine && lane->fine->stage >= (lane->depth_rows ? MADE : MAKING_LONG_CALLS))
		return lane->fine;
	return lane->rough && lane->rough->stage > MAKING_STATES ? lane->rough : NULL;
}

static int wanted_rows(const struct flame *flame, const struct lane *lane)
{
	return lane_is_open(flame, lane) ? CLAMP(lane->end_depth, 1, MOST_DEPTH_ROWS) : 0;
}

/* The selected lane is sure of about half of the lines, and more if the others are folded. */
static int least_rows(const struct flame *flame, const struct lane *lane)
{
	int wanted = wanted_rows(flame, lane),
	    tenths = flame->lanes.count > MOST_LANES_OPEN ? 7 : 4;
	int least = lane == flame->lane ? MAX(flame->plot.rows * tenths / 10, 1) : LEAST_DEPTH_ROWS;
	return MIN(wanted, least);
}

static void scroll_to_selected(struct flame *flame)
{
	size_t last = flame->lane ? (size_t)(flame->lane - flame->lanes.at) : flame->first_shown;
	flame->first_shown = MIN(flame->first_shown, last);
	last = MIN(last + 1, flame->lanes.count - 1);

	size_t first = last + 1;
	for (int lines = 0; first > flame->first_shown; first--) {
		const struct lane *lane = &flame->lanes.at[first - 1];
		lines += 1 + least_rows(flame, lane);
		if (lines > flame->plot.rows && (!flame->lane || lane < flame->lane))
			break;
	}
	flame->first_shown = MIN(first, last);
}

/* Returns the lines that are left over. */
static int choose_lanes(struct flame *flame)
{
	int spare = flame->plot.rows;
	size_t at = flame->first_shown;
	for (; at < flame->lanes.count && spare > 0; at++) {
		struct lane *lane = &flame->lanes.at[at];
		lane->depth_rows = MIN(least_rows(flame, lane), spare - 1);
		spare -= 1 + lane->depth_rows;
	}
	flame->end_shown = at;
	return spare;
}

#define each_lane_shown(lane, flame)                                       \
	for (struct lane *lane = (flame)->lanes.at + (flame)->first_shown; \
	     lane < (flame)->lanes.at + (flame)->end_shown; lane++)

/* In turns, in which the selected lane takes more. What is left then parts the lanes. */
static void share_out(struct flame *flame, int spare)
{
	for (int before = -1; spare != before;) {
		before = spare;
		each_lane_shown(lane, flame)
		{
			int taken = MIN(wanted_rows(flame, lane) - lane->depth_rows,
					MIN(lane == flame->lane ? 3 : 1, spare));
			lane->depth_rows += taken;
			spare -= taken;
		}
	}
	int line = 0;
	each_lane_shown(lane, flame)
	{
		lane->line = line;
		line += 1 + lane->depth_rows + (lane->depth_rows && spare-- > 0);
	}
}

/* The depth of the innermost call that holds all that the lane has in sight. */
static uint32_t common_depth(const struct silhouette *silhouette)
{
	int first = 0, last = silhouette->frame.cols - 1;
	while (first < last && silhouette->states[first] == COLUMN_OUTSIDE)
		first++;
	while (first < last && silhouette->states[last] == COLUMN_OUTSIDE)
		last--;

	uint32_t depth = 0;
	for (const struct bar *bar;
	     (bar = silhouette_bar(silhouette, depth + 1, (first + last) / 2)); depth++)
		if (bar->begin > first + 1 || bar->end < last)
			break;
	return depth;
}

/* A lane that is not selected passes over the calls that span it, but only within the first
 * silhouette's depths: to look further could take a silhouette for every few frames. */
static void scroll_depths(const struct flame *flame, struct lane *lane)
{
	const struct silhouette *silhouette = lane_silhouette(lane);
	int64_t rows = MAX(lane->depth_rows, 1), top = lane->top_depth;
	if (lane == flame->lane) {
		int64_t depth = flame->call.depth;
		top = CLAMP(top, depth - (rows - 1) / 2, depth - (rows > 2));
	} else if (silhouette && !silhouette->frame.first_depth) {
		top = MIN(common_depth(silhouette), silhouette->end_depth - rows);
	} else {
		top = MIN(top, SILHOUETTE_DEPTHS - rows);
	}
	lane->top_depth = CLAMP(top, 0, lane->end_depth - rows);
}

static void arrange(struct flame *flame)
{
	size_t first = flame->first_shown, end = flame->end_shown;
	scroll_to_selected(flame);
	share_out(flame, choose_lanes(flame));
	for (size_t i = first; i < end; i++)
		if (i < flame->first_shown || i >= flame->end_shown)
			drop_silhouettes(&flame->lanes.at[i]);
	each_lane_shown(lane, flame) scroll_depths(flame, lane);
}

/* Begin again if the lane's silhouettes are of something else. Returns whether it did. */
static bool aim(const struct ui *ui, struct lane *lane)
{
	const struct timeline *timeline = &ui->timeline;
	bool is_deep = lane->top_depth + MAX(lane->depth_rows, 1) > SILHOUETTE_DEPTHS;
	const struct silhouette_frame frame = {
		.axis = timeline->axis,
		.begin = timeline->begin,
		.span = timeline->span,
		.cols = timeline->area.cols,
		.thread = lane->thread,
		.first_depth = is_deep ? lane->top_depth / DEPTH_STRIDE * DEPTH_STRIDE : 0,
	};
	if (lane->rough && silhouette_frames_equal(&lane->rough->frame, &frame))
		return false;
	drop_silhouettes(lane);
	if (!axis_has_thread(&frame.axis, index_thread(ui->index, lane->thread)))
		return false;
	lane->rough = silhouette_create(&frame, false);
	lane->fine = silhouette_create(&frame, true);
	return true;
}

/* A folded lane needs no more than its states. */
static struct error *work_on(struct ui *ui, struct lane *lane, struct silhouette *silhouette)
{
	while (silhouette &&
	       silhouette->stage <= (lane->depth_rows ? MAKING_SHORT_CALLS : MAKING_STATES) &&
	       ui_has_time(ui))
		TRY(silhouette_step(silhouette, ui->index));
	if (silhouette)
		lane->end_depth = MAX(lane->end_depth, silhouette->end_depth);
	return NULL;
}

/* Every lane is roughed out before any is refined, and the selected one comes first. */
static struct error *work_on_lanes(struct flame *flame, struct ui *ui)
{
	for (int round = 0; round < 4; round++)
		each_lane_shown(lane, flame) if ((lane == flame->lane) == (round % 2 == 0))
			TRY(work_on(ui, lane, round < 2 ? lane->rough : lane->fine));
	return NULL;
}

struct error *flame_lay_out(struct flame *flame, struct ui *ui)
{
	if (!flame->lanes.at)
		return NULL;
	if (flame->lane)
		flame->lane->end_depth = MAX(flame->lane->end_depth, flame->call.depth + 1);
	arrange(flame);
	each_lane_shown(lane, flame) aim(ui, lane);
	TRY(work_on_lanes(flame, ui));

	/* What was found may change the lanes' heights, and so what they need. */
	arrange(flame);
	each_lane_shown(lane, flame) ui->is_rough |= aim(ui, lane);
	return NULL;
}
