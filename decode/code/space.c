#include "decode/code/space.h"

#include <string.h>

enum { NONE = -1 };

void space_add(struct space *space, const struct mapping *mapping)
{
	if (mapping->start < mapping->end)
		array_add(&space->mappings, *mapping);
}

static int by_time_and_place(const void *left, const void *right)
{
	const struct mapping *a = *(struct mapping *const *)left,
			     *b = *(struct mapping *const *)right;
	return COMPARE(a->tsc, b->tsc) ?: COMPARE(a, b);
}

/* Mappings with one time, such as all those of a recording without times, keep their order. */
static void sort_by_time(struct space *space)
{
	ARRAY(struct mapping *) order = { 0 };
	array_each(mapping, &space->mappings)
		array_add(&order, mapping);
	array_sort(&order, by_time_and_place);

	struct mapping *sorted = xcalloc(order.count, sizeof(*sorted));
	for (size_t i = 0; i < order.count; i++)
		sorted[i] = *order.at[i];
	free(space->mappings.at);
	space->mappings.at = sorted;
	space->mappings.capacity = order.count;
	array_deinit(&order);
}

static void collect_bounds(struct space *space)
{
	array_add(&space->bounds, 0);
	array_each(mapping, &space->mappings) {
		array_add(&space->bounds, mapping->start);
		array_add(&space->bounds, mapping->end);
	}
	array_sort(&space->bounds, compare_u64);

	size_t kept = 1;
	array_each(bound, &space->bounds)
		if (*bound != space->bounds.at[kept - 1])
			space->bounds.at[kept++] = *bound;
	space->bounds.count = kept;
}

/* Leaves are numbered from bounds.count, and the parent of node n is n / 2. */
static size_t leaf_of(const struct space *space, uint64_t address)
{
	size_t count = space->bounds.count;
	return count + BISECT(i, count, space->bounds.at[i] > address) - 1;
}

/* Count the mapping in its nodes or, once `listed` exists, enter it at the back of their room. */
static void visit_nodes(struct space *space, uint32_t number)
{
	const struct mapping *mapping = &space->mappings.at[number];
	size_t low = leaf_of(space, mapping->start), high = leaf_of(space, mapping->end);
	for (; low < high; low /= 2, high /= 2) {
		size_t nodes[] = { low & 1 ? low++ : 0, high & 1 ? --high : 0 };
		for (size_t i = 0; i < ARRAY_LEN(nodes); i++) {
			if (nodes[i] && space->listed)
				space->listed[--space->node_starts[nodes[i]]] = number;
			else if (nodes[i])
				space->node_starts[nodes[i]]++;
		}
	}
}

static void build_tree(struct space *space)
{
	size_t nodes = 2 * space->bounds.count;
	space->node_starts = xcalloc(nodes + 1, sizeof(*space->node_starts));
	for (size_t i = 0; i < space->mappings.count; i++)
		visit_nodes(space, i);
	for (size_t node = 1; node <= nodes; node++)
		space->node_starts[node] += space->node_starts[node - 1];

	space->listed = xcalloc(space->node_starts[nodes], sizeof(*space->listed));
	for (size_t i = space->mappings.count; i--;)
		visit_nodes(space, i);
}

/* Of the mappings over `address`: the last of the first `count`, and the first of the others. */
struct neighbours {
	int64_t before, after;
};

/* Also narrows `region` to the addresses for which these are the same. */
static struct neighbours find_neighbours(const struct space *space, uint64_t address, size_t count,
					 struct region *region)
{
	size_t leaf = leaf_of(space, address), bound = leaf - space->bounds.count;
	region->start = MAX(region->start, space->bounds.at[bound]);
	if (bound + 1 < space->bounds.count)
		region->end = MIN(region->end, space->bounds.at[bound + 1]);

	struct neighbours found = { NONE, NONE };
	for (size_t node = leaf; node; node /= 2) {
		const uint32_t *listed = space->listed + space->node_starts[node];
		size_t length = space->node_starts[node + 1] - space->node_starts[node];
		size_t split = BISECT(i, length, listed[i] >= count);
		if (split)
			found.before = MAX(found.before, listed[split - 1]);
		if (split < length && (found.after == NONE || listed[split] < found.after))
			found.after = listed[split];
	}
	return found;
}

static size_t count_until(const struct space *space, uint64_t tsc)
{
	return BISECT(i, space->mappings.count, space->mappings.at[i].tsc > tsc);
}

static const struct mapping *find_inherited(const struct space *space, uint64_t address,
					    struct region *region)
{
	for (; space->parent; space = space->parent) {
		size_t count = count_until(space->parent, space->fork_tsc);
		struct neighbours found = find_neighbours(space->parent, address, count, region);
		if (found.before != NONE)
			return &space->parent->mappings.at[found.before];
	}
	return NULL;
}

static void name_patch(struct space *space, struct mapping *patch)
{
	struct region region = { 0 };
	struct neighbours found =
		find_neighbours(space, patch->start, patch - space->mappings.at, &region);
	const struct mapping *under = found.before != NONE
					      ? &space->mappings.at[found.before]
					      : find_inherited(space, patch->start, &region);
	if (under) {
		patch->image = under->image;
		patch->offset = under->offset + (patch->start - under->start);
	}
}

void space_freeze(struct space *space)
{
	sort_by_time(space);
	collect_bounds(space);
	build_tree(space);
	array_each(mapping, &space->mappings)
		if (mapping->keeps_names)
			name_patch(space, mapping);
}

void space_deinit(struct space *space)
{
	array_deinit(&space->mappings);
	array_deinit(&space->bounds);
	free(space->node_starts);
	free(space->listed);
}

struct region space_find(const struct space *space, uint64_t address, uint64_t tsc)
{
	struct region region = { .end = UINT64_MAX, .until_tsc = UINT64_MAX };
	const struct mapping *mappings = space->mappings.at;
	struct neighbours found = find_neighbours(space, address, count_until(space, tsc), &region);
	if (found.before == NONE)
		region.mapping = find_inherited(space, address, &region);
	if (!region.mapping && found.before == NONE && found.after != NONE)
		found = find_neighbours(space, address, found.after + 1, &region);

	if (found.before != NONE) {
		region.mapping = &mappings[found.before];
		bool is_first =
			find_neighbours(space, address, found.before, &region).before == NONE &&
			!find_inherited(space, address, &region);
		region.from_tsc = is_first ? 0 : region.mapping->tsc;
	}
	if (found.after != NONE)
		region.until_tsc = mappings[found.after].tsc;
	return region;
}

static size_t count_before(const struct space *space, struct window window)
{
	return window.from_tsc ? count_until(space, window.from_tsc) : 0;
}

static const struct space *earlier_within(const struct space *space, struct window window)
{
	return !window.from_tsc || space->exec_tsc > window.from_tsc ? space->earlier : NULL;
}

bool space_changes_within(const struct space *space, struct window window)
{
	return earlier_within(space, window) ||
	       count_before(space, window) < count_until(space, window.until_tsc);
}

static bool hold_same_code(const struct mapping *a, const struct mapping *b)
{
	return a->image == b->image && a->offset - a->start == b->offset - b->start && !a->patch &&
	       !b->patch;
}

/* Memory that has no code of its own is only the ground that generated code is laid on. */
static void consider(struct region *region, const struct mapping *mapping)
{
	if (!mapping || region->is_ambiguous || (region->mapping && mapping->is_anonymous))
		return;
	region->is_ambiguous = region->mapping && !region->mapping->is_anonymous &&
			       !hold_same_code(region->mapping, mapping);
	region->mapping = region->is_ambiguous ? NULL : mapping;
}

struct region space_find_within(const struct space *space, uint64_t address, struct window window)
{
	struct region region = { .end = UINT64_MAX, .until_tsc = UINT64_MAX };
	for (; space; space = earlier_within(space, window)) {
		const struct mapping *mappings = space->mappings.at;
		int64_t count = count_until(space, window.until_tsc);
		struct neighbours found =
			find_neighbours(space, address, count_before(space, window), &region);
		consider(&region, found.before == NONE ? find_inherited(space, address, &region)
						       : &mappings[found.before]);
		while (found.after != NONE && found.after < count && !region.is_ambiguous) {
			consider(&region, &mappings[found.after]);
			found = find_neighbours(space, address, found.after + 1, &region);
		}
	}
	return region;
}
