/* tests/ranking_test.c: random call trees, against sums that are made from each node's own stack.
 */
#include "analysis/ranking.h"
#include "tests/unit.h"

enum { NODES = 3000, MOST_FUNCTIONS = 600, THREADS = 3, SEEDS = 12 };

struct sample {
	struct function_row rows[MOST_FUNCTIONS];
	uint32_t name_ranks[MOST_FUNCTIONS + STAND_IN_COUNT], object_of[MOST_FUNCTIONS];
	struct object objects[2];
	struct catalogue catalogue;
	struct tree_node nodes[NODES];
	uint32_t thread;
	struct outline tree;
};

static void sample_destroy(struct sample *sample)
{
	outline_deinit(&sample->tree);
	free(sample);
}
DEFINE_CLEANUP(struct sample *, sample_destroy)

static void grow_tree(struct tree_node *nodes, uint32_t functions, unsigned *seed)
{
	for (uint32_t i = 0; i < NODES; i++) {
		uint64_t self = (uint64_t)rand_r(seed) % 50 << rand_r(seed) % 40;
		uint32_t function = rand_r(seed) % 50 ? rand_r(seed) % functions : NO_FUNCTION;
		nodes[i] = (struct tree_node){ i,	 NO_NODE,
					       NO_NODE,	 i + 1 < THREADS ? i + 1 : NO_NODE,
					       function, { 1 + self % 3, self, self } };
		if (i < THREADS)
			continue;
		struct tree_node *parent = &nodes[rand_r(seed) % i];
		nodes[i].thread = parent->thread;
		nodes[i].parent = parent - nodes;
		nodes[i].next_sibling = parent->first_child;
		parent->first_child = i;
		for (uint32_t up = nodes[i].parent; up != NO_NODE; up = nodes[up].parent)
			nodes[up].totals.total_insns += self;
	}
}

/* Few functions make much recursion, and many make long lists. */
static struct sample *sample_create(unsigned seed)
{
	struct sample *sample = xcalloc(1, sizeof(*sample));
	uint32_t functions = seed % 2 ? 7 : MOST_FUNCTIONS;
	sample->thread = seed % THREADS;
	sample->objects[0] = (struct object){ "program" };
	sample->objects[1] = (struct object){ "library", .is_hidden = seed % 4 > 1 };
	sample->catalogue = (struct catalogue){ { sample->rows, functions },
						functions + STAND_IN_COUNT,
						sample->name_ranks,
						sample->object_of,
						{ sample->objects, 2 } };
	for (uint32_t i = 0; i < sample->catalogue.count; i++)
		sample->name_ranks[i] = sample->catalogue.count - 1 - i;
	for (uint32_t i = 0; i < functions; i++) {
		sample->rows[i].name = i % 5 ? "common" : "rare";
		sample->object_of[i] = i % 3 == 1;
	}
	grow_tree(sample->nodes, functions, &seed);
	ranking_tree(&sample->tree, &sample->catalogue, (struct call_tree){ sample->nodes, NODES },
		     sample->thread);
	return sample;
}

#define SAMPLE(seed) CLEANUP(sample_destroy) struct sample *sample = sample_create(seed)

static uint32_t visible_from(const struct sample *sample, uint32_t node)
{
	while (node != NO_NODE && catalogue_hides(&sample->catalogue, sample->nodes[node].function))
		node = sample->nodes[node].parent;
	return node;
}

static bool is_call(const struct sample *sample, uint32_t node, uint32_t caller, uint32_t function)
{
	uint32_t above = visible_from(sample, sample->nodes[node].parent);
	return sample->nodes[node].function == function &&
	       (caller == NO_FUNCTION ||
		(above != NO_NODE && sample->nodes[above].function == caller));
}

/* Of the calls of `function` from `caller`, or from anywhere for NO_FUNCTION. */
static void assert_totals(const struct sample *sample, const struct totals *found, uint32_t caller,
			  uint32_t function)
{
	struct totals sum = { 0 };
	for (uint32_t i = 0; i < NODES; i++) {
		const struct totals *own = &sample->nodes[i].totals;
		uint32_t owner = visible_from(sample, i), up = owner;
		while (up != NO_NODE && !is_call(sample, up, caller, function))
			up = visible_from(sample, sample->nodes[up].parent);
		if (sample->nodes[i].thread != sample->thread || up == NO_NODE)
			continue;
		sum.total_insns += own->self_insns;
		sum.self_insns += up == owner ? own->self_insns : 0;
		sum.calls += up == i ? own->calls : 0;
	}
	assert_memory_equal(found, &sum, sizeof(sum));
}

TEST(recursion_counts_once_and_hidden_code_counts_for_its_caller)
{
	for (unsigned seed = 1; seed <= SEEDS; seed++) {
		SAMPLE(seed);
		DEINIT(outline_deinit) struct outline flat;
		ranking_flat_of(&flat, &sample->tree, sample->thread);
		uint64_t sum = 0;
		for (uint32_t i = 1; i < flat.nodes.count; i++) {
			uint32_t function = flat.nodes.at[i].function;
			assert_false(catalogue_hides(&sample->catalogue, function));
			sum += flat.totals.at[i].self_insns;
			if (i < 20 && catalogue_row(&sample->catalogue, function))
				assert_totals(sample, &flat.totals.at[i], NO_FUNCTION, function);
		}
		assert_int_equal(sum, sample->nodes[sample->thread].totals.total_insns);
	}
}

TEST(callers_and_callees_count_each_edge_once)
{
	for (unsigned seed = 1; seed <= SEEDS; seed++) {
		SAMPLE(seed);
		DEINIT(outline_deinit) struct outline near;
		ranking_neighbours(&near, &sample->tree, 0);
		assert_totals(sample, &near.totals.at[NEIGHBOURS_CENTRE], NO_FUNCTION, 0);
		for (uint32_t i = NEIGHBOURS_CALLEES + 1; i < near.nodes.count; i++) {
			uint32_t other = near.nodes.at[i].function;
			bool is_caller = near.nodes.at[i].parent == NEIGHBOURS_CALLERS;
			if (catalogue_row(&sample->catalogue, other))
				assert_totals(sample, &near.totals.at[i], is_caller ? other : 0,
					      is_caller ? 0 : other);
		}
	}
}

static void assert_rows_are_in_order(struct outline *outline)
{
	size_t count = 0;
	outline_set_all_open(outline, 0, true);
	for (uint32_t node = 0, next; (next = outline_step(outline, node, FORWARD)); node = next) {
		count++;
		assert_int_equal(outline_step(outline, next, BACKWARD), node);
		assert_true(!node || outline_compare(outline, node, next) < 0);
		uint32_t after = outline_sibling(outline, next, FORWARD);
		const uint32_t *names = outline->catalogue->name_ranks;
		int order = COMPARE(outline->totals.at[next].self_insns,
				    outline->totals.at[after].self_insns)
				    ?: COMPARE(names[outline->nodes.at[after].function],
					       names[outline->nodes.at[next].function]);
		assert_true(!after || order > 0);
	}
	assert_int_equal(count, outline->nodes.count - 1);
}

TEST(rows_are_in_order_both_ways)
{
	for (unsigned seed = 1; seed <= SEEDS; seed++) {
		SAMPLE(seed);
		DEINIT(outline_deinit) struct outline flat;
		ranking_flat_of(&flat, &sample->tree, sample->thread);
		assert_rows_are_in_order(&flat);
		assert_rows_are_in_order(&sample->tree);
	}
}

TEST(a_search_finds_every_match_in_a_folded_tree)
{
	SAMPLE(1);
	CLEANUP(search_destroy) struct search *search = search_create("rare");
	struct outline *tree = &sample->tree;
	assert_true(tree->is_approximate);
	for (int direction = BACKWARD; direction <= FORWARD; direction += 2) {
		int missing = 0;
		array_each(node, &tree->nodes)
			missing += !strcmp(catalogue_name(tree->catalogue, node->function), "rare");
		assert_true(missing > 0);
		for (uint32_t node = 0; (node = outline_find(tree, node, direction, search));)
			missing--;
		assert_int_equal(missing, 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(recursion_counts_once_and_hidden_code_counts_for_its_caller),
		cmocka_unit_test(callers_and_callees_count_each_edge_once),
		cmocka_unit_test(rows_are_in_order_both_ways),
		cmocka_unit_test(a_search_finds_every_match_in_a_folded_tree),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
