#include "ui/ranks_draw.h"

#include "ui/meter.h"
#include "ui/ranks_side.h"

enum {
	GAP_COLS = 2,
	BAR_COLS = 6,
	INDENT_COLS = 2,
	LEAST_NAME_COLS = 26,
	ROOMY_NAME_COLS = 36,
	LEAST_TREE_COLS = 42,
};

static const struct {
	const char *heading, *group, *description;
} columns[MEASURE_COUNT] = {
	[BY_SELF_INSNS] = { "self", "", "own instructions" },
	[BY_TOTAL_INSNS] = { "total", "instructions", "total instructions" },
	[BY_CALLS] = { "calls", "", "calls" },
	[BY_SELF_TIME] = { "self", "", "own time" },
	[BY_TOTAL_TIME] = { "total", "time", "total time" },
	[BY_NAME] = { "function", "", "name" },
};

/* A column that is left out has no width. */
struct layout {
	const struct ranks *ranks;
	int cols[BY_NAME], bar_cols, name_cols;
	bool is_exact;
	enum measure shared; /* what the share and the bar are of */
	uint64_t whole;
};

static int rough_cols(const struct ui *ui, enum measure measure)
{
	if (measure < BY_SELF_TIME)
		return METER_ROUGH_COLS;
	return clock_has_rate(index_clock(ui->index)) ? (int)strlen("12.3 ms") : METER_ROUGH_COLS;
}

static bool spend(struct layout *layout, int cols)
{
	int least = layout->ranks->shape == RANKS_TREE ? LEAST_TREE_COLS : LEAST_NAME_COLS;
	if (layout->name_cols - cols < least)
		return false;
	layout->name_cols -= cols;
	return true;
}

static void offer_column(struct layout *layout, const struct ui *ui, enum measure measure)
{
	if ((measure < BY_SELF_TIME || ranks_have_time(ui)) &&
	    spend(layout, rough_cols(ui, measure) + GAP_COLS))
		layout->cols[measure] = rough_cols(ui, measure);
}

static void offer_exact_counts(struct layout *layout)
{
	int extra[BY_SELF_TIME], sum = 0;
	for (enum measure i = 0; i < BY_SELF_TIME; i++) {
		int cols = strlen(
			format_count(totals_measure(layout->ranks->outline->totals.at, i)).text);
		sum += extra[i] = layout->cols[i] ? MAX(cols - layout->cols[i], 0) : 0;
	}
	layout->is_exact =
		!sum || (layout->name_cols - sum >= ROOMY_NAME_COLS && spend(layout, sum));
	for (enum measure i = 0; layout->is_exact && i < BY_SELF_TIME; i++)
		layout->cols[i] += extra[i];
}

/* Callers and callees are shares of the function's total, and other rows of everything. */
static void choose_share(struct layout *layout)
{
	const struct ranks *ranks = layout->ranks;
	enum measure total = ranks->by_time ? BY_TOTAL_TIME : BY_TOTAL_INSNS;
	bool is_relative = ranks->shape == RANKS_NEIGHBOURS;
	bool has_own = ranks->measure != BY_NAME && !(is_relative && ranks->measure == BY_CALLS);
	layout->shared = has_own ? ranks->measure : total;
	layout->whole =
		totals_measure(&ranks->outline->totals.at[is_relative ? NEIGHBOURS_CENTRE : 0],
			       layout->shared == BY_CALLS ? BY_CALLS : total);
}

static struct layout lay_out(const struct ranks *ranks, const struct ui *ui, int cols)
{
	struct layout layout = { ranks, .name_cols = cols - 2 - METER_SHARE_COLS - GAP_COLS };
	enum measure self = ranks->by_time ? BY_SELF_TIME : BY_SELF_INSNS;
	enum measure other_self = ranks->by_time ? BY_SELF_INSNS : BY_SELF_TIME;
	const enum measure always[] = { self, self + 1, BY_CALLS };
	for (size_t i = 0; i < ARRAY_LEN(always); i++) {
		layout.cols[always[i]] = rough_cols(ui, always[i]);
		layout.name_cols -= layout.cols[always[i]] + GAP_COLS;
	}
	layout.bar_cols = spend(&layout, BAR_COLS + 1) ? BAR_COLS : 0;
	offer_column(&layout, ui, other_self + 1);
	offer_exact_counts(&layout);
	offer_column(&layout, ui, other_self);
	choose_share(&layout);
	return layout;
}

static void draw_headings(const struct layout *layout, struct area lines)
{
	const struct ranks *ranks = layout->ranks;
	struct pen pen = pane_row(lines, 1, false);
	pane_number(&pen, METER_SHARE_COLS, ROLE_HEADER, "share");
	pen.x += layout->bar_cols ? layout->bar_cols + 1 : 0;
	for (enum measure i = 0; i < MEASURE_COUNT; i++) {
		bool is_sorted = i == ranks->measure;
		const char *arrow = ranks->is_reversed == (i == BY_NAME) ? "▼" : "▲";
		struct label heading =
			label_printf("%s%s", is_sorted ? arrow : "", columns[i].heading);
		enum role role = is_sorted ? ROLE_TITLE : ROLE_HEADER;
		if (i == BY_NAME) {
			pen_put(&pen, role, heading.text);
		} else if (layout->cols[i]) {
			struct pen above = pen_at(lines, 0);
			above.right = MIN(above.right, pen.x + layout->cols[i]);
			bool is_narrow = i == BY_TOTAL_INSNS && !layout->cols[BY_SELF_INSNS];
			pen_put_right(&above, ROLE_HEADER, is_narrow ? "insns" : columns[i].group);
			pane_number(&pen, layout->cols[i], role, heading.text);
		}
	}
	if (pen_room(&pen) > (int)strlen("object"))
		pen_put_right(&pen, ROLE_HEADER, "object");
}

static struct label label_amount(const struct layout *layout, const struct ui *ui,
				 enum measure measure, uint64_t amount)
{
	if (measure >= BY_SELF_TIME && clock_has_rate(index_clock(ui->index)))
		return amount ? label_duration(ui->index, amount) : label_printf("0");
	if (measure < BY_SELF_TIME && layout->is_exact)
		return label_printf("%s", format_count(amount).text);
	return meter_rough(amount);
}

static void draw_amounts(const struct layout *layout, const struct ui *ui,
			 const struct totals *totals, struct pen *pen)
{
	uint64_t part = totals_measure(totals, layout->shared);
	pane_number(pen, METER_SHARE_COLS, ROLE_TEXT, meter_share(part, layout->whole).text);
	pen->x -= layout->bar_cols > 0;
	meter_bar(pen, layout->bar_cols, part, layout->whole);
	for (enum measure i = 0; i < BY_NAME; i++) {
		uint64_t amount = totals_measure(totals, i);
		enum role role = !amount ? ROLE_MUTED : i >= BY_SELF_TIME ? ROLE_TIME : ROLE_TEXT;
		if (layout->cols[i])
			pane_number(pen, layout->cols[i], role,
				    label_amount(layout, ui, i, amount).text);
	}
}

/* Indent a row of the tree, with a line down from each caller that has more rows to come. */
static void draw_branch(const struct ranks *ranks, uint32_t node, struct pen *pen)
{
	struct outline *outline = ranks->outline;
	const struct outline_node *nodes = outline->nodes.at;
	if (nodes[node].depth < ranks->top_depth) {
		pen_put(pen, ROLE_MUTED, "← ");
		return;
	}
	int levels = MIN(nodes[node].depth - ranks->top_depth, (uint32_t)pen_room(pen));
	for (uint32_t level = levels, at = node; level--; at = nodes[at].parent) {
		struct pen guide = *pen;
		guide.x += level * INDENT_COLS;
		if (outline_sibling(outline, at, FORWARD))
			pen_put(&guide, ROLE_BORDER, at == node ? "├" : "│");
		else if (at == node)
			pen_put(&guide, ROLE_BORDER, "└");
	}
	pen->x += levels * INDENT_COLS;
	if (nodes[node].child_count)
		pen_put(pen, ROLE_KEY, outline_is_open(outline, node) ? "▾ " : "▸ ");
	else
		pen_put(pen, ROLE_BORDER, "· ");
}

static void draw_name(const struct ranks *ranks, const struct ui *ui, uint32_t node,
		      struct pen line)
{
	const struct catalogue *catalogue = ranks->outline->catalogue;
	uint32_t function = ranks->outline->nodes.at[node].function;
	const struct object *object = catalogue_object(catalogue, function);
	bool is_centre = ranks->shape == RANKS_NEIGHBOURS && node == NEIGHBOURS_CENTRE;
	struct pen pen = pane_shifted(ui, &line);
	if (ranks->shape == RANKS_TREE)
		draw_branch(ranks, node, &pen);

	enum role role = !object		     ? ROLE_WARNING
			 : is_centre		     ? ROLE_FUNCTION
			 : object_is_library(object) ? ROLE_LIBRARY
						     : ROLE_PROGRAM;
	pane_put_searched(ui, &pen, role, catalogue_name(catalogue, function));
	int room = object ? pen_room(&pen) - pen_measure(&pen, object->name) : 0;
	pen.x += room;
	if (room >= GAP_COLS)
		pane_put_searched(ui, &pen, ROLE_MUTED, object->name);
}

static void draw_row(const struct layout *layout, const struct ui *ui, const struct page_row *entry,
		     struct area inside)
{
	const char *heading = ranks_heading(entry->row);
	if (heading) {
		struct pen above = pane_row(inside, entry->line - 1, false);
		pen_printf(&above, ROLE_TITLE, "%s ", heading);
		pen_fill(&above, ROLE_BORDER, "┄");
	}
	uint32_t node = ranks_node(entry->row);
	struct pen pen = pane_row(inside, entry->line, entry->is_selected);
	draw_amounts(layout, ui, &layout->ranks->outline->totals.at[node], &pen);
	draw_name(layout->ranks, ui, node, pen);
	if (entry->is_selected)
		pane_select(inside, entry->line);
}

/* Slide a deep tree to the left, no more often than it takes to keep the selection readable. */
static void slide(struct ranks *ranks, int name_cols)
{
	uint32_t depth = ranks->outline->nodes.at[ranks_node(ranks->scroller.selected)].depth;
	uint32_t levels = MAX(name_cols - LEAST_NAME_COLS + 4, 4) / INDENT_COLS;
	if (depth <= levels + 1)
		ranks->top_depth = 1;
	else if (depth <= ranks->top_depth || depth > ranks->top_depth + levels)
		ranks->top_depth = depth - levels / 2;
}

static void draw_title(const struct ranks *ranks, const struct ui *ui, const char *title,
		       uint32_t thread, struct pen pen)
{
	pane_label(&pen, ROLE_TITLE, "%s", title);
	pane_label(&pen, ROLE_THREAD, "%s",
		   thread == ALL_THREADS ? "all threads" : label_thread(ui->index, thread).text);
	if (ranks->filter)
		pane_label(&pen, ROLE_WARNING, "only '%s'", search_pattern(ranks->filter));

	DEINIT(text_deinit) struct text hidden = { 0 };
	const struct catalogue *catalogue = ranks->outline->catalogue;
	array_each(object, &catalogue->objects)
		if (object->is_hidden)
			text_printf(&hidden, "%s%s", hidden.length ? ", " : "", object->name);
	if (catalogue_hidden_count(catalogue) > 2)
		pane_label(&pen, ROLE_WARNING, "hiding %zu: %s", catalogue_hidden_count(catalogue),
			   text_string(&hidden));
	else if (hidden.length)
		pane_label(&pen, ROLE_WARNING, "hiding %s", text_string(&hidden));
}

static void draw_status(const struct ranks *ranks, struct pen pen)
{
	const struct outline_node *nodes = ranks->outline->nodes.at;
	const struct outline_node *node = &nodes[ranks_node(ranks->scroller.selected)];
	if (ranks->shape == RANKS_FLAT)
		pane_label(&pen, ROLE_TEXT, "%s of %s", format_count(node->rank + 1).text,
			   label_count(nodes->listed_count, "function").text);
	if (ranks->shape == RANKS_TREE)
		pane_label(&pen, ROLE_TEXT, "depth %s", format_count(node->depth - 1).text);
	if (ranks->shape == RANKS_NEIGHBOURS) {
		pane_label(&pen, ROLE_TEXT, "%s",
			   label_count(nodes[NEIGHBOURS_CALLERS].child_count, "caller").text);
		pane_label(&pen, ROLE_TEXT, "%s",
			   label_count(nodes[NEIGHBOURS_CALLEES].child_count, "callee").text);
	}
	pane_label(&pen, ROLE_TEXT, "by %s", columns[ranks->measure].description);
	if (ranks->outline->is_approximate)
		pane_label(&pen, ROLE_WARNING, "leaves out what is in folded paths");
}

static void explain_emptiness(const struct ranks *ranks, const struct ui *ui, struct area inside)
{
	if (ranks->filter && ranks->outline->nodes.count > 1)
		pane_explain(inside, ROLE_TEXT,
			     "No function or object has '%s' in its name. Press %s and then Enter "
			     "to list them all.",
			     search_pattern(ranks->filter), UI_KEY(ui, filter));
	else
		pane_explain(inside, ROLE_TEXT, "No instructions were traced here.");
}

struct error *ranks_draw(struct ranks *ranks, struct ui *ui, struct area area, const char *title,
			 uint32_t thread)
{
	if (!ranks->outline)
		return NULL;
	ranks_side_draw(ranks, ui, (struct side){ pane_split_side(ui, &area) });
	struct pen top = pane_title(area);
	pane_label_partial(ui, &top);
	draw_title(ranks, ui, title, thread, top);
	struct area inside = pane_inside(area);
	if (!ranks->scroller.selected) {
		explain_emptiness(ranks, ui, inside);
		return NULL;
	}

	struct layout layout = lay_out(ranks, ui, inside.cols);
	draw_headings(&layout, area_take_top(&inside, 2));
	slide(ranks, layout.name_cols);
	DEINIT(page_deinit) struct page page = { 0 };
	TRY(page_init(&page, &ranks->scroller, ui, inside.rows));
	array_each(entry, &page.rows)
		draw_row(&layout, ui, entry, inside);
	draw_status(ranks, pane_status(area));
	return NULL;
}
