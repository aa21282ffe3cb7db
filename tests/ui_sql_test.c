/* tests/ui_sql_test.c: the SQL view, its prompt and its history. */
#include "analysis/position.h"
#include "analysis/results.h"
#include "base/file.h"
#include "tests/recorded.h"
#include "ui/history.h"

#define NUMBERS "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "

TEST(rows_examples_and_errors_have_their_screens)
{
	RIG(rig_incident);
	rig_keys(rig, "O 8 j");
	assert_screens(rig, "sql_start");
	rig_type(rig,
		 ";SELECT thread, idx, ip, tsc, function, disasm, NULL, 0.5 FROM instructions");
	rig_keys(rig, "jj");
	assert_screens(rig, "sql");
	rig_type(rig, ";SELECT nonsense FROM threads");
	assert_screens(rig, "sql_error");
}

TEST(any_value_is_shown_and_copied_safely)
{
	RIG(rig_incident);
	rig_type(
		rig,
		";SELECT char(27) || '[2J%n' AS \"日本\", x'00ff', 'a' || char(0, 9, 10) || 'b' c");
	assert_screens(rig, "hostile_sql");
	rig_keys(rig, "y");
	assert_string_equal(rig_clipboard(), "\\x1b[2J%n\t00ff\ta\\x00\\x09\\x0ab");
}

TEST(every_example_runs)
{
	RIG(rig_incident);
	rig_keys(rig, "8");
	for (int i = 0; i < 7; i++) {
		rig_keys(rig, "<Enter>");
		assert_not_shown(rig, "Error");
		rig_keys(rig, "; <Enter> j");
	}
	assert_int_equal(rig->ui->answers[DO_query].list.count, 7);
}

static void assert_leads_to(struct rig *rig, const char *sql, const char *position)
{
	struct place at;
	struct step step;
	bool found;
	assert_ok(position_parse(rig->index, position, 0, &at));
	assert_ok(step_seek(rig->index, at, &step, &found));
	rig_type(rig, ":100:0");
	rig_type(rig, sql);
	rig_keys(rig, "<Enter>");
	assert_int_equal(rig->ui->view, VIEW_INSNS);
	assert_place(rig, step.at);
}

TEST(a_row_with_a_position_leads_there)
{
	RIG(rig_incident);
	assert_leads_to(rig, ";SELECT 1 AS thread, 70 AS idx", "101:70");
	assert_leads_to(rig, ";SELECT 102 AS tid, 7 AS first_idx, 5 AS tsc", "102:7");
	assert_leads_to(rig, ";SELECT 1000200 AS tsc", "tsc=1000200");
	assert_leads_to(rig, ";SELECT 101 AS tid, NULL AS idx, 2500 AS time_ns", "101:2.5us");
	assert_leads_to(rig, ";SELECT 300 AS start_ns", "300ns");
	rig_keys(rig, "<");
	assert_selected(rig, "300");

	rig_type(rig, ";SELECT * FROM errors");
	rig_keys(rig, "<Enter>");
	assert_selected(rig, "overflow");
	rig_type(rig, ";SELECT 7 AS idx");
	rig_keys(rig, "<Enter>");
	assert_shown(rig, "this row has no position");
	rig_type(rig, ";SELECT 99 AS thread, 0 AS idx");
	rig_keys(rig, "<Enter>");
	assert_shown(rig, "there is no thread 99");
}

TEST(nothing_can_be_written_attached_or_set)
{
	static const char *const refused[] = {
		";DELETE FROM threads",	     ";ATTACH 'made.db' AS other",
		";VACUUM INTO 'made.db'",    ";CREATE TEMP TABLE threads(x)",
		";PRAGMA hard_heap_limit=1", ";SELECT load_extension('x')",
		";SELECT 1; SELECT 2",
	};
	RIG(rig_incident);
	recorded_enter_folder(rig);
	for (size_t i = 0; i < ARRAY_LEN(refused); i++) {
		rig_type(rig, refused[i]);
		assert_shown(rig, "Error: ");
	}
	assert_int_not_equal(access("made.db", F_OK), 0);
}

TEST(rows_are_sorted_searched_and_scrolled)
{
	RIG(rig_incident);
	rig_type(rig,
		 ";" NUMBERS "SELECT i, printf('%.200c', 'x') || 'end' FROM n LIMIT 500; -- all");
	assert_shown(rig, " so far");
	rig_type(rig, "/321");
	assert_shown(rig, "row 321 of");
	rig_type(rig, "\02299");
	assert_shown(rig, "row 299 of");
	rig_keys(rig, "I");
	assert_selected(rig, "500  xxx");
	rig_keys(rig, "G lllllllllll");
	assert_shown(rig, "row 500 of 500 ");
	assert_selected(rig, "xend");
}

TEST(an_endless_query_is_cancelled_and_keeps_its_rows)
{
	RIG(rig_incident);
	recorded_cancel_work(rig, true);
	rig_type(rig, ";" NUMBERS "SELECT i * 111 FROM n WHERE i < 4");
	assert_shown(rig, "row 1 of 3 so far · cancelled");
	rig_keys(rig, "jj");
	assert_selected(rig, "333");
	rig_keys(rig, "j");
	assert_selected(rig, "333");
	rig_keys(rig, "1 G");
	assert_int_equal(rig_place(rig).idx, index_thread(rig->index, 0)->insn_count);
}

TEST(only_a_window_of_rows_is_held)
{
	RIG(rig_incident);
	CLEANUP(results_close) struct results *results = NULL;
	assert_ok(results_open(rig->index, NUMBERS "SELECT i, zeroblob(9000) FROM n LIMIT 20000",
			       (struct results_order){ 0 }, &results));
	assert_ok(results_fetch(results, INT64_MAX, 50, NULL));
	assert_int_equal(results->seen, 20000);
	assert_true(results->window.count < 5000);
	assert_int_equal(results_row(results, 19950)->integer, 19951);
	assert_null(results_row(results, 100));
	assert_ok(results_fetch(results, 120, 50, NULL));
	assert_int_equal(results_row(results, 100)->integer, 101);
}

TEST(tab_completes_tables_columns_and_keywords)
{
	RIG(rig_incident);
	rig_keys(rig, "; sel <Tab> <Space> insn_c <Tab> <Space> fro <Tab> <Space> tsc_r <Tab>");
	assert_shown(rig, "sql> SELECT insn_count FROM tsc_ranges");
}

TEST(history_is_private_and_outlasts_the_explorer)
{
	RIG(rig_incident);
	recorded_enter_folder(rig);
	assert_ok(history_save("sql_history", "SELECT 111"));
	rig_type(rig, ";SELECT 222");
	rig_keys(rig, ",");
	assert_selected(rig, "111");
	rig_keys(rig, ",");
	assert_shown(rig, "there is no earlier query");
	rig_keys(rig, ".");
	assert_selected(rig, "222");
	rig_keys(rig, "; <Up> <Up>");
	assert_shown(rig, "sql> SELECT 111");

	struct stat status;
	for (int i = 0; i < 2000; i++) {
		CLEANUP(free) char *line = xasprintf("SELECT %200d", i);
		assert_ok(history_save("sql_history", line));
	}
	assert_int_equal(stat("ptscope/sql_history", &status), 0);
	assert_int_equal(status.st_mode & 0777, 0600);
	assert_true(status.st_size < 200000);
	DEINIT(words_deinit) struct words history = { 0 };
	history_load("sql_history", &history);
	assert_contains(history.list.at[0], "SELECT");
	assert_contains(*array_last(&history.list), " 1999");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(rows_examples_and_errors_have_their_screens),
		cmocka_unit_test(any_value_is_shown_and_copied_safely),
		cmocka_unit_test(every_example_runs),
		cmocka_unit_test(a_row_with_a_position_leads_there),
		cmocka_unit_test(nothing_can_be_written_attached_or_set),
		cmocka_unit_test(rows_are_sorted_searched_and_scrolled),
		cmocka_unit_test(an_endless_query_is_cancelled_and_keeps_its_rows),
		cmocka_unit_test(only_a_window_of_rows_is_held),
		cmocka_unit_test(tab_completes_tables_columns_and_keywords),
		cmocka_unit_test(history_is_private_and_outlasts_the_explorer),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
