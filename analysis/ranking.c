#include "analysis/ranking.h"

/* Each node of the outline has a list of the index's nodes whose children become its own. */
struct merger {
	struct outline *out;
	const struct tree_node *sources;
	uint32_t *first_source; /* for each node of the outline */
	uint32_t *next_source;	/* for each node of the index */
	uint32_t *latest;	/* for each function, the last node made for it */
};

static void push_source(struct merger *merger, uint32_t node, uint32_t source)
{
	merger->next_source[source] = merger->first_source[node];
	merger->first_source[node] = source;
}

static uint32_t child_for(struct merger *merger, uint32_t parent, uint32_t function)
{
	uint32_t *latest = &merger->latest[function];
	if (!*latest || merger->out->nodes.at[*latest].parent != parent) {
		*latest = outline_add(merger->out, parent, function, (struct totals){ 0 });
		merger->first_source[*latest] = NO_NODE;
	}
	return *latest;
}

static void charge_hidden(struct merger *merger, uint32_t parent, const struct totals *hidden)
{
	struct totals charge = { .self_insns = hidden->self_insns,
				 .self_ticks = hidden->self_ticks };
	if (!parent) {
		parent = child_for(merger, 0,
				   catalogue_stand_in(merger->out->catalogue, STAND_IN_HIDDEN));
		charge.total_insns = charge.self_insns;
		charge.total_ticks = charge.self_ticks;
	}
	totals_add(&merger->out->totals.at[parent], &charge);
}

static void merge_source(struct merger *merger, uint32_t parent, uint32_t source)
{
	struct outline *out = merger->out;
	const struct tree_node *from = &merger->sources[source];
	uint32_t function = from->function;
	if (function == NO_FUNCTION) {
		function = catalogue_stand_in(out->catalogue, STAND_IN_FOLDED);
		out->is_approximate = true;
	}
	out->totals.at[0].calls += from->totals.calls;

	uint32_t node = parent;
	if (catalogue_hides(out->catalogue, function)) {
		charge_hidden(merger, parent, &from->totals);
	} else {
		node = child_for(merger, parent, function);
		totals_add(&out->totals.at[node], &from->totals);
	}
	if (from->first_child != NO_NODE)
		push_source(merger, node, source);
}

static void merge_children(struct merger *merger, uint32_t node)
{
	for (uint32_t source; (source = merger->first_source[node]) != NO_NODE;) {
		merger->first_source[node] = merger->next_source[source];
		for (uint32_t child = merger->sources[source].first_child; child != NO_NODE;
		     child = merger->sources[child].next_sibling)
			merge_source(merger, node, child);
	}
}

static void begin(struct outline *out, const struct catalogue *catalogue, struct totals whole)
{
	*out = (struct outline){ .catalogue = catalogue };
	outline_add(out, 0, catalogue_stand_in(catalogue, STAND_IN_NO_CALLER), whole);
}

/* At the root, every instruction is both its own and in its total. */
static void add_to_whole(struct outline *out, uint64_t insns, uint64_t ticks)
{
	totals_add(out->totals.at, &(struct totals){ 0, insns, insns, ticks, ticks });
}

void ranking_tree(struct outline *out, const struct catalogue *catalogue, struct call_tree calls,
		  uint32_t thread)
{
	CLEANUP(free) uint32_t *first = xcalloc(calls.count + 2, sizeof(*first));
	CLEANUP(free) uint32_t *next = xcalloc(calls.count + 1, sizeof(*next));
	CLEANUP(free) uint32_t *latest = xcalloc(catalogue->count, sizeof(*latest));
	struct merger merger = { out, calls.nodes, first, next, latest };
	begin(out, catalogue, (struct totals){ 0 });
	array_reserve(&out->nodes, calls.count + 1);
	array_reserve(&out->totals, calls.count + 1);

	first[0] = NO_NODE;
	for (uint32_t top = 0; top < calls.count; top = calls.nodes[top].next_sibling) {
		const struct tree_node *node = &calls.nodes[top];
		if (thread != ALL_THREADS && node->thread != thread)
			continue;
		add_to_whole(out, node->totals.total_insns, node->totals.total_ticks);
		merge_source(&merger, 0, top);
	}
	for (uint32_t node = 0; node < out->nodes.count; node++)
		merge_children(&merger, node);
	outline_finish(out);
}

void ranking_flat(struct outline *out, const struct catalogue *catalogue)
{
	begin(out, catalogue, (struct totals){ 0 });
	for (uint32_t i = 0; i < catalogue->functions.count; i++) {
		const struct totals *totals = &catalogue->functions.rows[i].totals;
		outline_add(out, 0, i, *totals);
		add_to_whole(out, totals->self_insns, totals->self_ticks);
		out->totals.at[0].calls += totals->calls;
	}
	outline_finish(out);
}

/* The totals of nodes that may lie within each other. */
struct sum {
	struct totals totals;
	uint32_t outermost; /* the node that was counted and has not been left yet, or 0 */
	bool is_used;
};

static void enter(struct sum *sum, const struct outline *tree, uint32_t node)
{
	struct totals more = tree->totals.at[node];
	if (sum->outermost)
		more.total_insns = more.total_ticks = 0;
	else
		sum->outermost = node;
	totals_add(&sum->totals, &more);
	sum->is_used = true;
}

static void leave(struct sum *sum, const struct outline *tree, uint32_t node)
{
	(void)tree;
	if (sum->outermost == node)
		sum->outermost = 0;
}

/* A node of `centre` counts for its caller, and a child of one for itself. Without a centre every
 * node counts for itself. */
struct survey {
	const struct outline *tree;
	uint32_t centre;
	struct sum *callers, *own; /* by function */
	struct sum *whole;	   /* of the centre */
};

static inline void visit(const struct survey *survey, uint32_t node,
			 void (*count)(struct sum *, const struct outline *, uint32_t))
{
	const struct outline_node *nodes = survey->tree->nodes.at;
	uint32_t function = nodes[node].function, caller = nodes[nodes[node].parent].function;
	if (function == survey->centre) {
		count(&survey->callers[caller], survey->tree, node);
		count(survey->whole, survey->tree, node);
	}
	if (survey->centre == NO_FUNCTION || caller == survey->centre)
		count(&survey->own[function], survey->tree, node);
}

/* Depth first, and with no stack, since the tree can be a million deep. */
static void walk(const struct survey *survey)
{
	const struct outline_node *nodes = survey->tree->nodes.at;
	for (uint32_t node = nodes->child_count ? 1 : 0; node;) {
		visit(survey, node, enter);
		if (nodes[node].child_count) {
			node = nodes[node].first_child;
			continue;
		}
		for (; node; node = nodes[node].parent) {
			const struct outline_node *parent = &nodes[nodes[node].parent];
			visit(survey, node, leave);
			if (node + 1 < parent->first_child + parent->child_count)
				break;
		}
		node += node > 0;
	}
}

static void add_rows(struct outline *out, uint32_t parent, const struct sum *sums)
{
	for (uint32_t i = 0; i < out->catalogue->count; i++)
		if (sums[i].is_used)
			outline_add(out, parent, i, sums[i].totals);
}

void ranking_flat_of(struct outline *out, const struct outline *tree, uint32_t thread)
{
	const struct catalogue *catalogue = tree->catalogue;
	CLEANUP(free) struct sum *sums = xcalloc(catalogue->count, sizeof(*sums));
	walk(&(struct survey){ tree, NO_FUNCTION, .own = sums });

	/* Over all threads, the index knows these whatever the tree has folded. */
	for (uint32_t i = 0; thread == ALL_THREADS && i < catalogue->functions.count; i++) {
		const struct totals *exact = &catalogue->functions.rows[i].totals;
		sums[i].is_used = !catalogue_hides(catalogue, i);
		sums[i].totals.calls = exact->calls;
		sums[i].totals.total_insns = exact->total_insns;
		sums[i].totals.total_ticks = exact->total_ticks;
	}
	begin(out, catalogue, tree->totals.at[0]);
	out->is_approximate = tree->is_approximate;
	add_rows(out, 0, sums);
	outline_finish(out);
}

void ranking_neighbours(struct outline *out, const struct outline *tree, uint32_t function)
{
	const struct catalogue *catalogue = tree->catalogue;
	CLEANUP(free) struct sum *callers = xcalloc(catalogue->count, sizeof(*callers));
	CLEANUP(free) struct sum *callees = xcalloc(catalogue->count, sizeof(*callees));
	struct sum whole = { 0 };
	walk(&(struct survey){ tree, function, callers, callees, &whole });

	const struct totals none = { 0 };
	begin(out, catalogue, tree->totals.at[0]);
	out->is_approximate = tree->is_approximate;
	out->has_headings = true;
	outline_add(out, 0, NO_FUNCTION, none);
	outline_add(out, 0, function, whole.totals);
	outline_add(out, 0, NO_FUNCTION, none);
	add_rows(out, NEIGHBOURS_CALLERS, callers);
	add_rows(out, NEIGHBOURS_CALLEES, callees);
	outline_finish(out);
	outline_set_all_open(out, 0, true);
}
