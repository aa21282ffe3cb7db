#include "ui/ranks.h"

struct ranks_row {
	struct outline *outline;
	uint32_t node;
};

uint32_t ranks_node(const void *row)
{
	return row ? ((const struct ranks_row *)row)->node : 0;
}

/* Headings are drawn over the row that follows them, and are never selected. */
static uint32_t next_row(struct outline *outline, uint32_t node, enum direction direction)
{
	do
		node = outline_step(outline, node, direction);
	while (outline->has_headings && (node == NEIGHBOURS_CALLERS || node == NEIGHBOURS_CALLEES));
	return node;
}

const char *ranks_heading(const void *row)
{
	const struct ranks_row *at = row;
	const struct outline_node *node = &at->outline->nodes.at[at->node];
	if (!at->outline->has_headings ||
	    (node->parent && outline_sibling(at->outline, at->node, BACKWARD)))
		return NULL;
	return !node->parent			    ? "Function"
	       : node->parent == NEIGHBOURS_CALLERS ? "Callers"
						    : "Callees";
}

static struct error *step_node(struct ui *ui, void *row, enum direction direction, bool *moved)
{
	(void)ui;
	struct ranks_row *at = row;
	uint32_t next = next_row(at->outline, at->node, direction);
	*moved = next;
	at->node = next ?: at->node;
	return NULL;
}

static struct error *end_node(struct ui *ui, void *row, enum direction direction)
{
	(void)ui;
	struct ranks_row *at = row;
	at->node = next_row(at->outline, 0, -direction);
	return NULL;
}

static int compare_nodes(const void *a, const void *b)
{
	return outline_compare(((const struct ranks_row *)a)->outline, ranks_node(a),
			       ranks_node(b));
}

static int lines_of(const void *row)
{
	return ranks_heading(row) ? 2 : 1;
}

static const struct list nodes = {
	.row_size = sizeof(struct ranks_row),
	.step = step_node,
	.end = end_node,
	.compare = compare_nodes,
	.lines = lines_of,
};

void ranks_deinit(struct ranks *ranks)
{
	scroller_deinit(&ranks->scroller);
	search_destroy(TAKE(ranks->filter));
}

void ranks_show(struct ranks *ranks, struct outline *outline)
{
	scroller_deinit(&ranks->scroller);
	ranks->outline = outline;
	outline_filter(outline, ranks->filter);
	outline_sort(outline, ranks->measure, ranks->is_reversed);
}

struct error *ranks_select(struct ranks *ranks, struct ui *ui, uint32_t node)
{
	if (!node || !outline_lists(ranks->outline, node))
		node = next_row(ranks->outline, 0, FORWARD);
	outline_reveal(ranks->outline, node);
	return scroller_select(&ranks->scroller, ui, &nodes,
			       node ? &(struct ranks_row){ ranks->outline, node } : NULL);
}

static uint32_t selected_node(const struct ranks *ranks)
{
	return ranks_node(ranks->scroller.selected);
}

uint32_t ranks_function(const struct ranks *ranks)
{
	uint32_t node = selected_node(ranks);
	return node ? ranks->outline->nodes.at[node].function : NO_FUNCTION;
}

bool ranks_have_time(const struct ui *ui)
{
	return ui->last_tsc != NO_TSC;
}

bool ranks_by_time(const struct ui *ui)
{
	return ranks_have_time(ui) && ui->yardstick == YARDSTICK_TIME;
}

struct error *ranks_move(struct ui *ui, enum motion motion, enum direction direction)
{
	struct ranks *ranks = ui_state(ui);
	return scroller_move(&ranks->scroller, ui, motion, direction);
}

struct error *ranks_search(struct ui *ui, enum direction direction, bool *found)
{
	struct ranks *ranks = ui_state(ui);
	uint32_t from = selected_node(ranks);
	uint32_t node = from ? outline_find(ranks->outline, from, direction, ui->search) : 0;

	/* Where the cursor is in a ranking means little, so a search goes round. */
	if (from && !node && (node = outline_find(ranks->outline, 0, direction, ui->search)))
		ui_say(ui, ROLE_MESSAGE, "went on from the %s",
		       direction == FORWARD ? "top" : "end");
	*found = node;
	return node ? ranks_select(ranks, ui, node) : NULL;
}

struct error *ranks_filter(struct ui *ui, const char *text)
{
	struct ranks *ranks = ui_state(ui);
	uint32_t node = selected_node(ranks);
	search_destroy(ranks->filter);
	ranks->filter = *text ? search_create(text) : NULL;
	if (!ranks->outline)
		return NULL;
	ranks_show(ranks, ranks->outline);
	return ranks_select(ranks, ui,
			    *text ? outline_find(ranks->outline, 0, FORWARD, ranks->filter) : node);
}

static bool is_time(enum measure measure)
{
	return measure == BY_SELF_TIME || measure == BY_TOTAL_TIME;
}

/* A list is sorted to see what comes first, but a place in a tree is hard to find again. */
static struct error *sort(struct ui *ui, enum measure measure, bool is_reversed, bool goes_to_top)
{
	struct ranks *ranks = ui_state(ui);
	uint32_t node = selected_node(ranks);
	ranks->measure = measure;
	ranks->is_reversed = is_reversed;
	if (measure != BY_CALLS && measure != BY_NAME && ranks_have_time(ui))
		ui->yardstick = is_time(measure) ? YARDSTICK_TIME : YARDSTICK_INSNS;
	ranks->by_time = ranks_by_time(ui);
	if (!node)
		return NULL;
	outline_sort(ranks->outline, measure, is_reversed);
	return ranks_select(ranks, ui, ranks->shape == RANKS_FLAT && goes_to_top ? 0 : node);
}

struct error *ranks_heed_yardstick(struct ui *ui)
{
	static const enum measure counterparts[MEASURE_COUNT] = {
		[BY_SELF_INSNS] = BY_SELF_TIME, [BY_TOTAL_INSNS] = BY_TOTAL_TIME,
		[BY_SELF_TIME] = BY_SELF_INSNS, [BY_TOTAL_TIME] = BY_TOTAL_INSNS,
		[BY_CALLS] = BY_CALLS,		[BY_NAME] = BY_NAME,
	};
	const struct ranks *ranks = ui_state(ui);
	if (ranks->by_time == ranks_by_time(ui))
		return NULL;
	return sort(ui, counterparts[ranks->measure], ranks->is_reversed, false);
}

DEFINE_ACTION(ranks_yardstick)
{
	TRY(action_switch_yardstick(ui, NULL));
	return ui->view == VIEW_SERIES ? NULL : ranks_heed_yardstick(ui);
}

DEFINE_ACTION(ranks_sort)
{
	enum measure measure = ((struct ranks *)ui_state(ui))->measure;
	do
		measure = (measure + 1) % MEASURE_COUNT;
	while (is_time(measure) && !ranks_have_time(ui));
	return sort(ui, measure, false, true);
}

DEFINE_ACTION(ranks_reverse)
{
	const struct ranks *ranks = ui_state(ui);
	return sort(ui, ranks->measure, !ranks->is_reversed, true);
}

/* The selected node, or 0 with a word of why there is none. */
static uint32_t node_in_tree(struct ui *ui)
{
	const struct ranks *ranks = ui_state(ui);
	if (ranks->shape == RANKS_TREE)
		return selected_node(ranks);
	ui_say(ui, ROLE_MESSAGE, "that is for the call tree, which %s shows",
	       UI_KEY(ui, funcs_tree));
	return 0;
}

/* Pressed again it goes down, so that holding the key follows the first-ranked path. */
DEFINE_ACTION(ranks_unfold)
{
	struct ranks *ranks = ui_state(ui);
	uint32_t node = node_in_tree(ui);
	if (!node || !ranks->outline->nodes.at[node].child_count)
		return NULL;
	if (outline_is_open(ranks->outline, node))
		return ranks_move(ui, MOTION_ROW, FORWARD);
	outline_set_open(ranks->outline, node, true);
	return NULL;
}

DEFINE_ACTION(ranks_caller)
{
	struct ranks *ranks = ui_state(ui);
	uint32_t node = node_in_tree(ui);
	return node ? ranks_select(ranks, ui, ranks->outline->nodes.at[node].parent ?: node) : NULL;
}

DEFINE_ACTION(ranks_fold)
{
	struct ranks *ranks = ui_state(ui);
	uint32_t node = node_in_tree(ui);
	if (!node)
		return NULL;
	if (!ranks->outline->nodes.at[node].child_count || !outline_is_open(ranks->outline, node))
		TRY(action_ranks_caller(ui, NULL));
	outline_set_open(ranks->outline, selected_node(ranks), false);
	return NULL;
}

DEFINE_ACTION(ranks_fold_all)
{
	struct ranks *ranks = ui_state(ui);
	uint32_t node = node_in_tree(ui);
	if (node && !outline_set_all_open(ranks->outline, node, true))
		outline_set_all_open(ranks->outline, node, false);
	return NULL;
}

static struct error *go_to_sibling(struct ui *ui, enum direction direction)
{
	struct ranks *ranks = ui_state(ui);
	uint32_t node = node_in_tree(ui);
	if (!node)
		return NULL;
	return ranks_select(ranks, ui, outline_sibling(ranks->outline, node, direction) ?: node);
}

DEFINE_ACTION(ranks_previous)
{
	return go_to_sibling(ui, BACKWARD);
}

DEFINE_ACTION(ranks_next)
{
	return go_to_sibling(ui, FORWARD);
}
