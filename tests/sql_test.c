/* tests/sql_test.c: the virtual tables, and what a query may do. */
#include "base/text.h"
#include "storage/query.h"
#include "tests/inspect.h"

static void record_two_threads(void **state)
{
	SCRIPT("set psb-period 100; process 1; run 3000; pause; thread 2; run 2000; pause");
}

#define assert_plan(sql, expected)                                                         \
	do {                                                                               \
		CLEANUP(free)                                                              \
		char *plan_ = query_text(subject_index(state), "EXPLAIN QUERY PLAN " sql); \
		assert_contains(plan_, expected);                                          \
		assert_null(strstr(plan_, "B-TREE"));                                      \
	} while (0)

TEST(conditions_and_order_are_pushed_down)
{
	record_two_threads(state);
	assert_plan("SELECT ip FROM instructions WHERE thread = 1 AND idx >= 5 ORDER BY idx DESC",
		    "1:thread= idx>");
	assert_plan("SELECT ip FROM instructions WHERE tsc < 9 ORDER BY thread, idx", "0:tsc<");
	assert_plan("SELECT tsc FROM tsc_ranges WHERE thread = 0 AND last_idx > 7 ORDER BY tsc",
		    "0:thread= idx>");
	assert_plan("SELECT disasm FROM events JOIN instructions USING (thread, idx)",
		    "idx= thread=");
}

static char *with_column(const char *clause, const char *column)
{
	struct text text = { 0 };
	for (; *clause; clause++)
		text_add_bytes(&text, *clause == '@' ? column : clause,
			       *clause == '@' ? strlen(column) : 1);
	return text_take(&text);
}

TEST(pushing_down_changes_no_result)
{
	record_two_threads(state);
	const char *const clauses[] = {
		"WHERE thread = 1 AND @ BETWEEN 100 AND 260 ORDER BY @ DESC",
		"WHERE @ > 1990.5 AND @ < 2040.5 ORDER BY thread DESC, @ DESC",
		"WHERE thread IN (1, 0) AND @ < 90 ORDER BY @, thread",
		"WHERE thread IN (1, 0) AND @ IN (0, 40, 80, 39, 79) ORDER BY thread, @",
		"WHERE @ = '40' OR @ = 39 OR tsc = 1000080 ORDER BY thread, @",
		"WHERE tsc > 1000040 AND tsc <= 1000200 AND @ > -5",
		"WHERE thread = 7 OR @ = NULL OR @ < -1",
		"WHERE @ < 'text' AND thread = 1.0 AND tsc < 1e300 ORDER BY @ LIMIT 3 OFFSET 7",
	};
	const char *const tables[][2] = { { "instructions", "idx" },
					  { "tsc_ranges", "first_idx" },
					  { "tsc_ranges", "last_idx" } };
	for (size_t i = 0; i < ARRAY_LEN(clauses) * ARRAY_LEN(tables); i++) {
		const char *const *table = tables[i % ARRAY_LEN(tables)];
		CLEANUP(free) char *rest = with_column(clauses[i / ARRAY_LEN(tables)], table[1]);
		assert_same_as_plain_table(state, table[0], rest);
	}
}

TEST(ranges_tile_each_thread)
{
	record_two_threads(state);
	assert_query("SELECT thread, sum(last_idx - first_idx + 1), min(prev_tsc < tsc) FROM "
		     "tsc_ranges GROUP BY thread",
		     "0 3000 1; 1 2000 1");
	assert_query("SELECT count(*) FROM tsc_ranges r JOIN instructions i ON i.thread = r.thread "
		     "AND idx BETWEEN first_idx AND last_idx AND i.tsc = r.tsc",
		     "5000");
}

static struct error *run_query(void **state, const char *sql)
{
	CLEANUP(query_close) struct query *query = NULL;
	const struct value *row;
	return query_open(subject_index(state), sql, &query) ?: query_next(query, &row);
}

TEST(a_query_can_only_read)
{
	record_two_threads(state);
	assert_fails(run_query(state, "DELETE FROM threads"), "read-only");
	assert_fails(run_query(state, "VACUUM INTO 'copy'"), "read-only");
	assert_fails(run_query(state, "ATTACH 'other' AS other"), "not authorized");
	assert_fails(run_query(state, "SELECT load_extension('x')"), "not authorized");
	assert_fails(run_query(state, "SELECT 1; SELECT 2"), "one statement");
	assert_ok(run_query(state, "SELECT 1; -- done"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SUBJECT_TEST(conditions_and_order_are_pushed_down),
		SUBJECT_TEST(pushing_down_changes_no_result),
		SUBJECT_TEST(ranges_tile_each_thread),
		SUBJECT_TEST(a_query_can_only_read),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
