#include "storage/packed_tree.h"

#include "base/array.h"
#include "base/varint.h"

/* A node as it was packed, linked to its children. */
struct packed_node {
	uint32_t function;
	uint32_t first_child, next_sibling;
	uint64_t calls, insns, ticks;
};

struct unpacker {
	ARRAY(struct packed_node) packed;
	uint32_t *roots; /* by thread */
	struct tree_node *nodes;
	size_t count;
};

static bool read_node(struct unpacker *unpacker, struct bytes *bytes, size_t thread_count,
		      size_t function_count)
{
	uint64_t distance = varint_take(bytes), what = varint_take(bytes);
	uint32_t number = unpacker->packed.count;
	if (distance > number || what >= (distance ? function_count + 1 : thread_count))
		return false;
	struct packed_node *node = array_add(&unpacker->packed, { what - 1, NO_NODE, NO_NODE });
	if (!distance) {
		unpacker->roots[what] = number;
		return true;
	}
	node->calls = varint_take(bytes);
	node->insns = varint_take(bytes);
	node->ticks = varint_take(bytes);
	node->next_sibling = (node - distance)->first_child;
	(node - distance)->first_child = number;
	return true;
}

static int largest_first(const void *left, const void *right)
{
	const struct tree_node *a = left, *b = right;
	return COMPARE(b->totals.total_insns, a->totals.total_insns)
		       ?: COMPARE(a->function, b->function);
}

/* Until a node's own turn comes, its first_child is that of its packed form. Returns the first. */
static uint32_t add_children(struct unpacker *unpacker, uint32_t packed_child, uint32_t parent,
			     uint32_t thread)
{
	size_t first = unpacker->count;
	for (uint32_t i = packed_child; i != NO_NODE; i = unpacker->packed.at[i].next_sibling) {
		const struct packed_node *child = &unpacker->packed.at[i];
		unpacker->nodes[unpacker->count++] = (struct tree_node){
			thread,
			parent,
			child->first_child,
			NO_NODE,
			child->function,
			{ child->calls, child->insns, child->insns, child->ticks, child->ticks },
		};
		struct totals *above = parent == NO_NODE ? NULL : &unpacker->nodes[parent].totals;
		if (above) {
			above->self_insns -= MIN(above->self_insns, child->insns);
			above->self_ticks -= MIN(above->self_ticks, child->ticks);
		}
	}
	if (unpacker->count - first > 1)
		qsort(unpacker->nodes + first, unpacker->count - first, sizeof(*unpacker->nodes),
		      largest_first);
	for (size_t i = first; i + 1 < unpacker->count; i++)
		unpacker->nodes[i].next_sibling = i + 1;
	return unpacker->count > first ? first : NO_NODE;
}

struct call_tree tree_unpack(struct bytes packed, size_t thread_count, size_t function_count)
{
	struct unpacker unpacker = { .roots = xcalloc(thread_count, sizeof(*unpacker.roots)) };
	memset(unpacker.roots, 0xff, thread_count * sizeof(*unpacker.roots));
	while (packed.size && read_node(&unpacker, &packed, thread_count, function_count))
		continue;

	struct tree_node *nodes = unpacker.nodes = xcalloc(unpacker.packed.count, sizeof(*nodes));
	uint32_t last_root = NO_NODE;
	for (size_t thread = 0; thread < thread_count; thread++) {
		uint32_t root = unpacker.roots[thread];
		uint32_t first =
			root < unpacker.packed.count
				? add_children(&unpacker, unpacker.packed.at[root].first_child,
					       NO_NODE, thread)
				: NO_NODE;
		if (first == NO_NODE)
			continue;
		if (last_root != NO_NODE)
			nodes[last_root].next_sibling = first;
		last_root = unpacker.count - 1;
		for (size_t i = first; i < unpacker.count; i++)
			nodes[i].first_child =
				add_children(&unpacker, nodes[i].first_child, i, thread);
	}
	array_deinit(&unpacker.packed);
	free(unpacker.roots);
	return (struct call_tree){ nodes, unpacker.count };
}
