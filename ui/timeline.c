#include "ui/timeline.h"

#include "ui/ui.h"

enum { PAN_STEPS = 5 }; /* to a screen */

/* Room for a name on a call of one instruction, even if a hundred share a tick. */
static double least_span(const struct axis *axis)
{
	return MIN(axis->unit == AXIS_INSNS ? 4 : axis->per_tick / 4, axis->end - axis->first);
}

static void show(struct timeline *timeline, double begin, double span)
{
	const struct axis *axis = &timeline->axis;
	timeline->span = CLAMP(span, least_span(axis), axis->end - axis->first);
	timeline->begin = CLAMP(begin, axis->first, axis->end - timeline->span);
}

void timeline_init(struct timeline *timeline, const struct index *index, bool wants_time,
		   uint64_t last_tsc)
{
	*timeline = (struct timeline){ 0 };
	axis_init(&timeline->axis, index, wants_time, last_tsc);
	show(timeline, 0, timeline->axis.end);
}

void timeline_deinit(struct timeline *timeline)
{
	overview_deinit(&timeline->overview);
}

void timeline_extend(struct timeline *timeline, const struct index *index, uint64_t last_tsc)
{
	struct axis old = timeline->axis;
	timeline_deinit(timeline);
	timeline->overview = (struct overview){ 0 };
	axis_init(&timeline->axis, index, old.unit != AXIS_INSNS, last_tsc);
	if (timeline->span == old.end - old.first)
		show(timeline, 0, timeline->axis.end);
}

double timeline_position(const struct timeline *timeline, double col)
{
	return timeline->begin + timeline->span * col / MAX(timeline->area.cols, 1);
}

int timeline_col(const struct timeline *timeline, double position)
{
	double col = (position - timeline->begin) / timeline->span * timeline->area.cols;
	return col < 0 ? -1 : (int)MIN(col, timeline->area.cols);
}

bool timeline_shows(const struct timeline *timeline, double begin, double end)
{
	return end >= timeline->begin && begin < timeline->begin + timeline->span;
}

void timeline_set_cursor(struct timeline *timeline, double position)
{
	timeline->cursor = position;
	if (timeline->measuring == MEASURING_TO_CURSOR)
		timeline->measured[1] = position;
}

void timeline_centre(struct timeline *timeline, double position)
{
	show(timeline, position - timeline->span / 2, timeline->span);
}

void timeline_fit(struct timeline *timeline, double begin, double end)
{
	show(timeline, begin, (end - begin) * 1.08);
	timeline_centre(timeline, (begin + end) / 2);
}

/* `fixed` stays in its column. */
static void zoom(struct timeline *timeline, double fixed, double factor)
{
	double share = (fixed - timeline->begin) / timeline->span;
	show(timeline, timeline->begin, timeline->span * factor);
	show(timeline, fixed - share * timeline->span, timeline->span);
}

static struct error *zoom_by_key(struct timeline *timeline, double factor)
{
	double cursor = timeline->cursor, middle = timeline->begin + timeline->span / 2;
	zoom(timeline, timeline_shows(timeline, cursor, cursor) ? cursor : middle, factor);
	return NULL;
}

DEFINE_ACTION(zoom_in)
{
	return zoom_by_key(&ui->timeline, 0.5);
}

DEFINE_ACTION(zoom_out)
{
	return zoom_by_key(&ui->timeline, 2);
}

DEFINE_ACTION(zoom_all)
{
	show(&ui->timeline, 0, ui->timeline.axis.end);
	return NULL;
}

/* By whole columns, so that bars keep their shapes. */
static struct error *pan(struct timeline *timeline, enum direction direction)
{
	int cols = MAX(timeline->area.cols / PAN_STEPS, 1);
	show(timeline, timeline_position(timeline, direction * cols), timeline->span);
	return NULL;
}

DEFINE_ACTION(pan_left)
{
	return pan(&ui->timeline, BACKWARD);
}

DEFINE_ACTION(pan_right)
{
	return pan(&ui->timeline, FORWARD);
}

DEFINE_ACTION(measure)
{
	struct timeline *timeline = &ui->timeline;
	if (timeline->measuring == MEASURING_NOTHING) {
		timeline->measured[0] = timeline->measured[1] = timeline->cursor;
		ui_say(ui, ROLE_MESSAGE, "measuring from here to wherever you go · %s stops",
		       UI_KEY(ui, measure));
	}
	timeline->measuring = (timeline->measuring + 1) % (MEASURING_DONE + 1);
	return NULL;
}

static struct error *carry_over(const struct axis *from, const struct axis *to, struct index *index,
				uint32_t thread, double *position)
{
	uint64_t idx;
	TRY(axis_count_before(from, index, thread, *position, 0, &idx));
	return axis_position(to, index, thread, idx, position);
}

struct error *timeline_switch_axis(struct ui *ui)
{
	struct timeline *timeline = &ui->timeline;
	const struct thread_summary *thread = index_thread(ui->index, ui->selection.step.at.thread);
	struct timeline old = *timeline;
	timeline_deinit(timeline);
	timeline_init(timeline, ui->index, old.axis.unit == AXIS_INSNS, ui->last_tsc);
	timeline->area = old.area;
	if (old.span == old.axis.end - old.axis.first || !axis_has_thread(&old.axis, thread) ||
	    !axis_has_thread(&timeline->axis, thread))
		return NULL;

	double begin = old.begin, end = old.begin + old.span;
	TRY(carry_over(&old.axis, &timeline->axis, ui->index, thread->thread, &begin));
	TRY(carry_over(&old.axis, &timeline->axis, ui->index, thread->thread, &end));
	show(timeline, begin, end - begin);
	return NULL;
}

DEFINE_ACTION(switch_axis)
{
	const struct thread_summary *thread = index_thread(ui->index, ui->selection.step.at.thread);
	if (ui->timeline.axis.unit == AXIS_INSNS && thread->first_tsc == NO_TSC)
		return error_new(ERROR_USAGE, "this thread has no timestamps");
	TRY(timeline_switch_axis(ui));
	if (ui->timeline.axis.unit == AXIS_INSNS && index_thread_count(ui->index) > 1)
		ui_say(ui, ROLE_MESSAGE,
		       "each thread counts its own instructions, so lanes do not line up in time");
	return ui_view(ui)->follow(ui);
}

static void drag(struct timeline *timeline, int col)
{
	int from = timeline->pressed_x - timeline->area.x;
	timeline->is_dragging |= col != from;
	if (!timeline->is_dragging)
		return;
	timeline->measuring = MEASURING_DONE;
	timeline->measured[0] = timeline_position(timeline, CLAMP(from, 0, timeline->area.cols));
	timeline->measured[1] = timeline_position(timeline, col);
}

bool timeline_take_mouse(struct timeline *timeline, struct mouse mouse)
{
	const struct axis *axis = &timeline->axis;
	int cols = MAX(timeline->area.cols, 1), col = CLAMP(mouse.x - timeline->area.x, 0, cols);
	if (mouse.kind >= MOUSE_WHEEL_UP) {
		if (mouse.has_control)
			zoom(timeline, timeline_position(timeline, col + 0.5),
			     mouse.kind == MOUSE_WHEEL_UP ? 0.8 : 1.25);
		return mouse.has_control;
	}
	if (mouse.kind == MOUSE_PRESS) {
		timeline->pressed_x = mouse.x;
		timeline->is_dragging = false;
	}
	if (!timeline->is_dragging && mouse_is_in(mouse, timeline->area)) {
		timeline_centre(timeline,
				axis->first + (axis->end - axis->first) * (col + 0.5) / cols);
		return true;
	}
	if (mouse.kind == MOUSE_DRAG)
		drag(timeline, col);
	if (mouse.kind != MOUSE_RELEASE)
		return true;
	bool was_dragging = timeline->is_dragging;
	timeline->is_dragging = false;
	return was_dragging;
}
