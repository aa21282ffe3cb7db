#include "storage/tree_builder.h"

#include "base/cleanup.h"

#include "base/varint.h"

/* In place of a parent; and what becomes of a node that is not carried over. */
#define LIVE_ANCHOR (UINT32_MAX - 1)
#define ENDED_ANCHOR UINT32_MAX
#define NOT_YET (UINT32_MAX - 1)
#define FOLDED UINT32_MAX

enum { CHILDREN_LINKED = 3 };

/* Each kept node can gain a folded child, so half the budget is given out. */
enum { SHALLOWEST_KEPT = TREE_BUDGET / 10, LARGEST_KEPT = TREE_BUDGET / 2 - SHALLOWEST_KEPT };

static bool is_anchor(const struct built_node *node)
{
	return node->parent >= LIVE_ANCHOR;
}

void tree_builder_deinit(struct tree_builder *tree)
{
	array_deinit(&tree->nodes);
	map_deinit(&tree->later_children);
}

static uint32_t add_node(struct tree_builder *tree, uint32_t parent, uint32_t function)
{
	array_add(&tree->nodes, { parent, function });
	return tree->nodes.count;
}

/* Most nodes have few children, made soon after them: links find those without a cache miss. */
uint32_t tree_child(struct tree_builder *tree, uint32_t parent, uint32_t function)
{
	array_reserve(&tree->nodes, 1);
	struct built_node *nodes = tree->nodes.at;
	uint32_t *link = parent == ENDED_ANCHOR ? NULL : &nodes[parent].first_child;
	for (int i = 0; link && i < CHILDREN_LINKED; i++, link = &nodes[*link - 1].next_sibling) {
		if (!*link)
			*link = add_node(tree, parent, function);
		if (nodes[*link - 1].function == function)
			return *link - 1;
	}

	uint64_t key = (uint64_t)parent << 32 | function,
		 count = map_get(&tree->later_children, key);
	if (!count)
		map_put(&tree->later_children, key, count = add_node(tree, parent, function));
	return count - 1;
}

uint32_t tree_add_anchor(struct tree_builder *tree, uint32_t thread)
{
	return add_node(tree, LIVE_ANCHOR, thread) - 1;
}

void tree_end_anchor(struct tree_builder *tree, uint32_t anchor)
{
	tree->nodes.at[anchor].parent = ENDED_ANCHOR;
}

uint32_t tree_put_caller(struct tree_builder *tree, uint32_t anchor, uint32_t function)
{
	uint32_t above = tree_add_anchor(tree, tree->nodes.at[anchor].function);
	tree->nodes.at[anchor].parent = above;
	tree->nodes.at[anchor].function = function;
	tree->nodes.at[above].first_child = anchor + 1;
	return above;
}

/* Copying a tree merges equal paths. */
struct copy {
	const struct tree_builder *from;
	struct tree_builder to;
	uint32_t *numbers; /* in the copy, by number in the original */
	bool *is_pinned;
	uint64_t least_insns; /* smaller subtrees fold */
};

static uint32_t copy_node(struct copy *copy, uint32_t number)
{
	const struct built_node *node = &copy->from->nodes.at[number];
	if (is_anchor(node))
		return node->parent == LIVE_ANCHOR
			       ? tree_add_anchor(&copy->to, node->function)
			       : tree_child(&copy->to, ENDED_ANCHOR, node->function);

	bool is_kept = copy->is_pinned[number] || node->cost.insns >= copy->least_insns;
	if (copy->numbers[node->parent] == FOLDED || (!is_kept && !node->cost.insns))
		return FOLDED;
	uint32_t made = tree_child(&copy->to, copy->numbers[node->parent],
				   is_kept ? node->function : NO_FUNCTION);
	copy->to.nodes.at[made].calls += node->calls;
	cost_add(&copy->to.nodes.at[made].cost, node->cost);
	return is_kept ? made : FOLDED;
}

static void copy_nodes(struct copy *copy)
{
	/* A caller that was put above a lineage comes after it, so parents may have to go first. */
	ARRAY(uint32_t) waiting = { 0 };
	for (uint32_t i = 0; i < copy->from->nodes.count; i++) {
		for (uint32_t number = i; number < LIVE_ANCHOR && copy->numbers[number] == NOT_YET;
		     number = copy->from->nodes.at[number].parent)
			array_add(&waiting, number);
		while (waiting.count) {
			uint32_t number = waiting.at[--waiting.count];
			copy->numbers[number] = copy_node(copy, number);
		}
	}
	array_deinit(&waiting);
}

/* The numbers of the nodes, the shallowest first. Parents must precede their children. */
static uint32_t *order_by_depth(const struct tree_builder *tree)
{
	size_t count = tree->nodes.count;
	CLEANUP(free) uint32_t *depths = xcalloc(count, sizeof(*depths));
	CLEANUP(free) uint32_t *starts = xcalloc(count + 1, sizeof(*starts));
	for (size_t i = 0; i < count; i++) {
		const struct built_node *node = &tree->nodes.at[i];
		depths[i] = is_anchor(node) ? 0 : depths[node->parent] + 1;
		starts[depths[i] + 1]++;
	}
	for (size_t depth = 1; depth < count; depth++)
		starts[depth] += starts[depth - 1];
	uint32_t *order = xcalloc(count, sizeof(*order));
	for (size_t i = 0; i < count; i++)
		order[starts[depths[i]]++] = i;
	return order;
}

/* Each thread keeps an equal share of its shallowest nodes, however large the other threads are. */
static void pin_shallowest(const struct tree_builder *tree, bool *is_pinned)
{
	CLEANUP(free) uint32_t *order = order_by_depth(tree);
	CLEANUP(free) uint32_t *anchors = xcalloc(tree->nodes.count, sizeof(*anchors));
	CLEANUP(free) uint32_t *taken = xcalloc(tree->nodes.count, sizeof(*taken));
	size_t anchor_count = 0;
	for (size_t i = 0; i < tree->nodes.count; i++) {
		uint32_t number = order[i];
		const struct built_node *node = &tree->nodes.at[number];
		anchor_count += is_anchor(node);
		anchors[number] = is_anchor(node) ? number : anchors[node->parent];
		if (!is_anchor(node) && ++taken[anchors[number]] * anchor_count <= SHALLOWEST_KEPT)
			is_pinned[number] = true;
	}
}

/* Unless `least_insns` is 1, the tree must just have been rebuilt. */
static void rebuild(struct tree_builder *tree, const struct tree_pins *pins, uint64_t least_insns)
{
	map_deinit(&tree->later_children);
	CLEANUP(free) uint32_t *numbers = xcalloc(tree->nodes.count, sizeof(*numbers));
	CLEANUP(free) bool *is_pinned = xcalloc(tree->nodes.count, sizeof(*is_pinned));
	for (size_t i = 0; i < tree->nodes.count; i++)
		numbers[i] = NOT_YET;
	array_each(pin, &pins->numbers)
		is_pinned[**pin] = true;
	if (least_insns > 1)
		pin_shallowest(tree, is_pinned);

	struct copy copy = { tree, .numbers = numbers, is_pinned, least_insns };
	copy_nodes(&copy);
	array_each(pin, &pins->numbers)
		**pin = numbers[**pin];
	tree_builder_deinit(tree);
	*tree = copy.to;
}

static size_t count_at_least(const struct tree_builder *tree, uint64_t insns)
{
	size_t count = 0;
	array_each(node, &tree->nodes)
		count += node->cost.insns >= insns;
	return count;
}

static uint64_t least_insns_kept(const struct tree_builder *tree)
{
	enum { STEPS = 16 };
	size_t count_by_bits[65] = { 0 }, kept = 0;
	array_each(node, &tree->nodes)
		count_by_bits[node->cost.insns ? 64 - __builtin_clzll(node->cost.insns) : 0]++;
	unsigned bits = 63;
	while (bits && (kept += count_by_bits[bits]) <= LARGEST_KEPT)
		bits--;
	uint64_t least = (uint64_t)1 << bits, step = least / 2 / STEPS;
	/* In deep recursion, most nodes are within a factor of two of the largest. */
	return least -
	       step * BISECT(i, STEPS, count_at_least(tree, least - step * (i + 1)) > LARGEST_KEPT);
}

void tree_compact(struct tree_builder *tree, const struct tree_pins *pins)
{
	rebuild(tree, pins, 1);
	if (tree->nodes.count > TREE_BUDGET)
		rebuild(tree, pins, least_insns_kept(tree));
	tree->kept = tree->nodes.count;
}

/* True of most recordings: a single lineage for each thread, with no caller found later. */
static bool is_ready_to_pack(const struct tree_builder *tree)
{
	DEINIT(map_deinit) struct map threads = { 0 };
	array_each(node, &tree->nodes) {
		if (is_anchor(node) ? map_get(&threads, node->function)
				    : node->parent > node - tree->nodes.at || !node->cost.insns)
			return false;
		if (is_anchor(node))
			map_put(&threads, node->function, 1);
	}
	return tree->nodes.count <= TREE_BUDGET;
}

void tree_pack(struct tree_builder *tree, struct text *out)
{
	if (!is_ready_to_pack(tree))
		tree_compact(tree, &(struct tree_pins){ 0 });
	array_each(node, &tree->nodes) {
		varint_add(out, is_anchor(node) ? 0 : node - tree->nodes.at - node->parent);
		varint_add(out, is_anchor(node) ? node->function : (uint32_t)(node->function + 1));
		if (is_anchor(node))
			continue;
		varint_add(out, node->calls);
		varint_add(out, node->cost.insns);
		varint_add(out, node->cost.ticks);
	}
}
