/* tests/ui_insns_test.c: the instruction view, and the keys that every view shares. */
#include "tests/rig.h"

TEST(the_screens_are_as_they_were)
{
	RIG(rig_incident);
	assert_screens(rig, "insns_start");
	rig_keys(rig, "ma e mb k k k z");
	assert_screens(rig, "insns_pause_and_gap");
	rig_keys(rig, "?");
	assert_screens(rig, "help");
}

TEST(hostile_names_stay_text)
{
	RIG("meta backend emulate; warn \033]0x\a%n%s was not recorded;"
	    "process 100 \033[2J%n\r\xff; run 5; pause; wait 10;"
	    "map 0x7000 0x1000 /日本語のとても長い名前のライブラリ\033[31m.so; tsc; on 0x7010; off;"
	    "thread 101 日本語e\u0301\xe2\x80\xae; run 5; pause");
	rig_keys(rig, "e");
	assert_screens(rig, "hostile_insns");
	rig_keys(rig, "5");
	assert_screens(rig, "hostile_events");
	rig_keys(rig, "t");
	assert_shown(rig, "\\x1b[2J%n\\x0d\\xff 100");
	rig_keys(rig, "W");
	assert_shown(rig, "\\x1b]0x\\x07%n%s was not recorded");
}

TEST(flow_is_spelt_out)
{
	RIG("process 100; on main; tnt TNTN; tip leaf; tnt T; fup compute; off");
	assert_shown(rig, "call    parse                 →  ");
	assert_shown(rig, "call    rax                   → leaf ");
	assert_shown(rig, "ret                           ← main ");
	assert_shown(rig, " main+0xe  toy ");
	assert_role(rig, "call    ", ROLE_CALL);
	assert_role(rig, "ret ", ROLE_RETURN);
	assert_role(rig, "not taken", ROLE_NOT_TAKEN);
	assert_role(rig, "401001", ROLE_ADDRESS);
}

TEST(every_instruction_is_reached_by_scrolling_either_way)
{
	RIG("set psb-period 128; process 100; run 700; pause; wait 50; run 700; pause");
	rig_resize(rig, 40, 10);
	uint64_t count = index_thread(rig->index, 0)->insn_count, seen = 0;
	for (struct place last = { 0 }; place_compare(last, rig_place(rig)); rig_keys(rig, "j")) {
		last = rig_place(rig);
		if (last.seq == SEQ_INSN)
			assert_int_equal(last.idx, seen++);
	}
	assert_int_equal(seen, count);
	for (struct place last = { 1 }; place_compare(last, rig_place(rig)); rig_keys(rig, "k")) {
		last = rig_place(rig);
		if (last.seq == SEQ_INSN)
			assert_int_equal(last.idx, --seen);
	}
	assert_int_equal(seen, 0);
}

TEST(a_page_leaves_no_row_unseen)
{
	RIG("process 100; code 0x9000 90 90 90 90 90 90 90 90 90 90 90 90 90 90 90 90 90 90 90 90 "
	    "90 90 90 90 90 90 90 90 90 90 90 90 90 90 ff e0; wait 1; on 0x9000; off 0x1");
	rig_resize(rig, 80, 15);
	assert_shown(rig, " 9006 ");
	assert_not_shown(rig, " 9007 ");
	rig_keys(rig, "<Space>");
	assert_shown(rig, " 9006 ");
	assert_not_shown(rig, " 9005 ");
	rig_keys(rig, "b");
	assert_selected(rig, " 9000 ");
}

TEST(a_pause_is_one_row_with_its_length)
{
	RIG("cpu 0; process 100; switch 100; on write_out; off; switch 0; wait 229980; switch 100;"
	    "at 1270000; tsc; on after_syscall; off 0x1");
	rig_keys(rig, "j j");
	assert_selected(rig, "away ~270 µs, 230 µs off CPU");
	assert_shown(rig, "switch_out");
	rig_keys(rig, "j");
	assert_selected(rig, "ret");
}

TEST(the_emulator_is_never_taken_for_the_program)
{
	RIG("meta backend emulate; process 100; on write_out; off; packet remark 1 202;"
	    "wait 5000; tsc; packet remark 3; wait 2000; tsc; on leaf; fup leaf_return; off;"
	    "packet remark 2; wait 45000; tsc; on leaf_return; off 0x1");
	assert_shown(rig, "away ~7.00 µs · system call futex · 2.00 µs the emulator's");
	assert_shown(rig, "(jit 45.0 µs)");
	rig_type(rig, "/futex");
	assert_selected(rig, "futex");
	rig_resize(rig, 80, 24);
	for (const char *view = "15t?W"; *view; view++) {
		rig_keys(rig, (char[]){ *view, 0 });
		assert_shown(rig, "emulated times");
	}
}

TEST(without_timestamps_there_is_no_time_column)
{
	RIG("set untimed; process 100; run 100; pause; thread 101; run 100; pause");
	assert_not_shown(rig, "time (ms)");
	assert_not_shown(rig, "~");
	rig_keys(rig, "j j J");
	assert_shown(rig, "no timestamps to go by");
}

TEST(gaps_are_visited_in_every_thread)
{
	RIG(rig_incident);
	rig_keys(rig, "e");
	assert_selected(rig, "gap · overflow");
	assert_role(rig, "gap ·", ROLE_GAP);
	rig_keys(rig, "e");
	assert_selected(rig, "pte_nomap");
	assert_shown(rig, "this is the first in worker 101");
	rig_keys(rig, "E");
	assert_selected(rig, "gap · overflow");
}

TEST(recovered_instructions_are_marked)
{
	RIG("process 100; on hop; tip 0x7010; tip leaf; off 0x1");
	assert_shown(rig, "   nop");
	rig_keys(rig, "e j");
	assert_selected(rig, "401047?  lea");
	assert_shown(rig, "· recovered");
}

TEST(the_minimap_is_walked_past_idle_time)
{
	RIG("process 100; run 9; pause; wait 500000; run 9; pause; wait 500000; run 9; pause");
	rig_keys(rig, "}");
	assert_place(rig, place_of_insn(0, 9));
	rig_keys(rig, "} }");
	assert_place(rig, place_of_insn(0, 26));
	rig_keys(rig, "{");
	assert_place(rig, place_of_insn(0, 17));
	rig_keys(rig, "{ {");
	assert_place(rig, place_of_insn(0, 0));
}

TEST(a_search_is_repeated_both_ways_and_highlighted)
{
	RIG(rig_incident);
	rig_type(rig, "/imul eax");
	struct place first = rig_place(rig);
	assert_selected(rig, "imul    eax, edi");
	const struct cell *match = rig_find(rig, "imul");
	assert_true(match[0].emphasis & match[10].emphasis & EMPHASIS_MATCH);
	assert_false(match[11].emphasis & EMPHASIS_MATCH);

	rig_keys(rig, "n");
	assert_true(rig_place(rig).idx > first.idx);
	rig_keys(rig, "N N");
	assert_place(rig, first);
	assert_shown(rig, "no 'imul eax' further back in this thread · n looks the other way");
	rig_keys(rig, "<Esc>");
	assert_false(rig_find(rig, "imul")->emphasis & EMPHASIS_MATCH);

	rig_keys(rig, "G <C-r> overflow <Enter> n");
	assert_true(rig_place(rig).seq != SEQ_INSN);
	assert_selected(rig, "overflow");
}

TEST(marks_and_history_lead_back)
{
	RIG(rig_incident);
	rig_type(rig, ":goto 123");
	rig_keys(rig, "ma");
	rig_type(rig, ":101:2,000");
	assert_place(rig, place_of_insn(1, 2000));
	rig_keys(rig, "'a");
	assert_place(rig, place_of_insn(0, 123));
	rig_keys(rig, "<");
	assert_place(rig, place_of_insn(1, 2000));
	rig_keys(rig, "<C-o> <C-o> <C-o>");
	assert_place(rig, place_of_insn(0, 0));
	assert_shown(rig, "there is no jump to go back through");
	rig_keys(rig, "> > y");
	assert_string_equal(rig_clipboard(), "101:2000");
	rig_keys(rig, "'z");
	assert_shown(rig, "there is no mark 'z'");
}

TEST(the_history_forgets_its_oldest_jumps)
{
	RIG(rig_incident);
	for (int i = 1; i <= MOST_JUMPS + 20; i++) {
		CLEANUP(free) char *command = xasprintf(":%d", i);
		rig_type(rig, command);
	}
	for (int i = 0; i < MOST_JUMPS + 20; i++)
		ui_press(rig->ui, '<');
	assert_int_equal(rig_place(rig).idx, 20);
}

TEST(commands_complete_and_explain_mistakes)
{
	RIG(rig_incident);
	rig_keys(rig, ": next- <Tab>");
	assert_shown(rig, " next-gap  next-match  next-pane");
	rig_keys(rig, "<Enter>");
	assert_selected(rig, "gap · overflow");
	rig_type(rig, ":frobnicate 1");
	assert_shown(rig, "there is no command 'frobnicate'");
	rig_type(rig, ":goto somewhere");
	assert_role(rig, "'somewhere'", ROLE_FAILURE);
	rig_type(rig, ":filter x");
	assert_shown(rig, ":filter does not apply to this view");
	rig_keys(rig, ": <C-c>");
	assert_false(rig->ui->has_quit);
	rig_type(rig, ":q");
	assert_true(rig->ui->has_quit);
}

TEST(help_and_hints_follow_the_keymap)
{
	RIG(rig_incident);
	keymap_bind(&rig->ui->keymap, DO_next_gap, "<F7> x");
	rig_keys(rig, "j");
	assert_shown(rig, "F7 E gap");
	rig_keys(rig, "x ?");
	assert_shown(rig, " F7 x ");
	rig_keys(rig, "<Esc> <Esc>");
	assert_selected(rig, "gap · overflow");
	assert_false(rig->ui->has_quit);
}

TEST(warnings_are_shown_on_opening_and_again_on_request)
{
	RIG("warn the first thing; warn b; warn c; warn the fourth thing; process 100; run 10; "
	    "pause");
	assert_shown(rig, "the first thing");
	assert_shown(rig, "warning: c · W shows all 4");
	rig_keys(rig, "j");
	assert_not_shown(rig, "the first thing");
	rig_keys(rig, "W");
	assert_shown(rig, "the fourth thing");
}

TEST(resizing_keeps_the_selection_in_sight)
{
	RIG(rig_incident);
	rig_keys(rig, "e");
	rig_resize(rig, 99, 8);
	assert_selected(rig, "gap · overflow");
	assert_not_shown(rig, "Stack");
	rig_resize(rig, 100, 50);
	assert_selected(rig, "gap · overflow");
	assert_shown(rig, "Stack");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_screens_are_as_they_were),
		cmocka_unit_test(hostile_names_stay_text),
		cmocka_unit_test(flow_is_spelt_out),
		cmocka_unit_test(every_instruction_is_reached_by_scrolling_either_way),
		cmocka_unit_test(a_page_leaves_no_row_unseen),
		cmocka_unit_test(a_pause_is_one_row_with_its_length),
		cmocka_unit_test(the_emulator_is_never_taken_for_the_program),
		cmocka_unit_test(without_timestamps_there_is_no_time_column),
		cmocka_unit_test(gaps_are_visited_in_every_thread),
		cmocka_unit_test(recovered_instructions_are_marked),
		cmocka_unit_test(the_minimap_is_walked_past_idle_time),
		cmocka_unit_test(a_search_is_repeated_both_ways_and_highlighted),
		cmocka_unit_test(marks_and_history_lead_back),
		cmocka_unit_test(the_history_forgets_its_oldest_jumps),
		cmocka_unit_test(commands_complete_and_explain_mistakes),
		cmocka_unit_test(help_and_hints_follow_the_keymap),
		cmocka_unit_test(warnings_are_shown_on_opening_and_again_on_request),
		cmocka_unit_test(resizing_keeps_the_selection_in_sight),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
