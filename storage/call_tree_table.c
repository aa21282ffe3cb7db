/* storage/call_tree_table.c: the `call_tree` virtual table. */
#include "base/array.h"
#include "storage/profile.h"
#include "storage/thread_table.h"

enum column {
	NODE,
	PARENT,
	THREAD,
	FUNCTION,
	CALLS,
	SELF_INSNS,
	TOTAL_INSNS,
	SELF_NS,
	TOTAL_NS,
	OBJECT
};

struct row {
	struct call_tree tree;
	int64_t node;
	struct bounds nodes;
};

static void add_columns(struct text *sql)
{
	text_add(sql, "node INT, parent INT, thread INT, function TEXT, calls INT, self_insns INT, "
		      "total_insns INT, self_ns INT, total_ns INT, object TEXT");
}

static enum column_role role(int column)
{
	return column == THREAD	  ? COLUMN_THREAD
	       : column == NODE	  ? COLUMN_KEY
	       : column == PARENT ? COLUMN_PARENT
				  : COLUMN_OTHER;
}

static int64_t parent_of(const struct tree_node *node)
{
	return node->parent == NO_NODE ? -1 : (int64_t)node->parent;
}

/* Nodes lie in order of thread and then of parent. */
static struct bounds find_nodes(const struct scan *scan, struct call_tree tree)
{
	const struct tree_node *nodes = tree.nodes;
	struct bounds parents = scan->wanted[COLUMN_PARENT], keys = scan->wanted[COLUMN_KEY];
	int64_t least_parent = parents.least ?: -1;
	int64_t first = BISECT(i, tree.count,
			       (COMPARE(nodes[i].thread, scan->thread)
					?: COMPARE(parent_of(&nodes[i]), least_parent)) >= 0);
	int64_t end = BISECT(i, tree.count,
			     (COMPARE(nodes[i].thread, scan->thread)
				      ?: COMPARE(parent_of(&nodes[i]), parents.most)) > 0);
	return (struct bounds){ MAX(first, keys.least), MIN(end - 1, keys.most) };
}

static struct error *step(const struct scan *scan, void *slot, bool is_first, uint64_t *key,
			  bool *found)
{
	struct row *row = slot;
	if (is_first) {
		TRY(profile_tree(scan->index, &row->tree));
		row->nodes = find_nodes(scan, row->tree);
	}
	*key = row->node = is_first ? row->nodes.least : row->node + 1;
	*found = bounds_include(row->nodes, row->node);
	return NULL;
}

static struct value time_of(struct index *index, const struct tree_node *node, uint64_t ticks)
{
	const struct clock *clock = index_clock(index);
	return value_integer_if(clock_has_rate(clock) &&
					index_thread(index, node->thread)->first_tsc != NO_TSC,
				clock_ticks_to_ns(clock, ticks));
}

static struct error *get(struct index *index, void *slot, int column, struct value *out)
{
	const struct row *row = slot;
	const struct tree_node *node = &row->tree.nodes[row->node];
	const struct totals *totals = &node->totals;
	struct function_rows functions;
	TRY(profile_functions(index, &functions));
	const struct function_row *function =
		node->function == NO_FUNCTION ? NULL : &functions.rows[node->function];

	const int64_t numbers[] = {
		[NODE] = row->node,
		[PARENT] = parent_of(node),
		[THREAD] = node->thread,
		[CALLS] = totals->calls,
		[SELF_INSNS] = totals->self_insns,
		[TOTAL_INSNS] = totals->total_insns,
	};
	if (column == FUNCTION)
		*out = value_text(function ? function->name : "(folded paths)");
	else if (column == OBJECT)
		*out = value_text(function ? function->object : NULL);
	else if (column == SELF_NS || column == TOTAL_NS)
		*out = time_of(index, node,
			       column == SELF_NS ? totals->self_ticks : totals->total_ticks);
	else
		*out = value_integer_if(numbers[column] >= 0, numbers[column]);
	return NULL;
}

const struct thread_table call_tree_table = {
	.name = "call_tree",
	.row_size = sizeof(struct row),
	.add_columns = add_columns,
	.role = role,
	.step = step,
	.get = get,
};
