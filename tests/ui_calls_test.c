/* tests/ui_calls_test.c: the tree of calls. */
#include "tests/rig.h"

TEST(the_tree_unfolds_and_folds)
{
	RIG(rig_calls);
	rig_keys(rig, "2 *");
	assert_screens(rig, "calls");
	assert_shown(rig, "leaf  tail call");
	rig_keys(rig, "-");
	assert_not_shown(rig, "parse");
	rig_keys(rig, "+");
	assert_shown(rig, "▸ compute");
	assert_not_shown(rig, "leaf");
	rig_keys(rig, "+ . . + + j");
	assert_call(rig, 26, 2);
	rig_keys(rig, "-");
	assert_selected(rig, "▸ compute");
}

TEST(siblings_and_callers)
{
	RIG(rig_calls);
	rig_keys(rig, "2 * j .");
	assert_call(rig, 13, 1);
	rig_keys(rig, ". j . .");
	assert_call(rig, 26, 2);
	assert_shown(rig, "the last call that its caller made");
	rig_keys(rig, "u ,");
	assert_call(rig, 13, 1);
	rig_keys(rig, "u");
	assert_call(rig, 0, 0);
	rig_keys(rig, "< <Enter>");
	assert_int_equal(rig->ui->view, VIEW_INSNS);
	assert_int_equal(rig_place(rig).idx, 13);
}

TEST(an_emulated_run_ranks_by_instructions_until_asked)
{
	RIG("meta backend emulate; process 100; on main; tnt TTTTTTNTN; tsc 1000100; tip leaf;"
	    "tsc 1009000; tnt T; tnt TTTN; tsc 1009100; off");
	rig_keys(rig, "2 H");
	assert_selected(rig, "parse");
	assert_shown(rig, "emulated times");
	rig_keys(rig, "u T H");
	assert_not_shown(rig, "ranks by time");
	assert_true(rig_call(rig).first_idx > 4);
}

static struct call longest_by_looking(struct rig *rig, enum yardstick yardstick)
{
	struct call_search search = call_search_in(0, 0, INT64_MAX, FORWARD);
	struct call call, best = { 0 };
	for (bool found = true; found;) {
		assert_ok(call_search_next(rig->index, &search, &call, &found));
		int order = yardstick == YARDSTICK_TIME
				    ? COMPARE(call_ticks(&call), call_ticks(&best))
				    : 0;
		if (call.depth == 1 && (order ?: COMPARE(call_insns(&call), call_insns(&best))) > 0)
			best = call;
	}
	return best;
}

TEST(the_longest_child_is_found_among_many_chunks)
{
	RIG("set psb-period 100; process 100; run 20000");
	rig_keys(rig, "2 H");
	assert_call(rig, longest_by_looking(rig, YARDSTICK_TIME).first_idx, 1);
	rig_keys(rig, "u T H");
	assert_call(rig, longest_by_looking(rig, YARDSTICK_INSNS).first_idx, 1);
}

static bool cancel_half_way(void *context, uint64_t done, uint64_t total)
{
	(void)context;
	return done < total / 2;
}

TEST(comparing_children_can_be_cancelled)
{
	RIG("set psb-period 100; process 100; run 20000");
	struct call call = rig_call(rig);
	bool found;
	struct error *err =
		call_longest_child(rig->index, &call, YARDSTICK_INSNS,
				   &(struct progress){ cancel_half_way }, &call, &found);
	assert_true(err && err->kind == ERROR_CANCELLED);
	error_destroy(err);
}

TEST(rows_are_the_same_going_up_as_going_down)
{
	RIG("set psb-period 64; process 100; run 600; ovf compute; run 300");
	rig_keys(rig, "2 * . * . * g");
	ARRAY(struct call) seen = { 0 };
	for (struct call call = rig_call(rig);
	     !seen.count || call_compare(&call, array_last(&seen)); call = rig_call(rig)) {
		array_add(&seen, call);
		rig_keys(rig, "j");
	}
	assert_true(seen.count > 50);
	for (size_t i = seen.count; i--; rig_keys(rig, "k"))
		assert_call(rig, seen.at[i].first_idx, seen.at[i].depth);
	array_deinit(&seen);
}

TEST(a_search_opens_the_way_to_its_match)
{
	RIG(rig_calls);
	rig_keys(rig, "2 - /ea <Enter> n");
	assert_call(rig, 21, 2);
	assert_shown(rig, "▾ compute");
	rig_keys(rig, "N N");
	assert_shown(rig, "no 'ea' further back in this thread");
}

TEST(a_gap_is_a_line_between_calls_that_it_cuts)
{
	RIG(rig_incident);
	rig_keys(rig, "2 e");
	assert_screens(rig, "calls_gap");
	assert_role(rig, "!! gap", ROLE_GAP);
	assert_int_equal(rig_call(rig).depth, 0);
}

TEST(a_deep_tree_slides_to_the_selection)
{
	CLEANUP(free) char *script = rig_recursion(5000);
	RIG(script);
	rig_type(rig, ":64004");
	rig_keys(rig, "2");
	assert_selected(rig, "4924");
	assert_selected(rig, "parse");
	rig_keys(rig, "g G");
	assert_call(rig, 64012, 4924); /* the first that is folded on the way to the last call */
	rig_keys(rig, "g * G");
	assert_call(rig, 65004, 5001);
}

TEST(names_are_escaped)
{
	RIG("set untimed; process 100 \033[2J日本語%s%n; run 60; ovf leaf; run 20");
	rig_keys(rig, "2");
	assert_screens(rig, "hostile_call_tree");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_tree_unfolds_and_folds),
		cmocka_unit_test(siblings_and_callers),
		cmocka_unit_test(an_emulated_run_ranks_by_instructions_until_asked),
		cmocka_unit_test(the_longest_child_is_found_among_many_chunks),
		cmocka_unit_test(comparing_children_can_be_cancelled),
		cmocka_unit_test(rows_are_the_same_going_up_as_going_down),
		cmocka_unit_test(a_search_opens_the_way_to_its_match),
		cmocka_unit_test(a_gap_is_a_line_between_calls_that_it_cuts),
		cmocka_unit_test(a_deep_tree_slides_to_the_selection),
		cmocka_unit_test(names_are_escaped),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
