/* tests/stacks_test.c: call stacks in traces that only hardware makes, and the tables of calls. */
#include "base/text.h"
#include "tests/inspect.h"

#define KERNEL UINT64_C(0xffffffff80000000)

enum { REPEATS = 1000 };

/* Each call in order, as depth, caller>function and :flags. */
#define CALL "depth || ' ' || ifnull(caller, '') || '>' || function || rtrim(':' || flags, ':')"
#define assert_calls(expected) assert_query("SELECT " CALL " FROM calls", expected)

/* The same for each kind of call, with how many there are. */
#define assert_tally(expected)                                                                     \
	assert_query("SELECT " CALL ", count(*) FROM calls GROUP BY 1 ORDER BY min(first_idx), 1", \
		     expected)

/* From main, through two calls of walk and one of compute, to the middle of leaf. */
#define INTO_LEAF "tip walk; tnt NT; tip compute; fup leaf_return"
#define START "process 1; on after_parse; tnt N;"

static void assert_adds_up(void **state)
{
	assert_query(
		"SELECT (SELECT sum(self_insns) FROM functions) = sum(insn_count), "
		"(SELECT sum(self_insns) FROM call_tree) = sum(insn_count), "
		"(SELECT sum(insns) FROM calls WHERE depth = 0) = sum(insn_count) FROM threads",
		"1 1 1");
}

static unsigned long long in_kernel(void **state, const char *label)
{
	return KERNEL + synth_address(((struct subject *)*state)->synth, label);
}

TEST(callers_are_filled_in_backwards)
{
	SCRIPT("process 1; psb leaf_return; tip after_leaf; tnt T; tip after_walk_leaf;"
	       "psb after_walk_leaf; tip after_walk; tip after_indirect; fup after_indirect; off;"
	       "on after_indirect; fup leaf_return; off");
	assert_calls("0 >main:cut_start,cut_end; 1 main>walk:cut_start; 2 walk>walk:cut_start; "
		     "3 walk>compute:cut_start; 4 compute>leaf:cut_start; "
		     "1 main>compute:cut_end; 2 compute>leaf:cut_end");
	assert_query("SELECT calls, total_insns FROM functions WHERE function = 'walk'", "2 7");
	assert_adds_up(state);
}

TEST(a_trace_can_begin_in_a_signal_handler)
{
	SCRIPT("process 1; psb handler+6; off; on parse_return; tip after_parse; tnt N; off 0x1");
	assert_calls(
		"0 >main:cut_start,cut_end; 1 main>parse:cut_start; 2 parse>handler:cut_start");
}

#define BEFORE_GAP                                                                             \
	"0 >main:cut_start,cut_end; 1 main>walk:cut_end; 2 walk>walk:cut_end; 3 walk>compute:" \
	"cut_end; 4 compute>leaf:cut_end; "

/* An interrupt says exactly how far flow had come when the packets were lost. */
static void overflow_in_leaf(void **state, const char *rest)
{
	SCRIPT(START INTO_LEAF "; off; %s", rest);
}

TEST(after_an_overflow_the_same_function_is_guessed_to_be_the_same_call)
{
	overflow_in_leaf(state, "ovf leaf_return; tip after_leaf; tnt T; fup compute_done; off");
	assert_calls(BEFORE_GAP "0 >main:cut_end,guessed; 1 main>walk:cut_end,guessed; "
				"2 walk>walk:cut_end,guessed; 3 walk>compute:cut_end,guessed; "
				"4 compute>leaf:guessed");
	assert_query("SELECT name FROM errors", "overflow");
	assert_query("SELECT calls FROM functions WHERE function = 'walk'", "2");
	assert_adds_up(state);
}

TEST(an_overflow_can_end_two_levels_up)
{
	overflow_in_leaf(state, "ovf after_walk_leaf; tip after_walk; tip after_indirect;"
				"fup compute; off");
	assert_calls(BEFORE_GAP
		     "0 >main:cut_end,guessed; 1 main>walk:guessed; 2 walk>walk:guessed");
}

TEST(a_call_that_begins_as_an_overflow_ends_has_guessed_callers)
{
	overflow_in_leaf(state, "ovf leaf; tip after_leaf; tnt T; fup compute_done; off");
	assert_calls(BEFORE_GAP "0 >main:cut_end,guessed; 1 main>walk:cut_end,guessed; "
				"2 walk>walk:cut_end,guessed; 3 walk>compute:cut_end,guessed; "
				"4 compute>leaf:cut_start");
	assert_query("SELECT calls FROM functions WHERE function = 'main'", "1");
	assert_adds_up(state);
}

TEST(a_first_instruction_after_an_overflow_is_no_root)
{
	overflow_in_leaf(state, "ovf parse; fup parse_loop; off");
	assert_calls(BEFORE_GAP "0 >parse:cut_start,cut_end");
}

TEST(nothing_is_guessed_where_an_overflow_ends_elsewhere)
{
	overflow_in_leaf(state, "ovf parse_return; tip after_parse; tnt N; off 0x1");
	assert_calls(BEFORE_GAP "0 >main:cut_start,cut_end; 1 main>parse:cut_start");
}

TEST(a_guess_is_dropped_when_a_return_refutes_it)
{
	overflow_in_leaf(state, "ovf leaf_return; tip after_system_call; off");
	assert_calls(BEFORE_GAP
		     "0 >main:cut_end,guessed; 1 main>walk:cut_end,guessed; "
		     "2 walk>walk:cut_end,guessed; 3 walk>compute:cut_end,guessed; "
		     "4 compute>leaf:cut_end,guessed; 0 >system_entry:cut_start,cut_end");
	assert_adds_up(state);
}

TEST(guessed_calls_that_a_return_skips_were_not_unwound)
{
	overflow_in_leaf(state, "ovf leaf_return; tip after_walk_leaf; tip after_walk;"
				"tip after_indirect; fup compute; off");
	assert_calls(BEFORE_GAP
		     "0 >main:cut_end,guessed; 1 main>walk:guessed; 2 walk>walk:guessed; "
		     "3 walk>compute:cut_end,guessed; 4 compute>leaf:cut_end,guessed");
}

TEST(an_overflow_can_be_the_first_packet)
{
	SCRIPT("process 1; psb walk; ovf parse_return; tip after_parse; tnt N; off 0x1");
	assert_calls("0 >main:cut_start,cut_end; 1 main>parse:cut_start");
}

TEST(a_thousand_overflows_add_no_depth)
{
	SCRIPT("set psb-period 200; process 1; run 20");
	for (int i = 0; i < REPEATS; i++)
		SCRIPT("pause; ovf %s; run %d", i % 2 ? "leaf_return" : "parse_loop", 20 + i % 7);
	SCRIPT("pause");
	assert_query("SELECT max(depth), sum(function = 'main' AND depth) FROM calls", "2 0");
	assert_adds_up(state);
}

TEST(a_corrupt_packet_cuts_a_deep_stack_only_for_its_gap)
{
	SCRIPT(START "tip walk");
	for (int i = 0; i < REPEATS; i++)
		SCRIPT("tnt N");
	SCRIPT("tnt T; bytes 02 ff; psb walk_leaf; tip leaf; tip after_walk_leaf");
	for (int i = 0; i < REPEATS; i++)
		SCRIPT("tip after_walk");
	SCRIPT("tip after_indirect; fup compute; off");
	assert_query("SELECT name FROM errors", "pte_bad_opc");
	assert_query(
		"SELECT flags, count(*), max(depth) FROM calls WHERE function = 'walk' GROUP BY 1",
		"cut_end 1001 1001; guessed 1001 1001");
	assert_query("SELECT " CALL " FROM calls WHERE function = 'leaf'", "1002 walk>leaf");
}

TEST(no_call_spans_the_hole_between_snapshots)
{
	SCRIPT("set snapshot; process 1");
	for (int i = 0; i < REPEATS; i++)
		SCRIPT("psb after_parse; tnt N;" INTO_LEAF "; off; lose; wait 1000000000");
	assert_tally("0 >main:cut_start,cut_end 1000; 1 main>walk:cut_end 1000; "
		     "2 walk>walk:cut_end 1000; 3 walk>compute:cut_end 1000; "
		     "4 compute>leaf:cut_end 1000");
	assert_query("SELECT max(duration_ns) < 1000 FROM calls", "1");
}

#define KERNEL_START "process 1; map-toy 0xffffffff80000000; on after_parse; tnt N;"

TEST(an_interrupt_nests_under_what_it_interrupts)
{
	SCRIPT(KERNEL_START "tip parse");
	for (int i = 0; i < REPEATS; i++)
		SCRIPT("fup parse_loop; tip %llu; tnt NT; %s; tip parse_loop; tnt T",
		       in_kernel(state, "interrupt_entry"), i % 7 ? "" : "tsc");
	SCRIPT("tnt N; tip after_indirect; fup compute; off");
	assert_tally("0 >main:cut_start,cut_end 1; 1 main>parse 1; "
		     "2 parse>interrupt_entry:handler 1000; 3 interrupt_entry>leaf 1000");
	assert_adds_up(state);
}

TEST(a_page_fault_on_a_first_instruction_is_under_the_callee)
{
	SCRIPT(KERNEL_START "tip walk; tnt T");
	for (int i = 0; i < REPEATS; i++)
		SCRIPT("tip leaf; fup leaf; tip %llu; tnt T; tip leaf; tip walk_leaf",
		       in_kernel(state, "interrupt_entry"));
	SCRIPT("off 0x1");
	assert_query(
		"SELECT depth, caller, count(*) FROM calls WHERE flags = 'handler' GROUP BY 1, 2",
		"3 leaf 1000");
}

/* The system call runs `serialize`, whose iret stays in the kernel. */
static void make_system_call(void **state, const char *back)
{
	SCRIPT("tip %llu; tip %llu; tip %llu; tip %llu; tip %s", in_kernel(state, "system_entry"),
	       in_kernel(state, "serialize"), in_kernel(state, "after_serialize"),
	       in_kernel(state, "after_system_call"), back);
}

TEST(a_system_call_nests_and_may_be_made_again)
{
	SCRIPT(KERNEL_START "tip write_out");
	for (int i = 1; i <= REPEATS; i++)
		make_system_call(state, i < REPEATS ? "write_syscall" : "after_syscall");
	SCRIPT("tip after_indirect; fup compute; off");
	assert_tally("0 >main:cut_start,cut_end 1; 1 main>write_out 1; "
		     "2 write_out>system_entry:handler 1000; 3 system_entry>serialize 1000");
	assert_adds_up(state);
}

TEST(a_traced_kernel_delivers_signals)
{
	SCRIPT(KERNEL_START "tip parse");
	for (int i = 0; i < REPEATS; i++) {
		SCRIPT("fup parse_loop; tip %llu; tnt T; tip leaf; tip handler+6",
		       in_kernel(state, "interrupt_entry"));
		make_system_call(state, "parse_loop");
		SCRIPT("tnt T");
	}
	SCRIPT("tnt N; tip after_indirect; fup compute; off");
	assert_tally("0 >main:cut_start,cut_end 1; 1 main>parse 1; "
		     "2 parse>interrupt_entry:handler 1000; 2 parse>leaf:handler 1000; "
		     "2 parse>system_entry:handler 1000; 3 system_entry>serialize 1000");
}

TEST(a_trace_can_begin_in_the_kernel)
{
	SCRIPT("process 1; map-toy 0xffffffff80000000; psb %llu; tip %llu; tip %llu;"
	       "tip after_syscall; tip after_indirect; fup compute; off",
	       in_kernel(state, "serialize"), in_kernel(state, "after_serialize"),
	       in_kernel(state, "after_system_call"));
	assert_calls("0 >main:cut_start,cut_end; 1 main>write_out:cut_start; "
		     "2 write_out>system_entry:cut_start; 3 system_entry>serialize");
}

TEST(a_retpoline_can_be_split_by_a_psb_or_an_interrupt)
{
	SCRIPT("process 1; on by_retpoline");
	for (int i = 0; i < REPEATS; i++)
		SCRIPT("%s thunk_return; tip leaf; tip after_thunk",
		       i % 2 ? "psb" : "fup thunk_return; off; on");
	SCRIPT("fup after_thunk; off");
	assert_tally("0 >by_retpoline:cut_end 1; 1 by_retpoline>leaf 1000");
}

TEST(a_return_into_new_generated_code_keeps_the_stack)
{
	SCRIPT("process 1; map 0x9000 4096 //anon; code 0x9000 90 c3; on system_entry; tip compute;"
	       "tip 0x9000; tip after_system_call; off");
	assert_calls("0 >system_entry:cut_end; 1 system_entry>compute:ambiguous; "
		     "2 compute>leaf:ambiguous");
}

TEST(coroutines_that_switch_by_longjmp_add_no_depth)
{
	SCRIPT(START);
	for (int i = 0; i < REPEATS; i++)
		SCRIPT("tip longjmp; tip walk_leaf; tip longjmp; tip after_parse; tnt N");
	SCRIPT("off 0x1");
	assert_query("SELECT count(*), max(depth) FROM calls WHERE function = 'longjmp'", "2000 3");
}

TEST(pushing_down_changes_no_result)
{
	SCRIPT("set psb-period 100; process 1; goto leaf; run 3000; pause; ovf parse_loop; run 900;"
	       "pause; thread 2; run 2000; pause");
	const char *const queries[][2] = {
		{ "calls", "thread = 1 AND first_idx BETWEEN 100 AND 260" },
		{ "calls", "first_idx <= 1500 AND last_idx >= 1500" },
		{ "calls", "first_idx > 1490 AND last_idx >= 1500 AND last_idx < 1600" },
		{ "calls", "last_idx >= 2999 AND function = 'main'" },
		{ "calls", "last_idx = 2999 OR last_idx = 0 OR first_idx = 3000" },
		{ "calls", "last_idx > -5 AND first_idx < 40.5" },
		{ "calls", "last_idx > 100000 OR last_idx < -1 OR depth < 0" },
		{ "calls", "function = 'leaf' AND depth <= 1" },
		{ "calls", "function IN ('parse', 'main', 'none') AND first_idx > 2900" },
		{ "calls", "function = 'LEAF' COLLATE NOCASE AND first_idx < 300" },
		{ "calls", "function = NULL OR function = 7" },
		{ "calls", "function > 'main' AND depth = 1 AND thread IN (1, 0)" },
		{ "calls", "depth = 0" },
		{ "calls", "depth > 1 AND last_idx >= 700" },
		{ "calls", "start_ns >= 0 AND start_ns < 200" },
		{ "calls", "start_ns > 3000 AND start_ns <= 9000 AND depth < 2" },
		{ "calls", "start_tsc = 1000040 OR start_tsc > 1015000" },
		{ "call_tree", "parent IS NULL" },
		{ "call_tree", "parent = 0" },
		{ "call_tree", "parent >= 0 AND thread = 1" },
		{ "call_tree", "parent < 3 AND node > 1" },
		{ "call_tree", "parent IN (1, 5, 99) OR node = 0" },
		{ "call_tree", "node BETWEEN 2.5 AND 7 AND function = 'leaf'" },
	};
	const char *const orders[][2] = { { "thread, first_idx, depth", "node" },
					  { "thread DESC, first_idx DESC, depth DESC",
					    "node DESC" },
					  { "last_idx, depth, thread", "parent, node" } };
	for (size_t i = 0; i < ARRAY_LEN(queries) * ARRAY_LEN(orders); i++) {
		const char *const *query = queries[i / ARRAY_LEN(orders)];
		const char *order = orders[i % ARRAY_LEN(orders)][strcmp(query[0], "calls") != 0];
		CLEANUP(free) char *rest = xasprintf("WHERE %s ORDER BY %s", query[1], order);
		assert_same_as_plain_table(state, query[0], rest);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SUBJECT_TEST(callers_are_filled_in_backwards),
		SUBJECT_TEST(a_trace_can_begin_in_a_signal_handler),
		SUBJECT_TEST(after_an_overflow_the_same_function_is_guessed_to_be_the_same_call),
		SUBJECT_TEST(an_overflow_can_end_two_levels_up),
		SUBJECT_TEST(a_call_that_begins_as_an_overflow_ends_has_guessed_callers),
		SUBJECT_TEST(a_first_instruction_after_an_overflow_is_no_root),
		SUBJECT_TEST(nothing_is_guessed_where_an_overflow_ends_elsewhere),
		SUBJECT_TEST(a_guess_is_dropped_when_a_return_refutes_it),
		SUBJECT_TEST(guessed_calls_that_a_return_skips_were_not_unwound),
		SUBJECT_TEST(an_overflow_can_be_the_first_packet),
		SUBJECT_TEST(a_thousand_overflows_add_no_depth),
		SUBJECT_TEST(a_corrupt_packet_cuts_a_deep_stack_only_for_its_gap),
		SUBJECT_TEST(no_call_spans_the_hole_between_snapshots),
		SUBJECT_TEST(an_interrupt_nests_under_what_it_interrupts),
		SUBJECT_TEST(a_page_fault_on_a_first_instruction_is_under_the_callee),
		SUBJECT_TEST(a_system_call_nests_and_may_be_made_again),
		SUBJECT_TEST(a_traced_kernel_delivers_signals),
		SUBJECT_TEST(a_trace_can_begin_in_the_kernel),
		SUBJECT_TEST(a_retpoline_can_be_split_by_a_psb_or_an_interrupt),
		SUBJECT_TEST(a_return_into_new_generated_code_keeps_the_stack),
		SUBJECT_TEST(coroutines_that_switch_by_longjmp_add_no_depth),
		SUBJECT_TEST(pushing_down_changes_no_result),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
