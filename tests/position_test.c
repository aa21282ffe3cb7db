/* tests/position_test.c: positions as typed, and what a thread was doing at a moment. */
#include "analysis/position.h"
#include "storage/steps.h"
#include "tests/inspect.h"

static char *resolved(void **state, const char *typed)
{
	struct index *index = subject_index(state);
	struct place at;
	CLEANUP(error_destroy)
	struct error *err = position_parse(index, typed, position_default_thread(index), &at);
	if (err)
		return xstrdup(err->message);
	struct text text = { 0 };
	position_format(&text, index, at);
	return text_take(&text);
}

#define assert_position(typed, expected) assert_text(resolved(state, typed), expected)

TEST(every_form_leads_to_its_instruction)
{
	SCRIPT("process 5; thread 6; on hop; tsc 1002000; tip hop; tsc 1004000; tip hop; off 0x1; "
	       "thread 7; run 2000; pause");
	assert_position("3", "6:3");
	assert_position(" 7 : 1,234 ", "7:1234");
	assert_position("7:50%", "7:1000");
	assert_position("7:100 %", "7:1999");
	assert_position("END", "6:5");
	assert_position("tsc=1001999", "6:1");
	assert_position("TSC = 0xf4a10", "6:3");
	assert_position("2us", "6:3");
	assert_position("~0.001 999 ms", "6:1");
	assert_position("9s", "6:5");
	assert_position("7:", "7:0");
}

TEST(a_mistake_is_named)
{
	SCRIPT("set untimed; process 5; run 10; pause");
	assert_position("11", "thread 5 has only 10 instructions");
	assert_position("9:0", "there is no thread '9' in this recording");
	assert_position("101%", "'101%' is not a position");
	assert_position("12.5", "'12.5' is not a position");
	assert_position("tsc=5", "thread 5 has no timestamps");
	assert_position("1ms", "this recording does not say how fast its TSC ran");
}

TEST(a_reused_tid_is_told_apart)
{
	SCRIPT("process 5; thread 6; run 5; pause; exit; wait 9; select 5; thread 6; run 9; pause");
	assert_position("6:end", "6:4");
	assert_position("6.2:end", "6.2:8");
}

static void assert_moment(void **state, uint64_t ticks, enum presence presence, uint64_t idx)
{
	struct moment moment;
	assert_ok(position_at_tsc(subject_index(state), 0, 1000000 + ticks, &moment));
	assert_int_equal(moment.presence, presence);
	assert_int_equal(moment.at.idx, idx);
}

static uint64_t ip_at(void **state, struct place at)
{
	struct step step;
	bool found;
	assert_ok(step_seek(subject_index(state), at, &step, &found));
	return step.note.ip;
}

TEST(a_time_leads_to_an_address_where_all_code_is_missing)
{
	SCRIPT("process 5; on 0x9000");
	for (int i = 1; i <= 100; i++)
		SCRIPT("wait 10; tsc; tip %d", 0x9000 + i);
	for (uint64_t i = 1; i <= 100; i++) {
		CLEANUP(free) char *typed = xasprintf("%dns", (int)i * 10 + 5);
		struct place at;
		assert_ok(position_parse(subject_index(state), typed, 0, &at));
		assert_int_equal(ip_at(state, at), 0x9000 + i);

		struct moment moment;
		assert_ok(position_at_tsc(subject_index(state), 0, 1000000 + i * 10, &moment));
		assert_int_equal(moment.presence, PRESENCE_LOST);
		assert_int_equal(ip_at(state, moment.at), 0x9000 + i);
	}
}

TEST(a_thread_is_running_only_while_it_is_traced)
{
	SCRIPT("process 5; at 1000100; on write_out; tsc 1000200; off; at 1000300; on hop; tsc "
	       "1000400; tip 0x9000;"
	       "at 1000500; psb write_out; tsc 1000600; off");
	assert_moment(state, 50, PRESENCE_NOT_YET, 0);
	assert_moment(state, 199, PRESENCE_RUNNING, 1);
	assert_moment(state, 250, PRESENCE_AWAY, 2);
	assert_moment(state, 300, PRESENCE_RUNNING, 3);
	assert_moment(state, 450, PRESENCE_LOST, 4);
	assert_moment(state, 550, PRESENCE_RUNNING, 5);
	assert_moment(state, 601, PRESENCE_GONE, 6);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SUBJECT_TEST(every_form_leads_to_its_instruction),
		SUBJECT_TEST(a_mistake_is_named),
		SUBJECT_TEST(a_reused_tid_is_told_apart),
		SUBJECT_TEST(a_time_leads_to_an_address_where_all_code_is_missing),
		SUBJECT_TEST(a_thread_is_running_only_while_it_is_traced),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
