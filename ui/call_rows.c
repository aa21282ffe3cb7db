#include "ui/call_rows.h"

#include "analysis/stepping.h"
#include "ui/ui.h"

enum { MOST_RULES = 2048, WAYS = 4, MOST_SINGLE_STEPS = 16 };

void call_tree_state_deinit(struct call_tree_state *tree)
{
	array_deinit(&tree->rules);
}

bool call_tree_is_open(const struct call_tree_state *tree, const struct call *call)
{
	for (size_t i = tree->rules.count; i--;) {
		const struct fold_rule *rule = &tree->rules.at[i];
		if (rule->thread == call->thread && call->first_idx < rule->end_idx &&
		    call->end_idx > rule->first_idx && call->depth >= rule->least_depth &&
		    call->depth <= rule->most_depth)
			return rule->is_open;
	}
	return false;
}

static bool overrules(const struct fold_rule *rule, const struct fold_rule *old)
{
	return rule->thread == old->thread && rule->first_idx <= old->first_idx &&
	       rule->end_idx >= old->end_idx && rule->least_depth <= old->least_depth &&
	       rule->most_depth >= old->most_depth;
}

void call_tree_fold(struct call_tree_state *tree, const struct call *call, enum fold fold)
{
	struct fold_rule rule = { call->thread, call->first_idx, call->end_idx,
				  call->depth,	ANY_DEPTH,	 fold != FOLD_CLOSE };
	if (fold == FOLD_OPEN)
		rule.most_depth = call->depth;
	if (fold == FOLD_OPEN_CALLERS) {
		if (!call->depth)
			return;
		rule.least_depth = 0;
		rule.most_depth = call->depth - 1;
	}

	size_t kept = 0;
	for (size_t i = tree->rules.count == MOST_RULES; i < tree->rules.count; i++)
		if (!overrules(&rule, &tree->rules.at[i]))
			tree->rules.at[kept++] = tree->rules.at[i];
	tree->rules.count = kept;
	array_add(&tree->rules, rule);
}

/* The few places where an answer can be kept, with the newest first. */
static struct kept_relative *places_for(const struct ui *ui, const struct call *call,
					enum relation relation)
{
	struct call_tree_state *tree = ui_state(ui);
	uint64_t key = (call->first_idx * 64 + call->depth) * 8 + relation;
	return &tree->relatives[(key * 0x9e3779b97f4a7c15u >> 32) % (RELATIVES_KEPT / WAYS) * WAYS];
}

static struct kept_relative *recall(const struct ui *ui, const struct call *call,
				    enum relation relation)
{
	struct kept_relative *places = places_for(ui, call, relation);
	for (struct kept_relative *kept = places; kept < places + WAYS; kept++)
		if (kept->relation == relation && kept->call.end_idx == call->end_idx &&
		    kept->call.thread == call->thread && !call_compare(&kept->call, call))
			return kept;
	return NULL;
}

bool call_tree_knows(const struct ui *ui, const struct call *call, enum relation relation)
{
	return recall(ui, call, relation);
}

struct error *call_tree_relative(struct ui *ui, const struct call *call, enum relation relation,
				 struct call *out, bool *found)
{
	struct kept_relative *kept = recall(ui, call, relation);
	if (!kept) {
		struct kept_relative fresh = { *call, .relation = relation };
		TRY(call_relative(ui->index, call, relation, ui_begin_work(ui, "looking for calls"),
				  &fresh.relative, &fresh.found));
		kept = places_for(ui, call, relation);
		memmove(kept + 1, kept, (WAYS - 1) * sizeof(*kept));
		*kept = fresh;
	}
	*found = kept->found;
	if (*found)
		*out = kept->relative;
	return NULL;
}

struct error *call_row_of(struct ui *ui, const struct call *call, struct call_row *out)
{
	*out = (struct call_row){ *call };
	if (!index_thread(ui->index, call->thread)->error_count)
		return NULL;

	struct note gap;
	struct call caller;
	bool found;
	TRY(note_find(ui->index, &(struct note_filter){ .only_errors = true },
		      (struct place){ call->thread, call->first_idx }, FORWARD, &gap, &found));
	if (!found || gap.at.idx != call->first_idx)
		return NULL;
	TRY(call_tree_relative(ui, call, RELATION_CALLER, &caller, &found));
	out->follows_gap = !found || caller.first_idx < call->first_idx;
	return NULL;
}

/* The callers of an open call are open, so the way to the last call is open down to some depth. */
static struct error *descend_by_halves(struct ui *ui, struct call *call)
{
	uint32_t low = call->depth;
	bool found;
	TRY(call_tree_relative(ui, call, RELATION_LAST_WITHIN, call, &found));
	while (low < call->depth) {
		uint32_t depth = low + (call->depth - low) / 2;
		struct call holder;
		TRY(call_at_depth(ui->index, call->thread, call->first_idx, depth, &holder,
				  &found));
		if (!found || call_tree_is_open(ui_state(ui), &holder))
			low = depth + 1;
		else
			*call = holder;
	}
	return NULL;
}

/* Turn `call` into the last row that shows within it. Single steps are remembered, so they are the
 * quicker unless it is very deep. */
static struct error *descend(struct ui *ui, struct call *call)
{
	for (int i = 0; i < MOST_SINGLE_STEPS; i++) {
		bool found = call_tree_is_open(ui_state(ui), call);
		if (found)
			TRY(call_tree_relative(ui, call, RELATION_LAST_CHILD, call, &found));
		if (!found)
			return NULL;
	}
	return descend_by_halves(ui, call);
}

static struct error *step_row(struct ui *ui, void *opaque, enum direction direction, bool *moved)
{
	struct call_row *row = opaque;
	struct call next;
	*moved = false;
	if (direction == FORWARD && call_tree_is_open(ui_state(ui), &row->call))
		TRY(call_tree_relative(ui, &row->call, RELATION_FIRST_CHILD, &next, moved));
	if (!*moved)
		TRY(call_tree_relative(ui, &row->call,
				       direction == FORWARD ? RELATION_FOLLOWING
							    : RELATION_PRECEDING,
				       &next, moved));
	if (!*moved)
		return NULL;
	if (direction == BACKWARD && next.depth == row->call.depth)
		TRY(descend(ui, &next));
	return call_row_of(ui, &next, row);
}

static struct error *end_row(struct ui *ui, void *opaque, enum direction direction)
{
	struct call_row *row = opaque;
	struct call end = row->call;
	uint64_t idx =
		direction == FORWARD ? index_thread(ui->index, end.thread)->insn_count - 1 : 0;
	bool found;
	TRY(call_at_depth(ui->index, end.thread, idx, 0, &end, &found));
	if (!found)
		return NULL;
	if (direction == FORWARD)
		TRY(descend(ui, &end));
	return call_row_of(ui, &end, row);
}

static int compare_rows(const void *a, const void *b)
{
	const struct call *first = &((const struct call_row *)a)->call;
	const struct call *second = &((const struct call_row *)b)->call;
	return COMPARE(first->thread, second->thread) ?: call_compare(first, second);
}

static int row_lines(const void *row)
{
	return 1 + ((const struct call_row *)row)->follows_gap;
}

const struct list call_rows = {
	.row_size = sizeof(struct call_row),
	.step = step_row,
	.end = end_row,
	.compare = compare_rows,
	.lines = row_lines,
	.grows = true,
};
