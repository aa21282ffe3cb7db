/* tests/ui_threads_test.c: changing thread, by key and from the list. */
#include "tests/rig.h"

TEST(the_screens_are_as_they_were)
{
	RIG(rig_incident);
	rig_keys(rig, "e t");
	assert_screens(rig, "threads");
}

TEST(a_running_thread_is_met_at_the_same_tsc)
{
	RIG("process 100; thread 101; run 5000; pause; select 100; at 1001500; run 10; pause");
	uint64_t tsc = step_tsc(&rig->ui->selection.step);
	rig_keys(rig, "J");
	assert_shown(rig, "toy 101 was running at");

	struct place at = rig_place(rig);
	struct executed here, next;
	assert_ok(instruction_at(rig->index, 1, at.idx, &here));
	assert_ok(instruction_at(rig->index, 1, at.idx + 1, &next));
	assert_true(at.thread == 1 && here.tsc <= tsc && tsc < next.tsc);
}

TEST(a_thread_that_was_not_running_says_where_it_was)
{
	RIG(rig_incident);
	rig_type(rig, ":101:1500");
	rig_keys(rig, "K");
	assert_shown(rig, "server 100 was not running traced code at");
	assert_selected(rig, "off CPU");
	rig_keys(rig, "K");
	assert_shown(rig, "late 102 was not running yet at");
	rig_keys(rig, "G K");
	assert_shown(rig, "worker 101 was no longer running at");
}

TEST(going_round_the_threads_does_not_drift)
{
	RIG(rig_incident);
	rig_type(rig, ":101:1501");
	rig_keys(rig, "K");
	struct place in_server = rig_place(rig);
	rig_keys(rig, "K K J J");
	assert_place(rig, in_server);
	rig_keys(rig, "J");
	assert_place(rig, place_of_insn(1, 1501));
	rig_keys(rig, "J J <");
	assert_place(rig, place_of_insn(1, 1501));
}

TEST(the_list_filters_searches_and_picks)
{
	RIG(rig_incident);
	rig_keys(rig, "t /late <Enter>");
	assert_selected(rig, "late 102");
	rig_keys(rig, "& 101 <Enter>");
	assert_not_shown(rig, "late");
	rig_keys(rig, "<Enter>");
	assert_shown(rig, "[1 insns]");
	assert_int_equal(rig_place(rig).thread, 1);
	rig_keys(rig, "t & none <Enter> <Enter> j");
	assert_shown(rig, "No thread has that");
}

TEST(a_thread_that_cannot_be_decoded_shows_its_reason)
{
	RIG("process 100; run 10; pause; thread 101 idle; thread 102 broken; bytes 11 22 33");
	rig_keys(rig, "J");
	assert_shown(rig, "broken 102");
	assert_shown(rig, "This thread cannot be decoded: these packets do not begin with a PSB");
	rig_keys(rig, "t");
	assert_selected(rig, "! these packets do not begin");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_screens_are_as_they_were),
		cmocka_unit_test(a_running_thread_is_met_at_the_same_tsc),
		cmocka_unit_test(a_thread_that_was_not_running_says_where_it_was),
		cmocka_unit_test(going_round_the_threads_does_not_drift),
		cmocka_unit_test(the_list_filters_searches_and_picks),
		cmocka_unit_test(a_thread_that_cannot_be_decoded_shows_its_reason),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
