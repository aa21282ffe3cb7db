#include "ui/ruler.h"

enum { LEAST_TICK_COLS = 10 };

struct unit {
	double size;
	const char *name;
};

/* The largest unit that is no more than `length`. */
static struct unit unit_for(const struct axis *axis, double length)
{
	static const char *const times[] = { " ns", " µs", " ms", " s" };
	static const char *const counts[] = { "", "k", "M", "G" };
	size_t i = 0;
	double size = 1;
	for (; i + 1 < ARRAY_LEN(times) && length >= size * 999.5; i++)
		size *= 1000;
	return (struct unit){ size, axis->unit == AXIS_NS ? times[i] : counts[i] };
}

static struct label label_length(const struct axis *axis, double length)
{
	static const char *const nouns[] = { " insns", " ticks", "" };
	struct unit unit = unit_for(axis, length);
	return label_printf("%.*g%s%s", length / unit.size < 999.5 ? 3 : 9, length / unit.size,
			    unit.name, nouns[axis->unit]);
}

static double power_of_ten_from(double least)
{
	double power = 1e-3;
	for (uint64_t whole = 1; power < least; whole *= 10)
		power = whole / 100.0;
	return power;
}

/* 1, 2 or 5 times a power of ten. */
static double round_step(double least)
{
	double power = power_of_ten_from(least);
	return power / 5 >= least ? power / 5 : power / 2 >= least ? power / 2 : power;
}

static double round_down(double position, double step)
{
	return (uint64_t)(position / step) * step;
}

/* With just the digits that tell one `step` from the next. */
static struct label label_position(const struct axis *axis, double position, double step)
{
	if (axis->unit != AXIS_NS)
		return label_printf("%s", format_count(position).text);
	int digits = 0;
	for (uint64_t last = 1000000; last > step && last > 1; last /= 10)
		digits++;
	return label_printf("%.*f", digits, position / 1e6);
}

static const char *position_unit(const struct axis *axis)
{
	return axis->unit == AXIS_NS ? " ms" : axis->unit == AXIS_TICKS ? " ticks" : "";
}

static void put_at(struct pen pen, int col, enum role role, const char *string)
{
	pen.x += col;
	if (col >= 0 && pen_measure(&pen, string) <= pen_room(&pen))
		pen_put(&pen, role, string);
}

static const char *level(const struct overview *overview, const struct slice *slice)
{
	return slice->instructions ? pane_level((double)slice->instructions / overview->busiest)
				   : " ";
}

static void draw_overview(const struct timeline *timeline, struct pen pen)
{
	const struct overview *overview = &timeline->overview;
	const struct axis *axis = &timeline->axis;
	int cols = overview->count;
	double scale = cols / (axis->end - axis->first);
	int left = MIN((timeline->begin - axis->first) * scale, cols - 1);
	int right = MIN((timeline->begin + timeline->span - axis->first) * scale, cols - 1);
	for (int col = 0; col < cols; col++) {
		const struct slice *slice = &overview->slices[col];
		enum role role = col >= left && col <= right ? ROLE_SHARE : ROLE_ACTIVITY;
		put_at(pen, col, slice->has_gap ? ROLE_GAP : role,
		       slice->has_gap ? "!" : level(overview, slice));
	}
	if (timeline->span == axis->end - axis->first)
		return;
	put_at(pen, MAX(left - 1, 0), ROLE_PLACE, "[");
	put_at(pen, MIN(right + 1, cols - 1), ROLE_PLACE, "]");
}

/* Ticks count from a round position, so that their labels stay short at any zoom. */
static void draw_scale(const struct timeline *timeline, struct pen heading, struct pen labels,
		       struct pen rule)
{
	static const char *const headings[] = { "instructions", "TSC ticks", "time" };
	const struct axis *axis = &timeline->axis;
	double least = timeline->span * LEAST_TICK_COLS / timeline->area.cols;
	double step = round_step(axis->unit == AXIS_INSNS ? MAX(least, 1) : least);
	double period = power_of_ten_from(MAX(timeline->span, 1));
	double base = round_down(timeline->begin, period);
	if (base > 0)
		pen_printf(&heading, ROLE_TIME, "%s%s +", label_position(axis, base, period).text,
			   position_unit(axis));
	else
		pen_put(&heading, ROLE_HEADER, headings[axis->unit]);

	struct unit unit = unit_for(axis, step * 5);
	for (uint64_t i = (timeline->begin - base) / step;; i++) {
		int col = timeline_col(timeline, base + i * step);
		if (col >= timeline->area.cols)
			break;
		put_at(rule, col, ROLE_BORDER, "┬");
		put_at(labels, col, ROLE_MUTED,
		       label_printf("%g%s", i * step / unit.size, i ? unit.name : "").text);
	}
}

static double measured_length(const struct timeline *timeline)
{
	const double *ends = timeline->measured;
	return MAX(ends[0], ends[1]) - MIN(ends[0], ends[1]);
}

static struct label label_measured(const struct timeline *timeline)
{
	return label_printf("%s%s", timeline->axis.unit == AXIS_INSNS ? "" : "~",
			    label_length(&timeline->axis, measured_length(timeline)).text);
}

static void draw_measure(const struct timeline *timeline, struct pen rule)
{
	const double *ends = timeline->measured;
	int left = timeline_col(timeline, MIN(ends[0], ends[1]));
	int right = timeline_col(timeline, MAX(ends[0], ends[1]));
	for (int col = left; col <= right; col++)
		put_at(rule, col, ROLE_MEASURED, col == left || col == right ? "│" : "━");

	struct label length = label_printf(" %s ", label_measured(timeline).text);
	int spare = right - left - 1 - pen_measure(&rule, length.text);
	if (spare >= 0)
		put_at(rule, left + 1 + spare / 2, ROLE_MEASURED, length.text);
}

static struct error *refresh_overview(struct ui *ui)
{
	struct timeline *timeline = &ui->timeline;
	if (timeline->overview.count != (size_t)timeline->area.cols) {
		overview_deinit(&timeline->overview);
		overview_init(&timeline->overview, &timeline->axis, timeline->area.cols);
	}
	while (!overview_is_whole(&timeline->overview, ui->index) && ui_has_time(ui))
		TRY(overview_step(&timeline->overview, ui->index));
	return NULL;
}

struct error *ruler_draw(struct ui *ui, struct area area, int label_cols)
{
	struct timeline *timeline = &ui->timeline;
	area = area_take_top(&area, RULER_LINES);
	struct area axis = area_take_right(&area, area.cols - label_cols - 1), first = axis;
	timeline->area = area_take_top(&first, 1);
	if (!axis.cols)
		return NULL;
	TRY(refresh_overview(ui));

	for (int line = 0; line < RULER_LINES; line++) {
		struct pen pen = pen_at(area, line), rest = pen_at(axis, line);
		bool is_rule = line == RULER_LINES - 1;
		pen_fill(&rest, ROLE_BORDER, is_rule ? "─" : " ");
		pen_put_right(&pen, ROLE_BORDER, is_rule ? "┼" : "│");
		pen_fill(&pen, ROLE_BORDER, is_rule ? "─" : " ");
	}
	struct area headings = { area.canvas, area.x + 1, area.y, area.cols - 2, area.rows };
	struct pen title = pen_at(headings, 0), rule = pen_at(axis, 2);
	bool is_whole = overview_is_whole(&timeline->overview, ui->index);
	const char *extent = index_is_partial(ui->index) ? "indexed so far" : "whole recording";
	pen_put(&title, ROLE_HEADER, is_whole ? extent : "counting…");
	draw_overview(timeline, pen_at(axis, 0));
	draw_scale(timeline, pen_at(headings, 1), pen_at(axis, 1), rule);
	if (timeline->measuring != MEASURING_NOTHING)
		draw_measure(timeline, rule);
	put_at(rule, timeline_col(timeline, timeline->cursor), ROLE_PLACE, "▼");
	return NULL;
}

void ruler_status(const struct ui *ui, struct pen *status)
{
	const struct timeline *timeline = &ui->timeline;
	const struct axis *axis = &timeline->axis;
	double cell = timeline->span / MAX(timeline->area.cols, 1);
	if (timeline->measuring != MEASURING_NOTHING)
		pane_label(status, ROLE_MEASURED, "measured %s", label_measured(timeline).text);
	pane_label(status, ROLE_TIME, "%s–%s%s", label_position(axis, timeline->begin, cell).text,
		   label_position(axis, timeline->begin + timeline->span, cell).text,
		   position_unit(axis));
	pane_label(status, ROLE_TEXT, "%s/cell", label_length(axis, cell).text);
}
