/* tests/search_test.c: searching a thread, and summarising its activity. */
#include "analysis/activity.h"
#include "analysis/entry.h"
#include "analysis/search.h"
#include "decode/names/disassembler.h"
#include "decode/names/location.h"
#include "tests/inspect.h"

/* main calls parse, which loops once, and then write_out, whose system call stops tracing. */
#define SHORT_RUN "process 100; on main; tnt TNTTN; off; wait 5; tsc; on 0x7010; off"

static void add_place(struct text *text, struct index *index, struct place at)
{
	struct step step;
	bool found;
	assert_ok(step_seek(index, at, &step, &found));
	text_add(text, text->length ? " " : "");
	if (!step_is_insn(&step)) {
		text_add(text, step.note.name);
		return;
	}
	struct location where = locate(step.executed.insn.image, step.executed.insn.offset);
	location_format(text, &where);
}

static char *all_matches(struct index *index, const char *pattern, enum direction direction)
{
	CLEANUP(search_destroy) struct search *search = search_create(pattern);
	struct text text = { 0 };
	struct place at = direction == FORWARD ? place_first(0) : place_last(0);
	for (bool found = true; found;) {
		assert_ok(search_find(search, index, at, direction, NULL, &at, &found));
		if (found)
			add_place(&text, index, at);
	}
	return text_take(&text);
}

#define assert_matches(pattern, expected) \
	assert_text(all_matches(subject_index(state), pattern, FORWARD), expected)

TEST(a_function_matches_once_where_flow_enters_it)
{
	SCRIPT(SHORT_RUN);
	assert_matches("pars", "parse");
	assert_matches("mai", "main main+0xe");
	assert_matches("main", "main");
	assert_matches("main+0", "main");
}

TEST(an_address_matches_each_execution)
{
	SCRIPT(SHORT_RUN);
	assert_matches("401001", "main+0x1");
	assert_matches("0X401001", "main+0x1");
	assert_matches("1001", "");
	assert_matches("parse+0x2", "parse+0x2 parse+0x2");
	assert_matches("toy+0x401001", "main+0x1");
}

TEST(disassembly_matches_across_the_mnemonic_and_its_operands)
{
	SCRIPT(SHORT_RUN);
	assert_matches("zx ecx, byte [", "parse+0x2 parse+0x2");
	assert_matches("call parse", "main+0x9");
}

TEST(case_matters_only_with_a_capital)
{
	SCRIPT(SHORT_RUN);
	assert_matches("Parse", "");
	assert_matches("PTE_NOMAP", "");
	CLEANUP(search_destroy) struct search *search = search_create("vec");
	assert_non_null(search_text(search, "Vec<T>::push"));
}

TEST(notes_and_instructions_match_in_their_order)
{
	SCRIPT(SHORT_RUN);
	assert_matches("pte_nomap", "pte_nomap");
	assert_matches("ex", "exec");
	assert_matches("maps nothing", "pte_nomap");
	assert_matches("_o", "trace_on write_out trace_off trace_on trace_off");
	assert_text(all_matches(subject_index(state), "_o", BACKWARD),
		    "trace_off trace_on trace_off write_out trace_on");
}

/* The same question, asked of each instruction in turn. */
static bool plainly_matches(struct index *index, struct disassembler *disassembler, uint64_t idx,
			    const char *pattern)
{
	struct executed executed;
	bool enters;
	assert_ok(instruction_at(index, 0, idx, &executed));
	assert_ok(enters_function(index, 0, idx, &enters));
	const char *function = locate(executed.insn.image, executed.insn.offset).function;
	struct disassembly shown = disassemble(disassembler, &executed.insn);
	bool gives_way = executed.insn.is_direct && strstr(shown.operands, pattern) &&
			 executed.insn.class == INSN_CALL &&
			 idx + 1 < index_thread(index, 0)->insn_count;
	return (enters && strstr(function, pattern)) || (strstr(shown.text, pattern) && !gives_way);
}

static void assert_like_plain_search(struct index *index, const char *pattern,
				     enum direction direction)
{
	CLEANUP(disassembler_destroy) struct disassembler *disassembler = disassembler_create();
	CLEANUP(search_destroy) struct search *search = search_create(pattern);
	struct place at = direction == FORWARD ? place_first(0) : place_last(0);
	uint64_t count = index_thread(index, 0)->insn_count, matches = 0;
	bool found;
	for (uint64_t n = 0; n < count; n++) {
		uint64_t idx = direction == FORWARD ? n : count - 1 - n;
		if (!plainly_matches(index, disassembler, idx, pattern))
			continue;
		assert_ok(search_find(search, index, at, direction, NULL, &at, &found));
		assert_true(found);
		assert_int_equal(at.idx, idx);
		matches++;
	}
	assert_ok(search_find(search, index, at, direction, NULL, &at, &found));
	assert_false(found);
	assert_true(matches > 10);
}

TEST(remembering_blocks_changes_no_result)
{
	SCRIPT("set psb-period 256; process 100");
	for (int i = 1; i < 100; i++)
		SCRIPT("run %d; pause; wait 10", i * 3);
	const char *patterns[] = { "eaf", "comput", "pars", "mai", "eax", "syscall" };
	for (size_t i = 0; i < ARRAY_LEN(patterns); i++) {
		assert_like_plain_search(subject_index(state), patterns[i], FORWARD);
		assert_like_plain_search(subject_index(state), patterns[i], BACKWARD);
	}
}

static bool cancel_once_begun(void *context, uint64_t done, uint64_t total)
{
	(void)context;
	assert_true(done < total);
	return !done;
}

TEST(a_long_search_can_be_cancelled)
{
	SCRIPT("process 100; run 50000");
	CLEANUP(search_destroy) struct search *search = search_create("nowhere");
	struct place at;
	bool found;
	assert_fails(search_find(search, subject_index(state), place_first(0), FORWARD,
				 &(struct progress){ cancel_once_begun }, &at, &found),
		     "cancelled");
}

/* A character for each slice: '!' for a gap, '#' for instructions, '.' for neither. */
static char *activity_text(struct index *index, size_t slices)
{
	DEINIT(activity_deinit) struct activity activity = { 0 };
	assert_ok(activity_init(&activity, index, 0, slices));
	struct text text = { 0 };
	uint64_t total = 0;
	for (const struct slice *slice = activity.slices; slice < activity.slices + slices;
	     slice++) {
		text_add_char(&text, slice->has_gap ? '!' : slice->instructions ? '#' : '.');
		total += slice->instructions;
	}
	assert_int_equal(total, index_thread(index, 0)->insn_count);
	return text_take(&text);
}

TEST(activity_shows_work_rest_and_every_gap)
{
	const char *wanted = "#.!!.#!..!#!.!.#";
	SCRIPT("process 100");
	for (int i = 0; wanted[i]; i++) {
		if (wanted[i] == '.')
			continue;
		SCRIPT("at %d; run 20", 1000000 + i * 106667 - (i ? 3000 : 0));
		for (int gaps = wanted[i] == '!' ? 1 + i % 3 * 10 : 0; gaps; gaps--)
			SCRIPT("ovf parse; run 9");
		SCRIPT("pause");
	}
	assert_text(activity_text(subject_index(state), strlen(wanted)), wanted);
}

TEST(a_wait_is_not_smeared_in_a_long_thread)
{
	SCRIPT("process 100; code 0x9000 90 90 90 90 90 90 90 90 90 90 90 90 90 90 90 75 ef ff e0");
	for (int burst = 0; burst < 2; burst++) {
		SCRIPT("wait %d; on 0x9000", burst * 8000 + 1);
		for (int i = 0; i < 900; i++)
			SCRIPT("tnt TTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTT; wait 1; tsc");
		SCRIPT("tnt N; off 0x1");
	}
	assert_text(activity_text(subject_index(state), 10), "#........#");
}

TEST(without_timestamps_activity_goes_by_instructions)
{
	SCRIPT("set untimed; process 100; run 2500; ovf main; run 1500; pause");
	assert_text(activity_text(subject_index(state), 4), "##!#");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SUBJECT_TEST(a_function_matches_once_where_flow_enters_it),
		SUBJECT_TEST(an_address_matches_each_execution),
		SUBJECT_TEST(disassembly_matches_across_the_mnemonic_and_its_operands),
		SUBJECT_TEST(case_matters_only_with_a_capital),
		SUBJECT_TEST(notes_and_instructions_match_in_their_order),
		SUBJECT_TEST(remembering_blocks_changes_no_result),
		SUBJECT_TEST(a_long_search_can_be_cancelled),
		SUBJECT_TEST(activity_shows_work_rest_and_every_gap),
		SUBJECT_TEST(a_wait_is_not_smeared_in_a_long_thread),
		SUBJECT_TEST(without_timestamps_activity_goes_by_instructions),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
