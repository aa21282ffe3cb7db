/* ui/flame_detail.c: the selected call, and the status, under the lanes. */
#include "analysis/stepping.h"
#include "ui/flame.h"
#include "ui/ruler.h"

enum { NAME_COLS = 6, GAUGE_COLS = 12, SPREAD_SHOWS_COLS = 3 };

static struct error *read_detail(struct index *index, const struct call *call, uint64_t idx,
				 struct flame_detail *out)
{
	struct stamp stamp = { 0 };
	if (call->first_tsc != NO_TSC)
		TRY(stamp_at(index, call->thread, idx, &stamp));
	out->stamp_ticks = MAX(stamp.next_tsc, stamp.range.tsc) - stamp.range.tsc;
	TRY(label_source_at(index, call->thread, call->first_idx, &out->source));

	bool has_site;
	TRY(call_site_of(index, call, &idx, &has_site));
	if (has_site)
		TRY(label_source_at(index, call->thread, idx, &out->site));
	out->is_read = true;
	return NULL;
}

static void put_fact(struct pen *pen, const char *name, int cols, enum role role, const char *value)
{
	pane_column(pen, NAME_COLS - 1, ROLE_MUTED, name);
	pane_number(pen, cols, role, value);
	pen->x += 2;
}

static void put_times(const struct ui *ui, const struct call *call, struct pen *lines)
{
	int cols = pen_measure(lines, label_moment(ui->index, ui->last_tsc).text);
	put_fact(&lines[0], "start", cols, ROLE_TIME,
		 label_moment(ui->index, call->first_tsc).text);
	put_fact(&lines[1], "end", cols, ROLE_TIME, label_moment(ui->index, call->end_tsc).text);
	put_fact(&lines[2], "took", cols, ROLE_TITLE, call_label_time(ui, call).text);
}

static void put_counts(const struct ui *ui, const struct call *call, struct pen *lines)
{
	int cols = 1 + strlen(format_count(index_thread(ui->index, call->thread)->insn_count).text);
	put_fact(&lines[0], "from", cols, ROLE_TEXT, format_count(call->first_idx).text);
	put_fact(&lines[1], "depth", cols, ROLE_TEXT, format_count(call->depth).text);
	put_fact(&lines[2], "insns", cols, ROLE_TITLE, call_label_insns(call).text);
}

static void put_share(const struct ui *ui, struct pen *pen, const struct call *call,
		      const struct call *caller)
{
	double share = call_share(ui, call, caller);
	pen_printf(pen, ROLE_TEXT, "%.*f%% ", share < 0.0995, 100 * share);
	pen_printf(pen, ROLE_MUTED, "of its caller's %s ",
		   ui->yardstick == YARDSTICK_TIME && call_ticks(caller) ? "time" : "insns");
	if (pen_room(pen) >= GAUGE_COLS)
		pane_gauge(pen, GAUGE_COLS, share);
}

static void put_totals(const struct ui *ui, struct pen *pen, const struct call *call)
{
	if (call->function >= ui->functions.count)
		return;
	const struct totals *totals = &ui->functions.rows[call->function].totals;
	const char *scope = index_is_partial(ui->index) ? "so far" : "in all";
	pen_put(pen, ROLE_TEXT, label_count(totals->calls, "call").text);
	if (ui->yardstick == YARDSTICK_TIME && totals->total_ticks)
		pen_printf(pen, ROLE_MUTED, ", %s %s",
			   label_duration(ui->index, totals->total_ticks).text, scope);
	else
		pen_printf(pen, ROLE_MUTED, ", %s insns %s",
			   label_short_count(totals->total_insns).text, scope);
}

struct error *flame_draw_detail(struct flame *flame, struct ui *ui, struct area area)
{
	const struct call *call = &flame->call;
	struct flame_detail *detail = &flame->detail;
	struct call caller;
	bool has_caller;
	TRY(call_relative(ui->index, call, RELATION_CALLER, NULL, &caller, &has_caller));
	if (!detail->is_read && ui_has_time(ui))
		TRY(read_detail(ui->index, call, selected_idx(ui), detail));

	struct area right = area;
	struct pen title = pane_title(area_take_right(&right, flame->plot.cols));
	pane_label(&title, ROLE_FUNCTION, "%s", call_name(ui, call));
	pane_label(&title, ROLE_SOURCE_PLACE, "%s", detail->source.text);
	if (has_caller)
		pane_label(&title, ROLE_TEXT, "called from %s%s%s", call_name(ui, &caller),
			   *detail->site.text ? ", " : "", detail->site.text);

	struct pen lines[DETAIL_LINES - 1];
	for (int i = 0; i < DETAIL_LINES - 1; i++) {
		lines[i] = pane_row(area, 1 + i, false);
		lines[i].x++;
	}
	if (call->first_tsc != NO_TSC)
		put_times(ui, call, lines);
	put_counts(ui, call, lines);
	put_totals(ui, &lines[0], call);
	if (has_caller)
		put_share(ui, &lines[1], call, &caller);
	DEINIT(text_deinit) struct text flags = { 0 };
	call_describe(&flags, ui, call, true);
	if (pen_measure(&lines[2], text_string(&flags)) > pen_room(&lines[2])) {
		flags.length = 0;
		call_describe(&flags, ui, call, false);
	}
	pen_put(&lines[2], call_flags_role(call->flags), text_string(&flags));
	return NULL;
}

/* From the right, for as long as there is room. */
static void draw_legend(struct pen *pen)
{
	static const struct {
		enum role role;
		const char *sign, *meaning;
	} legend[] = {
		{ ROLE_GAP, " ╳", " no trace " },
		{ ROLE_SHADE, " ▒", " short calls " },
		{ ROLE_PAUSE, " ·", " away " },
		{ ROLE_RUNNING, " ━", " running " },
	};
	for (size_t i = 0; i < ARRAY_LEN(legend); i++) {
		if (pen_room(pen) < 3 + pen_measure(pen, legend[i].meaning))
			return;
		pen_put_right(pen, ROLE_MUTED, legend[i].meaning);
		pen_put_right(pen, legend[i].role, legend[i].sign);
	}
}

void flame_draw_status(const struct flame *flame, const struct ui *ui, struct pen status)
{
	const struct timeline *timeline = &ui->timeline;
	ruler_status(ui, &status);
	if (flame->end_shown - flame->first_shown < flame->lanes.count)
		pane_label(&status, ROLE_TEXT, "threads %s–%s of %s",
			   format_count(flame->first_shown + 1).text,
			   format_count(flame->end_shown).text,
			   format_count(flame->lanes.count).text);
	double spread = flame->detail.stamp_ticks * timeline->axis.per_tick;
	if (spread * timeline->area.cols > SPREAD_SHOWS_COLS * timeline->span)
		pane_label(&status, ROLE_WARNING, "estimated: stamps are %s apart",
			   label_duration(ui->index, flame->detail.stamp_ticks).text);
	if (ui->is_rough)
		pane_label(&status, ROLE_MUTED, "refining…");
	draw_legend(&status);
}
