/* tests/ui_events_test.c: the list of errors and events. */
#include "tests/rig.h"

TEST(the_screens_are_as_they_were)
{
	RIG(rig_incident);
	rig_keys(rig, "e 5");
	assert_screens(rig, "events");
}

TEST(it_opens_near_the_selection_and_leaves_it_alone)
{
	RIG(rig_incident);
	rig_type(rig, ":405");
	rig_keys(rig, "5");
	assert_selected(rig, "overflow");
	rig_keys(rig, "1");
	assert_place(rig, place_of_insn(0, 405));
	rig_keys(rig, "5 g q <");
	assert_place(rig, place_of_insn(0, 405));
}

TEST(a_filter_by_name_leads_to_the_error)
{
	RIG(rig_incident);
	rig_keys(rig, "5 & PTE_N <Tab> <Enter>");
	assert_shown(rig, "only 'pte_nomap' · 1 error · 0 events");
	assert_selected(rig, "worker 101");
	rig_keys(rig, "<Enter>");
	assert_shown(rig, "[1 insns]");
	assert_selected(rig, "gap · pte_nomap");
	assert_int_equal(rig_place(rig).thread, 1);
}

TEST(a_filter_takes_kinds_and_can_be_lifted)
{
	RIG(rig_incident);
	rig_resize(rig, 80, 24);
	rig_keys(rig, "5 \\ errors <Enter>");
	assert_shown(rig, "2 errors · 0 events");
	assert_not_shown(rig, "trace_on");
	rig_keys(rig, "<F4> nothing <Enter> j , <Space> n e");
	assert_selected(rig, "gap · overflow");
	rig_keys(rig, "5");
	assert_shown(rig, "Nothing here passes the filter 'nothing'");
	rig_keys(rig, "& <Enter>");
	assert_shown(rig, "trace_on");
}

TEST(the_same_kind_is_followed_across_threads)
{
	RIG(rig_incident);
	rig_keys(rig, "5 /thread_exit <Enter>");
	assert_selected(rig, "worker 101");
	rig_keys(rig, ".");
	assert_selected(rig, "late 102");
	rig_keys(rig, ".");
	assert_shown(rig, "this is the last thread_exit");
	rig_keys(rig, ",");
	assert_selected(rig, "worker 101");
}

TEST(an_event_is_not_confused_with_an_error_of_its_name)
{
	RIG(rig_incident);
	rig_keys(rig, "e 5 .");
	assert_shown(rig, "this is the last overflow");
	assert_selected(rig, "! overflow");
}

TEST(gaps_are_visited_in_order_of_time)
{
	RIG(rig_incident);
	rig_keys(rig, "5 G E");
	assert_selected(rig, "pte_nomap");
	rig_keys(rig, "E E");
	assert_selected(rig, "! overflow");
	assert_shown(rig, "[5 events]");
	assert_shown(rig, "no more gaps that way");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_screens_are_as_they_were),
		cmocka_unit_test(it_opens_near_the_selection_and_leaves_it_alone),
		cmocka_unit_test(a_filter_by_name_leads_to_the_error),
		cmocka_unit_test(a_filter_takes_kinds_and_can_be_lifted),
		cmocka_unit_test(the_same_kind_is_followed_across_threads),
		cmocka_unit_test(an_event_is_not_confused_with_an_error_of_its_name),
		cmocka_unit_test(gaps_are_visited_in_order_of_time),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
