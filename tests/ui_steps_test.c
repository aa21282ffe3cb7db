/* tests/ui_steps_test.c: stepping by calls, and the stack, in the instruction view. */
#include "tests/rig.h"

static void assert_leads(struct rig *rig, uint64_t from, const char *keys, uint64_t to)
{
	CLEANUP(free) char *command = xasprintf(":%llu", (unsigned long long)from);
	rig_type(rig, command);
	rig_keys(rig, keys);
	assert_int_equal(rig_place(rig).idx, to);
}

TEST(a_step_passes_over_a_call_both_ways)
{
	RIG(rig_calls);
	assert_leads(rig, 2, ".", 3);
	assert_leads(rig, 3, ".", 10);
	assert_leads(rig, 10, ",", 3);
	assert_leads(rig, 17, ".", 30);
	assert_leads(rig, 30, ", ,", 12);
	assert_leads(rig, 9, ".", 10);
	assert_leads(rig, 4, ",", 3);
	assert_leads(rig, 0, ",", 0);
	assert_shown(rig, "the trace begins");
}

TEST(enter_goes_into_the_next_call)
{
	RIG(rig_calls);
	assert_leads(rig, 3, "<Enter>", 4);
	assert_leads(rig, 23, "<Enter>", 26);
	assert_leads(rig, 23, "<Enter> <", 23);
	assert_leads(rig, 28, "<Enter>", 28);
	assert_shown(rig, "compute makes no more calls");
}

TEST(stepping_out_goes_to_the_call_or_past_the_return)
{
	RIG(rig_calls);
	assert_leads(rig, 27, "u", 25);
	assert_leads(rig, 27, "u u", 17);
	assert_leads(rig, 21, "U", 23);
	assert_leads(rig, 21, "U U", 30);
	assert_leads(rig, 16, "u", 14);
	assert_leads(rig, 2, "u", 2);
	assert_shown(rig, "the call to main is not in the trace");
}

TEST(a_return_matches_the_call_that_began_its_tail_calls)
{
	RIG(rig_calls);
	assert_leads(rig, 17, "%", 29);
	assert_leads(rig, 29, "%", 17);
	assert_leads(rig, 12, "%", 16);
	assert_leads(rig, 16, "%", 12);
	assert_leads(rig, 6, "%", 9);
}

TEST(a_step_that_meets_a_gap_says_so)
{
	RIG("process 100; on main; tnt TT; ovf compute; tnt TT; off");
	rig_type(rig, ":3");
	rig_keys(rig, ".");
	assert_shown(rig, "met a gap");
	rig_type(rig, ":4");
	rig_keys(rig, "%");
	assert_shown(rig, "parse does not return in the trace");
}

/* Counting calls and returns is slow, but owes nothing to the index of calls. */
TEST(steps_agree_with_counting_across_chunks)
{
	RIG("set psb-period 64; process 100; run 3000");
	uint64_t open[8], count = index_thread(rig->index, 0)->insn_count;
	size_t depth = 0, checked = 0;
	for (uint64_t idx = 0; idx + 1 < count; idx++) {
		struct executed executed;
		assert_ok(instruction_at(rig->index, 0, idx, &executed));
		if (executed.insn.class == INSN_CALL) {
			assert_true(depth < ARRAY_LEN(open));
			open[depth++] = idx;
		} else if (executed.insn.class == INSN_RETURN && depth) {
			uint64_t call = open[--depth];
			assert_leads(rig, call, ".", idx + 1);
			assert_leads(rig, idx + 1, ",", call);
			checked++;
		}
	}
	assert_true(checked > 100);
}

TEST(the_side_pane_has_the_stack_and_the_counts)
{
	RIG(rig_calls);
	rig_type(rig, ":26");
	assert_screens(rig, "insns_stack");
	assert_shown(rig, "3 times");
	rig_keys(rig, "T");
	assert_shown(rig, "12 insns");
}

TEST(the_stack_says_what_it_does_not_know)
{
	RIG("process 100; on after_leaf; tnt T; tip after_indirect; tnt TT; tsc; ovf leaf_return; "
	    "tip "
	    "after_leaf; off");
	assert_shown(rig, "#1 main");
	assert_shown(rig, "callers precede the trace");
	rig_keys(rig, "e");
	assert_shown(rig, "callers are not known");
}

TEST(a_frame_is_chosen_by_key_or_mouse)
{
	RIG(rig_calls);
	assert_leads(rig, 26, "<Tab> j j <Enter>", 17);
	rig_type(rig, ":26");
	rig_click(rig, "#1 compute");
	assert_int_equal(rig_place(rig).idx, 25);
	rig_click(rig, "imul");
	assert_int_equal(rig_place(rig).idx, 19);

	rig_resize(rig, 80, 24);
	assert_not_shown(rig, "#0");
	rig_keys(rig, "<Tab>");
	assert_shown(rig, "#0 compute");
}

TEST(a_deep_stack_shows_either_end)
{
	CLEANUP(free) char *script = rig_recursion(5000);
	RIG(script);
	rig_type(rig, ":65000");
	assert_shown(rig, "5,001 frames");
	rig_keys(rig, "<Tab> G");
	assert_shown(rig, "#5000 main");
	rig_keys(rig, "k <Enter>");
	assert_int_equal(rig_place(rig).idx, 25);
}

TEST(a_whole_name_finds_each_call_and_no_return)
{
	RIG(rig_calls);
	assert_leads(rig, 0, "/leaf <Enter>", 15);
	assert_leads(rig, 15, "n n", 26);
	assert_leads(rig, 26, "N", 21);
	assert_leads(rig, 18, "/compute <Enter>", 18);
	assert_leads(rig, 18, "/comp <Enter>", 23);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_step_passes_over_a_call_both_ways),
		cmocka_unit_test(enter_goes_into_the_next_call),
		cmocka_unit_test(stepping_out_goes_to_the_call_or_past_the_return),
		cmocka_unit_test(a_return_matches_the_call_that_began_its_tail_calls),
		cmocka_unit_test(a_step_that_meets_a_gap_says_so),
		cmocka_unit_test(steps_agree_with_counting_across_chunks),
		cmocka_unit_test(the_side_pane_has_the_stack_and_the_counts),
		cmocka_unit_test(the_stack_says_what_it_does_not_know),
		cmocka_unit_test(a_frame_is_chosen_by_key_or_mouse),
		cmocka_unit_test(a_deep_stack_shows_either_end),
		cmocka_unit_test(a_whole_name_finds_each_call_and_no_return),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
