/* ui/view_flame.c: the calls of every thread along a timeline, and moving among them. */
#include "ui/call_keys.h"
#include "ui/flame.h"
#include "ui/growth.h"
#include "ui/jump.h"
#include "ui/ruler.h"

enum {
	WIDE_CALLS_IN_SIGHT = 30,
	MOST_INSNS_PLACED = 100000, /* so that its ends are in the chunks at hand */
	LABEL_COLS = 19,
	NARROW_LABEL_COLS = 16,
	LEAST_WIDE_COLS = 100,
	LEAST_ROWS_FOR_DETAIL = 14
};

static void deinit(void *state)
{
	flame_lanes_deinit(state);
}

static struct error *extent_of(struct ui *ui, const struct call *call, double *begin, double *end)
{
	const struct axis *axis = &ui->timeline.axis;
	TRY(axis_position(axis, ui->index, call->thread, call->first_idx, begin));
	/* What follows a call that is cut is a gap, and no part of it. */
	bool is_cut = call->flags & CALL_CUT_END && axis->unit != AXIS_INSNS;
	return axis_position(axis, ui->index, call->thread, call->end_idx - is_cut, end);
}

/* After a change of thread, the cursor stays at the moment that the user chose, if the thread
 * was there by then. */
static struct error *place_cursor(struct ui *ui)
{
	struct timeline *timeline = &ui->timeline;
	const struct selection *selection = &ui->selection;
	uint32_t thread = selection->step.at.thread;
	bool keeps_moment =
		selection->anchor.at.thread != thread || !step_is_insn(&selection->step);
	uint64_t tsc = selection->anchor.tsc;
	const struct thread_summary *summary = index_thread(ui->index, thread);
	double position;
	if (keeps_moment && timeline->axis.unit != AXIS_INSNS && tsc >= summary->first_tsc &&
	    tsc <= summary->last_tsc)
		position = axis_position_of_tsc(&timeline->axis, tsc);
	else
		TRY(axis_position(&timeline->axis, ui->index, thread, selected_idx(ui), &position));
	timeline_set_cursor(timeline, position);
	return NULL;
}

/* A call that the user chose needs only to be in sight; a moment needs its cursor to be. */
static struct error *reveal(struct ui *ui, const struct call *call)
{
	struct timeline *timeline = &ui->timeline;
	double begin = timeline->cursor, end = begin;
	if (ui->selection.depth != ANY_DEPTH && !timeline_shows(timeline, begin, end))
		TRY(extent_of(ui, call, &begin, &end));
	if (!timeline_shows(timeline, begin, end))
		timeline_centre(timeline, timeline->cursor);
	return NULL;
}

/* Its stamps tell, unless the view is so close that they are far apart. */
static struct error *is_wide(struct ui *ui, const struct call *call, bool *out)
{
	const struct timeline *timeline = &ui->timeline;
	double begin = 0, end = call_ticks(call) * timeline->axis.per_tick;
	if (end * WIDE_CALLS_IN_SIGHT < timeline->span && call_insns(call) < MOST_INSNS_PLACED)
		TRY(extent_of(ui, call, &begin, &end));
	if (timeline->axis.unit == AXIS_INSNS)
		end = begin + call_insns(call);
	*out = (end - begin) * WIDE_CALLS_IN_SIGHT >= timeline->span;
	return NULL;
}

/* The innermost call at a moment is seldom to be seen, so the innermost that is stands for it. */
static struct error *rise_to_wide_call(struct ui *ui, struct call *call)
{
	const struct call innermost = *call;
	uint32_t low = 0;
	for (uint32_t high = innermost.depth + 1; high - low > 1;) {
		uint32_t middle = low + (high - low) / 2;
		bool found;
		TRY(call_at_depth(ui->index, innermost.thread, innermost.first_idx, middle, call,
				  &found));
		if (found)
			TRY(is_wide(ui, call, &found));
		*(found ? &low : &high) = middle;
	}
	ui->selection.depth = low;
	return selected_call(ui, call, &(bool){ false });
}

static struct error *follow(struct ui *ui)
{
	struct flame *flame = ui_state(ui);
	uint32_t thread = ui->selection.step.at.thread;
	if (!flame->lanes.count)
		flame_lanes_init(flame, ui->index);
	flame->lane = NULL;
	flame->detail = (struct flame_detail){ 0 };

	bool found;
	TRY(selected_call(ui, &flame->call, &found));
	if (!found)
		return NULL;
	if (!axis_has_thread(&ui->timeline.axis, index_thread(ui->index, thread)))
		TRY(timeline_switch_axis(ui));
	flame->lane = flame_lane_of(flame, thread);
	TRY(place_cursor(ui));
	TRY(reveal(ui, &flame->call));
	return ui->selection.depth == ANY_DEPTH ? rise_to_wide_call(ui, &flame->call) : NULL;
}

static struct error *choose(struct ui *ui, const struct call *call, uint64_t idx)
{
	TRY(select_call(ui, call, idx));
	return follow(ui);
}

/* The instruction at the middle of a column, which must lie in the thread. */
static uint64_t idx_in_col(const struct silhouette *silhouette, int col)
{
	uint64_t begin = silhouette->edges[col], end = silhouette->edges[col + 1];
	return begin < end ? begin + (end - begin) / 2 : MAX(begin, 1) - 1;
}

/* Of the bars at a depth that lie within `outer`, the nearest to a column. */
static const struct bar *nearest_bar(const struct silhouette *silhouette, const struct call *outer,
				     uint32_t depth, int *col)
{
	for (int distance = 0; distance <= silhouette->frame.cols; distance++) {
		for (int side = FORWARD; side >= BACKWARD; side -= 2) {
			const struct bar *bar =
				silhouette_bar(silhouette, depth, *col + side * distance);
			if (bar && call_holds(outer, bar->call.first_idx)) {
				*col += side * distance;
				return bar;
			}
		}
	}
	return NULL;
}

/* The child under the cursor, or else the nearest that has a bar, or else the nearest of all. */
static struct error *descend(struct ui *ui, struct flame *flame, bool *found)
{
	const struct call *call = &flame->call;
	const struct timeline *timeline = &ui->timeline;
	uint64_t idx = selected_idx(ui);
	struct call child;
	*found = false;
	if (timeline_shows(timeline, timeline->cursor, timeline->cursor))
		TRY(call_at_depth(ui->index, call->thread, idx, call->depth + 1, &child, found));
	if (*found) {
		ui->selection.depth = child.depth;
		return follow(ui);
	}

	const struct silhouette *silhouette = lane_silhouette(flame->lane);
	int col = timeline_col(timeline, timeline->cursor);
	const struct bar *bar =
		silhouette ? nearest_bar(silhouette, call, call->depth + 1, &col) : NULL;
	*found = bar;
	if (bar)
		return choose(ui, &bar->call, idx_in_col(silhouette, (bar->begin + bar->end) / 2));

	struct call_search search = call_search_in(call->thread, idx, call->end_idx, FORWARD);
	search.most_depth = call->depth + 1;
	search.progress = ui_begin_work(ui, "looking for calls");
	search.from_depth = call->depth;
	TRY(call_find(ui->index, &search, &child, found));
	if (!*found)
		TRY(call_relative(ui->index, call, RELATION_LAST_CHILD, search.progress, &child,
				  found));
	return *found ? choose(ui, &child, child.first_idx) : NULL;
}

/* Going down enters the next lane at its top, and going up at its bottom. */
static struct error *change_lane(struct ui *ui, struct flame *flame, int64_t distance)
{
	int64_t from = flame->lane ? flame->lane - flame->lanes.at : -1;
	int64_t to = CLAMP(from + distance, 0, (int64_t)flame->lanes.count - 1);
	if (to == from || !flame->lanes.count)
		return NULL;
	TRY(jump_to_thread(ui, flame->lanes.at[to].thread));
	if (distance != FORWARD)
		return NULL;
	ui->selection.depth = flame->lanes.at[to].top_depth;
	return follow(ui);
}

static struct error *move_row(struct ui *ui, struct flame *flame, enum direction direction)
{
	bool has_moved = false;
	if (flame->lane && lane_is_open(flame, flame->lane)) {
		if (direction == BACKWARD && flame->call.depth) {
			ui->selection.depth = flame->call.depth - 1;
			return follow(ui);
		}
		if (direction == FORWARD)
			TRY(descend(ui, flame, &has_moved));
	}
	return has_moved ? NULL : change_lane(ui, flame, direction);
}

static struct error *move(struct ui *ui, enum motion motion, enum direction direction)
{
	struct flame *flame = ui_state(ui);
	if (motion == MOTION_ROW)
		return move_row(ui, flame, direction);
	if (motion == MOTION_CENTRE) {
		timeline_centre(&ui->timeline, ui->timeline.cursor);
		return NULL;
	}
	if (motion == MOTION_END) {
		if (direction == FORWARD)
			TRY(growth_require(ui));
		uint32_t thread = ui->selection.step.at.thread;
		uint64_t count = index_thread(ui->index, thread)->insn_count;
		return jump_to(
			ui, place_of_insn(thread, direction == FORWARD && count ? count - 1 : 0));
	}
	return change_lane(ui, flame,
			   direction *
				   motion_rows(ui, motion, flame->end_shown - flame->first_shown));
}

static struct error *go_to_bar(struct ui *ui, enum direction direction)
{
	const struct flame *flame = ui_state(ui);
	const struct silhouette *silhouette = flame->lane ? lane_silhouette(flame->lane) : NULL;
	int cols = silhouette ? silhouette->frame.cols : 0;
	for (int col = direction == FORWARD ? 0 : cols - 1; col >= 0 && col < cols;
	     col += direction) {
		const struct bar *bar = silhouette_bar(silhouette, flame->call.depth, col);
		if (bar && call_compare(&bar->call, &flame->call) == direction)
			return choose(ui, &bar->call,
				      idx_in_col(silhouette, (bar->begin + bar->end) / 2));
	}
	ui_say(ui, ROLE_MESSAGE, "no more bars that way at this depth · %s pans",
	       direction == FORWARD ? UI_KEY(ui, pan_right) : UI_KEY(ui, pan_left));
	return NULL;
}

DEFINE_ACTION(previous_bar)
{
	return go_to_bar(ui, BACKWARD);
}

DEFINE_ACTION(next_bar)
{
	return go_to_bar(ui, FORWARD);
}

DEFINE_ACTION(fit)
{
	const struct flame *flame = ui_state(ui);
	struct timeline *timeline = &ui->timeline;
	double one = timeline->measured[0], other = timeline->measured[1];
	if (timeline->measuring != MEASURING_DONE) {
		if (!flame->lane)
			return NULL;
		TRY(extent_of(ui, &flame->call, &one, &other));
	}
	timeline_fit(timeline, MIN(one, other), MAX(one, other));
	return NULL;
}

static struct error *fold_lane(struct lane *lane, bool is_open)
{
	if (lane)
		lane->folding = is_open ? LANE_OPEN : LANE_FOLDED;
	return NULL;
}

DEFINE_ACTION(unfold_lane)
{
	return fold_lane(((struct flame *)ui_state(ui))->lane, true);
}

DEFINE_ACTION(fold_lane)
{
	return fold_lane(((struct flame *)ui_state(ui))->lane, false);
}

/* The first call at this depth that begins in the column. */
static struct error *find_in_shade(struct ui *ui, const struct silhouette *silhouette,
				   uint32_t depth, int col, struct call *out, bool *found)
{
	struct call_search search = call_search_in(silhouette->frame.thread, silhouette->edges[col],
						   silhouette->edges[col + 1], FORWARD);
	search.most_depth = depth;
	search.progress = ui_begin_work(ui, "looking for a call");
	do
		TRY(call_search_next(ui->index, &search, out, found));
	while (*found && out->depth != depth);
	return NULL;
}

/* Where there is no call under the mouse, it is the innermost at that moment. */
static struct error *click_lane(struct ui *ui, const struct lane *lane, int row, int col)
{
	const struct silhouette *silhouette = lane_silhouette(lane);
	if (!silhouette || col >= silhouette->frame.cols)
		return NULL;
	uint32_t depth = row < 0 ? ANY_DEPTH : lane->top_depth + row;
	uint64_t idx = idx_in_col(silhouette, col);
	struct call call;
	bool found = false;
	if (row >= 0)
		TRY(call_at_depth(ui->index, lane->thread, idx, depth, &call, &found));
	const struct bar *bar = silhouette_bar(silhouette, depth, col);
	if (bar)
		call = bar->call;
	else if (!found && silhouette_cell(silhouette, depth, col).has_shade)
		TRY(find_in_shade(ui, silhouette, depth, col, &call, &found));
	if (!bar && !found)
		TRY(call_at(ui->index, lane->thread, idx, &call));
	return choose(ui, &call, idx);
}

static struct error *mouse(struct ui *ui, struct mouse mouse)
{
	struct flame *flame = ui_state(ui);
	if (timeline_take_mouse(&ui->timeline, mouse))
		return NULL;
	if (mouse.kind != MOUSE_RELEASE)
		return move_row(ui, flame, mouse.kind == MOUSE_WHEEL_UP ? BACKWARD : FORWARD);

	for (size_t i = flame->first_shown; i < flame->end_shown; i++) {
		struct lane *lane = &flame->lanes.at[i];
		int row = mouse.y - flame->plot.y - lane->line - 1;
		if (row == -1 && mouse_is_in(mouse, flame->labels))
			return fold_lane(lane, !lane_is_open(flame, lane));
		if (row >= -1 && row < lane->depth_rows && mouse_is_in(mouse, flame->plot))
			return click_lane(ui, lane, row, mouse.x - flame->plot.x);
	}
	return NULL;
}

static void draw_frame(const struct flame *flame, struct area divider, struct area detail)
{
	for (int line = 0; line < divider.rows; line++) {
		struct pen pen = pen_at(divider, line);
		pen_put(&pen, ROLE_BORDER, "│");
	}
	struct pen rule = pen_at(detail, 0), joint = rule;
	pen_fill(&rule, ROLE_BORDER, "─");
	joint.x += flame->labels.cols;
	pen_put(&joint, ROLE_BORDER, "┴");
}

static struct error *draw(struct ui *ui, struct area area)
{
	struct flame *flame = ui_state(ui);
	int label_cols = area.cols < LEAST_WIDE_COLS ? NARROW_LABEL_COLS : LABEL_COLS;
	if (!flame->lanes.count || area.cols <= label_cols + 1) {
		flame->first_shown = flame->end_shown = 0;
		pane_explain(pane_inside(area), ROLE_TEXT,
			     flame->lanes.count ? "Too narrow."
						: "No thread has any instructions.");
		return NULL;
	}

	struct pen status = pane_status(area);
	area_take_bottom(&area, 1);
	struct area ruler = area_take_top(&area, RULER_LINES);
	bool has_detail = !ui->is_maximised && area.rows >= LEAST_ROWS_FOR_DETAIL;
	struct area detail = area_take_bottom(&area, has_detail ? DETAIL_LINES : 1);
	flame->plot = area_take_right(&area, area.cols - label_cols - 1);
	struct area divider = area_take_right(&area, 1);
	flame->labels = area;
	draw_frame(flame, divider, detail);

	ui->timeline.area.cols = flame->plot.cols;
	if (flame->lane)
		TRY(flame_draw_detail(flame, ui, detail));
	TRY(flame_lay_out(flame, ui));
	TRY(ruler_draw(ui, ruler, label_cols));
	for (size_t i = flame->first_shown; i < flame->end_shown; i++)
		flame_draw_lane(flame, ui, &flame->lanes.at[i]);
	flame_draw_status(flame, ui, status);
	return NULL;
}

const struct view view_flame = {
	.state_size = sizeof(struct flame),
	.deinit = deinit,
	.follow = follow,
	.draw = draw,
	.move = move,
	.search = calls_search,
	.mouse = mouse,
	.edit = calls_edit,
};
