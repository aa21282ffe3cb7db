#include "analysis/outline.h"

#include <string.h>

enum {
	OPEN = 1,
	SORTED = 2, /* its children are */
	UNLISTED = 4,
	MATCHES = 8,
	HOLDS_MATCH = 16, /* something below it matches */
};

enum { LEAST_FOR_RADIX_SORT = 256 };

uint64_t totals_measure(const struct totals *totals, enum measure measure)
{
	const uint64_t values[MEASURE_COUNT] = {
		[BY_SELF_INSNS] = totals->self_insns,
		[BY_TOTAL_INSNS] = totals->total_insns,
		[BY_CALLS] = totals->calls,
		[BY_SELF_TIME] = totals->self_ticks,
		[BY_TOTAL_TIME] = totals->total_ticks,
	};
	return values[measure];
}

void totals_add(struct totals *sum, const struct totals *more)
{
	sum->calls += more->calls;
	sum->self_insns += more->self_insns;
	sum->total_insns += more->total_insns;
	sum->self_ticks += more->self_ticks;
	sum->total_ticks += more->total_ticks;
}

void outline_deinit(struct outline *outline)
{
	array_deinit(&outline->nodes);
	array_deinit(&outline->totals);
	free(outline->flags);
	free(outline->order);
	*outline = (struct outline){ 0 };
}

uint32_t outline_add(struct outline *outline, uint32_t parent, uint32_t function,
		     struct totals totals)
{
	uint32_t node = outline->nodes.count, depth = 0;
	if (node) {
		outline->nodes.at[parent].child_count++;
		depth = outline->nodes.at[parent].depth + 1;
	}
	array_add(&outline->nodes, { function, parent, depth });
	array_add(&outline->totals, totals);
	return node;
}

void outline_finish(struct outline *outline)
{
	uint32_t next = 1;
	array_each(node, &outline->nodes) {
		node->first_child = next;
		next += node->child_count;
	}
	outline->flags = xcalloc(outline->nodes.count, sizeof(*outline->flags));
	outline->order = xcalloc(outline->nodes.count, sizeof(*outline->order));
	outline->flags[0] = OPEN;
}

static void clear_flags(struct outline *outline, uint8_t cleared)
{
	uint8_t *flags = outline->flags;
	for (size_t i = 0, count = outline->nodes.count; i < count; i++)
		flags[i] &= ~cleared;
}

void outline_sort(struct outline *outline, enum measure measure, bool is_reversed)
{
	outline->measure = measure;
	outline->is_reversed = is_reversed;
	clear_flags(outline, SORTED);
}

struct keyed {
	uint64_t key;
	uint32_t tie, node;
};

static int compare_keyed(const void *left, const void *right)
{
	const struct keyed *a = left, *b = right;
	return COMPARE(a->key, b->key) ?: COMPARE(a->tie, b->tie);
}

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS, TIE_BITS = 3 * DIGIT_BITS };

static unsigned digit_of(struct keyed item, unsigned shift)
{
	return (shift < TIE_BITS ? item.tie >> shift : item.key >> (shift - TIE_BITS)) % DIGITS;
}

/* qsort would take more than a frame over 100,000 functions. */
static void radix_sort(struct keyed *items, size_t count)
{
	struct keyed varying = { 0 };
	for (size_t i = 0; i < count; i++) {
		varying.key |= items[i].key ^ items[0].key;
		varying.tie |= items[i].tie ^ items[0].tie;
	}

	CLEANUP(free) struct keyed *spare = xreallocarray(NULL, count, sizeof(*spare));
	struct keyed *from = items, *to = spare;
	for (unsigned shift = 0; shift < TIE_BITS + 64; shift += DIGIT_BITS) {
		if (!digit_of(varying, shift))
			continue;
		uint32_t starts[DIGITS + 1] = { 0 };
		for (size_t i = 0; i < count; i++)
			starts[digit_of(from[i], shift) + 1]++;
		for (size_t digit = 1; digit < DIGITS; digit++)
			starts[digit] += starts[digit - 1];
		for (size_t i = 0; i < count; i++)
			to[starts[digit_of(from[i], shift)]++] = from[i];
		struct keyed *emptied = from;
		from = to;
		to = emptied;
	}
	memmove(items, from, count * sizeof(*items));
}

static struct keyed key_of(const struct outline *outline, uint32_t node)
{
	const struct outline_node *at = &outline->nodes.at[node];
	if (outline->has_headings && !at->parent)
		return (struct keyed){ node, 0, node };
	uint32_t name = outline->catalogue->name_ranks[at->function];
	uint64_t key = outline->measure == BY_NAME
			       ? name
			       : ~totals_measure(&outline->totals.at[node], outline->measure);
	return (struct keyed){ outline->is_reversed ? ~key : key, name, node };
}

/* The node, with its children sorted. */
static const struct outline_node *sorted(struct outline *outline, uint32_t node)
{
	struct outline_node *parent = &outline->nodes.at[node];
	if (outline->flags[node] & SORTED)
		return parent;
	outline->flags[node] |= SORTED;

	size_t count = 0;
	CLEANUP(free) struct keyed *items = xcalloc(parent->child_count + 1, sizeof(*items));
	for (uint32_t i = 0; i < parent->child_count; i++)
		if (outline_lists(outline, parent->first_child + i))
			items[count++] = key_of(outline, parent->first_child + i);
	if (count < LEAST_FOR_RADIX_SORT)
		qsort(items, count, sizeof(*items), compare_keyed);
	else
		radix_sort(items, count);

	parent->listed_count = count;
	for (size_t i = 0; i < count; i++) {
		outline->order[parent->first_child + i] = items[i].node;
		outline->nodes.at[items[i].node].rank = i;
	}
	return parent;
}

/* For each function, whether its name or that of its object matches. The caller frees it. */
static bool *match_functions(const struct catalogue *catalogue, const struct search *search)
{
	CLEANUP(free) bool *objects = xcalloc(catalogue->objects.count + 1, sizeof(*objects));
	for (size_t i = 0; i < catalogue->objects.count; i++)
		objects[i] = search_text(search, catalogue->objects.at[i].name);

	bool *matches = xcalloc(catalogue->count, sizeof(*matches));
	for (size_t i = 0; i < catalogue->count; i++)
		matches[i] = (catalogue_row(catalogue, i) && objects[catalogue->object_of[i]]) ||
			     search_text(search, catalogue_name(catalogue, i));
	return matches;
}

static void mark_matches(struct outline *outline, const struct search *search)
{
	CLEANUP(free) bool *matches = match_functions(outline->catalogue, search);
	const struct outline_node *nodes = outline->nodes.at;
	uint8_t *flags = outline->flags;
	clear_flags(outline, MATCHES | HOLDS_MATCH);
	for (size_t i = outline->nodes.count; --i;) {
		uint32_t function = nodes[i].function;
		flags[i] |= function != NO_FUNCTION && matches[function] ? MATCHES : 0;
		if (flags[i] & (MATCHES | HOLDS_MATCH) && !(flags[i] & UNLISTED))
			flags[nodes[i].parent] |= HOLDS_MATCH;
	}
}

void outline_filter(struct outline *outline, const struct search *filter)
{
	clear_flags(outline, UNLISTED | SORTED);
	if (!filter)
		return;
	mark_matches(outline, filter);

	/* From here on, MATCHES is handed down to all that is below a match. */
	uint8_t *flags = outline->flags;
	for (size_t i = 1; i < outline->nodes.count; i++) {
		uint32_t parent = outline->nodes.at[i].parent;
		if (outline->has_headings && !parent)
			continue;
		flags[i] = (flags[i] & ~OPEN) | (flags[parent] & MATCHES);
		if (flags[i] & HOLDS_MATCH)
			flags[i] |= flags[i] & MATCHES ? 0 : OPEN;
		else if (!(flags[i] & MATCHES))
			flags[i] |= UNLISTED;
	}
}

bool outline_lists(const struct outline *outline, uint32_t node)
{
	return !(outline->flags[node] & UNLISTED);
}

bool outline_is_open(const struct outline *outline, uint32_t node)
{
	return outline->flags[node] & OPEN;
}

void outline_set_open(struct outline *outline, uint32_t node, bool is_open)
{
	outline->flags[node] = (outline->flags[node] & ~OPEN) | (is_open ? OPEN : 0);
}

/* On each level, the nodes below one node are neighbours. */
bool outline_set_all_open(struct outline *outline, uint32_t node, bool is_open)
{
	const struct outline_node *nodes = outline->nodes.at;
	bool has_changed = false;
	for (uint32_t first = node, end = node + 1; first < end;) {
		for (uint32_t i = first; i < end; i++) {
			has_changed |=
				nodes[i].child_count && outline_is_open(outline, i) != is_open;
			outline_set_open(outline, i, is_open);
		}
		first = nodes[first].first_child;
		end = nodes[end - 1].first_child + nodes[end - 1].child_count;
	}
	return has_changed;
}

void outline_reveal(struct outline *outline, uint32_t node)
{
	while (node) {
		node = outline->nodes.at[node].parent;
		outline->flags[node] |= OPEN;
	}
}

uint32_t outline_sibling(struct outline *outline, uint32_t node, enum direction direction)
{
	const struct outline_node *parent = sorted(outline, outline->nodes.at[node].parent);
	uint32_t rank = outline->nodes.at[node].rank + direction;
	return rank < parent->listed_count ? outline->order[parent->first_child + rank] : 0;
}

/* The first or the last child, if the node has the flag `entered`. */
static uint32_t end_child(struct outline *outline, uint32_t node, enum direction end,
			  uint8_t entered)
{
	if (!(outline->flags[node] & entered) || !outline->nodes.at[node].child_count)
		return 0;
	const struct outline_node *at = sorted(outline, node);
	if (!at->listed_count)
		return 0;
	return outline->order[at->first_child + (end == FORWARD ? at->listed_count - 1 : 0)];
}

static uint32_t step_forward(struct outline *outline, uint32_t node, uint8_t entered)
{
	uint32_t next = end_child(outline, node, BACKWARD, entered);
	for (; !next && node; node = outline->nodes.at[node].parent)
		next = outline_sibling(outline, node, FORWARD);
	return next;
}

static uint32_t step_back(struct outline *outline, uint32_t node, uint8_t entered)
{
	uint32_t before = node ? outline_sibling(outline, node, BACKWARD) : 0;
	if (node && !before)
		return outline->nodes.at[node].parent;
	for (uint32_t last; (last = end_child(outline, before, FORWARD, entered));)
		before = last;
	return before;
}

uint32_t outline_step(struct outline *outline, uint32_t node, enum direction direction)
{
	return (direction == FORWARD ? step_forward : step_back)(outline, node, OPEN);
}

uint32_t outline_find(struct outline *outline, uint32_t node, enum direction direction,
		      const struct search *search)
{
	mark_matches(outline, search);
	do
		node = (direction == FORWARD ? step_forward : step_back)(outline, node,
									 HOLDS_MATCH);
	while (node && !(outline->flags[node] & MATCHES));
	return node;
}

uint32_t outline_child_named(const struct outline *outline, uint32_t node, uint32_t function)
{
	const struct outline_node *parent = &outline->nodes.at[node];
	for (uint32_t i = parent->first_child; i < parent->first_child + parent->child_count; i++)
		if (outline->nodes.at[i].function == function && outline_lists(outline, i))
			return i;
	return 0;
}

uint32_t outline_largest_of(const struct outline *outline, uint32_t function)
{
	const struct totals *totals = outline->totals.at;
	uint32_t best = 0;
	for (uint32_t i = 1; i < outline->nodes.count; i++)
		if (outline->nodes.at[i].function == function && outline_lists(outline, i) &&
		    (!best || totals[i].total_insns > totals[best].total_insns))
			best = i;
	return best;
}

int outline_compare(struct outline *outline, uint32_t a, uint32_t b)
{
	const struct outline_node *nodes = outline->nodes.at;
	int by_depth = COMPARE(nodes[a].depth, nodes[b].depth);
	while (nodes[a].parent != nodes[b].parent) {
		if (nodes[a].depth > nodes[b].depth)
			a = nodes[a].parent;
		else
			b = nodes[b].parent;
	}
	sorted(outline, nodes[a].parent);
	return a == b ? by_depth : COMPARE(nodes[a].rank, nodes[b].rank);
}
