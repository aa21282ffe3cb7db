/* tests/ui_funcs_test.c: the profile, the tree, callers and callees, and the list of calls. */
#include "analysis/call_series.h"
#include "tests/recorded.h"
#include "ui/ranks.h"

static const struct totals *selected_totals(const struct rig *rig)
{
	const struct ranks *ranks = ui_state(rig->ui);
	return &ranks->outline->totals.at[ranks_node(ranks->scroller.selected)];
}

TEST(each_page_has_its_screen)
{
	RIG(rig_incident);
	rig_keys(rig, "jjjj 6");
	assert_selected(rig, "parse");
	assert_screens(rig, "funcs");
	rig_keys(rig, "f g - *");
	assert_screens(rig, "funcs_tree");
	rig_type(rig, "/compute");
	rig_keys(rig, "c");
	assert_screens(rig, "funcs_neighbours");
	rig_keys(rig, "<Enter>");
	assert_screens(rig, "funcs_calls");
}

TEST(hostile_names_stay_text_and_no_time_is_made_up)
{
	CLEANUP(rig_close) struct rig *workshop = rig_open("process 100");
	recorded_enter_folder(workshop);
	recorded_run("objcopy --redefine-sym 'sum=\033[2J日本%%n%0200d' '%s/tests/lined' '\a語.so'",
		     0, BUILD_FOLDER);
	CLEANUP(free) char *folder = getcwd(NULL, 0);
	CLEANUP(free)
	char *script =
		xasprintf("set untimed; process 100 \033[31m日本; map 0x900000 0x2000 %s/\a語.so;"
			  "psb; on 0x901000; tnt TNT; off; thread 101 %%s%%n; run 60; pause",
			  folder);
	RIG(script);
	rig_keys(rig, "6 iiiii");
	assert_screens(rig, "hostile_funcs");
	assert_not_shown(rig, "time");
	rig_keys(rig, "G k <Enter>");
	assert_screens(rig, "hostile_calls");
	assert_not_shown(rig, "duration");
}

TEST(an_emulated_run_ranks_by_instructions_until_time_is_asked_for)
{
	RIG("meta backend emulate; process 100; run 900; pause");
	rig_keys(rig, "6 g");
	assert_shown(rig, "by own instructions");
	assert_int_equal(selected_totals(rig)->self_insns,
			 recorded_number(rig, "SELECT max(self_insns) FROM functions"));
	rig_keys(rig, "I");
	assert_int_equal(selected_totals(rig)->self_insns,
			 recorded_number(rig, "SELECT min(self_insns) FROM functions"));
	rig_keys(rig, "iii");
	assert_shown(rig, "by own time");
	assert_selected(rig, "write_out");
	rig_keys(rig, "1 T 6");
	assert_shown(rig, "by own instructions");
	assert_selected(rig, "write_out");
	rig_keys(rig, "T H");
	assert_shown(rig, " ns");
	assert_not_shown(rig, "3 instructions");
}

TEST(one_thread_follows_the_selection)
{
	RIG(rig_incident);
	rig_keys(rig, "6 a");
	for (int i = 0; i < 2; i++) {
		const struct ranks *ranks = ui_state(rig->ui);
		const struct thread_summary *thread =
			index_thread(rig->index, rig_place(rig).thread);
		uint64_t sum = 0;
		for (size_t node = 1; node < ranks->outline->nodes.count; node++)
			sum += ranks->outline->totals.at[node].self_insns;
		assert_int_equal(sum, thread->insn_count);
		assert_shown(rig, thread->comm);
		rig_keys(rig, "J 6");
	}
}

TEST(the_tree_folds_filters_and_searches)
{
	RIG("process 100; run 900; pause");
	rig_keys(rig, "O 6 f g -");
	assert_not_shown(rig, "parse");
	rig_type(rig, "/leaf");
	assert_selected(rig, "leaf");
	rig_keys(rig, "u");
	assert_selected(rig, "▾ ");
	rig_type(rig, "&compute");
	assert_shown(rig, "main");
	assert_not_shown(rig, "parse");
	rig_keys(rig, "++");
	assert_selected(rig, "leaf");
	rig_type(rig, "&nothing");
	assert_shown(rig, "No function or object has 'nothing'");
	rig_keys(rig, "<Enter>");
	assert_shown(rig, "select a function first");
}

static void assert_walks_in_order(struct rig *rig, uint32_t function, enum direction direction)
{
	CLEANUP(free)
	char *sql = xasprintf("SELECT count(*) FROM calls WHERE function ="
			      " (SELECT function FROM functions WHERE number = %u)",
			      function);
	CLEANUP(call_series_destroy)
	struct call_series *series = call_series_create(rig->index, function, ALL_THREADS);
	struct call call;
	bool found;
	int64_t count = 0;
	assert_ok(call_series_end(series, -direction, &call, &found));
	for (; found; count++) {
		struct call before = call, afresh = call;
		assert_ok(call_series_step(series, &call, direction, &found));
		assert_int_equal(call_series_compare(&call, &before), found ? direction : 0);
		if (count % 97)
			continue;
		CLEANUP(call_series_destroy)
		struct call_series *other = call_series_create(rig->index, function, ALL_THREADS);
		assert_ok(call_series_step(other, &afresh, direction, &found));
		assert_int_equal(call_series_compare(&call, &afresh), 0);
	}
	assert_int_equal(count, recorded_number(rig, sql));
}

TEST(calls_of_all_threads_come_once_each_in_order_of_time)
{
	static const char *const scripts[] = {
		"set psb-period 256; process 100; run 9000; pause; thread 101; at 1000000; run "
		"9000; "
		"pause; thread 102; at 1004000; run 500; ovf leaf; run 500; pause",
		"set untimed; process 100; run 2000; pause; thread 101; run 2000; pause",
		"process 100; run 900000; pause",
	};
	for (size_t i = 0; i < ARRAY_LEN(scripts); i++) {
		RIG(scripts[i]);
		uint32_t leaf = recorded_number(
			rig, "SELECT number FROM functions WHERE function = 'leaf'");
		assert_walks_in_order(rig, leaf, FORWARD);
		assert_walks_in_order(rig, leaf, BACKWARD);
	}
}

TEST(a_call_leads_to_its_instructions_and_back)
{
	RIG(rig_incident);
	rig_keys(rig, "6");
	rig_type(rig, "/compute");
	rig_keys(rig, "<Enter> g j <Enter>");
	assert_int_equal(rig->ui->view, VIEW_INSNS);
	assert_int_equal(rig_place(rig).idx,
			 recorded_number(rig,
					 "SELECT first_idx FROM calls WHERE function = 'compute'"
					 " ORDER BY start_ns LIMIT 1 OFFSET 1"));
	rig_keys(rig, "<");
	assert_shown(rig, "Calls of compute");
	rig_keys(rig, "q");
	assert_selected(rig, "compute");
	assert_int_equal(rig->ui->view, VIEW_FUNCS);
}

TEST(a_call_that_was_cut_is_never_the_slowest)
{
	RIG("meta backend emulate; process 100; psb; on main; tnt TN; tip after_parse; tnt TT;"
	    "tnt TTTTTTTTTTTT; ovf");
	rig_keys(rig, "6 H");
	assert_shown(rig, "no call of it from start to end");
	rig_type(rig, "/parse");
	rig_keys(rig, "H");
	assert_shown(rig, "the slowest of 1 call: 10 instructions · left out 1 cut short");
}

TEST(hidden_libraries_are_charged_to_their_callers)
{
	RECORDED("-g -O0");
	rig_keys(rig, "6 f");
	rig_type(rig, "/descend");
	rig_keys(rig, "u");
	const struct totals before = *selected_totals(rig);
	rig_keys(rig, "X");
	assert_selected(rig, "main");
	assert_shown(rig, "hiding ");
	assert_true(selected_totals(rig)->self_insns > before.self_insns);
	assert_int_equal(selected_totals(rig)->total_insns, before.total_insns);
	rig_type(rig, "/compare");
	rig_keys(rig, "u");
	assert_selected(rig, "main");
	rig_keys(rig, "X");
	assert_int_equal(selected_totals(rig)->self_insns, before.self_insns);

	rig_type(rig, "/spin");
	rig_keys(rig, "H");
	assert_shown(rig, "the slowest of 10 calls");
	rig_keys(rig, "<Enter>");
	assert_int_equal(rig_place(rig).idx,
			 recorded_number(rig, "SELECT first_idx FROM calls WHERE function = 'spin'"
					      " ORDER BY last_idx - first_idx DESC, first_idx"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_page_has_its_screen),
		cmocka_unit_test(hostile_names_stay_text_and_no_time_is_made_up),
		cmocka_unit_test(an_emulated_run_ranks_by_instructions_until_time_is_asked_for),
		cmocka_unit_test(one_thread_follows_the_selection),
		cmocka_unit_test(the_tree_folds_filters_and_searches),
		cmocka_unit_test(calls_of_all_threads_come_once_each_in_order_of_time),
		cmocka_unit_test(a_call_leads_to_its_instructions_and_back),
		cmocka_unit_test(a_call_that_was_cut_is_never_the_slowest),
		cmocka_unit_test(hidden_libraries_are_charged_to_their_callers),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
