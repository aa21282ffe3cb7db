/* tests/threads_test.c: which thread ran what, and the side band's events around it. */
#include "tests/inspect.h"

static void assert_run_is_true(void **state)
{
	assert_truth(((struct subject *)*state)->synth, subject_index(state));
	assert_query("SELECT count(*) FROM errors", "0");
}

TEST(threads_have_streams_of_their_own)
{
	SCRIPT("process 100 server; run 3000; thread 101 worker; run 2000; pause; exit;"
	       "select 100; run 50; pause");
	assert_run_is_true(state);
	assert_query("SELECT pid, tid, comm FROM threads", "100 100 server; 100 101 worker");
}

TEST(threads_are_followed_across_cpus)
{
	SCRIPT("cpu 0; process 100; thread 101; switch 100; run 900; pause; switch 101; run 700;"
	       "cpu 1; switch 100; run 800; pause; switch 0;"
	       "cpu 0; pause; switch 100; run 10; pause");
	assert_run_is_true(state);
	assert_query("SELECT idx, cpu, detail FROM events WHERE kind = 'cpu_change'",
		     "900 1 from CPU 0 to CPU 1; 1700 0 from CPU 1 to CPU 0");
	assert_query("SELECT cpu FROM instructions WHERE thread = 0 AND idx IN (899, 900, 1700)",
		     "0; 1; 0");
}

TEST(events_stand_in_order_between_instructions)
{
	SCRIPT("cpu 0; process 100; switch 100; run 1; pause; switch 0; wait 1000; switch 100; run "
	       "1; pause; exit");
	assert_steps(0, "[exec] [switch_in] [trace_on] main [interrupt] [trace_off] [switch_out] "
			"[switch_in] [trace_on] main+0x1 [interrupt] [trace_off] [thread_exit]");
	assert_query("SELECT insns_with_events, event_count FROM threads", "2 11");
}

TEST(a_reused_tid_is_a_new_thread)
{
	SCRIPT("process 100; thread 101 first; run 20; pause; exit; wait 100;"
	       "select 100; thread 101 second; run 30; pause");
	assert_query("SELECT tid, comm, insn_count FROM threads WHERE tid = 101",
		     "101 first 20; 101 second 30");
}

TEST(a_child_keeps_the_code_that_it_was_forked_with)
{
	SCRIPT("process 100; code 0x9000 90 ff e0; wait 10; fork 200; wait 10;"
	       "select 100; code 0x9000 ff e0; wait 10; on 0x9000; off 0x1;"
	       "select 200; on 0x9000; off 0x1");
	assert_query("SELECT thread, disasm FROM instructions", "0 jmp rax; 1 nop; 1 jmp rax");
}

TEST(a_thread_is_switched_in_before_it_runs)
{
	SCRIPT("set cpu-wide; cpu 0; process 100; thread 101; switch 100; wait 100; switch 101;"
	       "at 1000142; on hop; off 0x1");
	assert_query("SELECT idx FROM events JOIN threads USING (thread) WHERE tid = 101 AND "
		     "kind = 'switch_in'",
		     "0");
}

TEST(exec_leaves_the_old_code_behind)
{
	SCRIPT("process 100; on write_out; off; wait 10; exec other; wait 10; on leaf; off");
	assert_steps(0, "[exec] [trace_on] write_out write_out+0x5 [trace_off] [exec] [trace_on] "
			"!pte_nomap [trace_off]");
}

TEST(rewritten_code_is_decoded_by_version_and_keeps_its_name)
{
	SCRIPT("process 100; on hop; off 0x1; wait 10; code hop fc; wait 10; on hop; off 0x1");
	assert_query("SELECT function, disasm FROM instructions WHERE size = 1",
		     "hop nop; hop cld");
}

static void assert_only_error_is_ambiguity(void **state)
{
	assert_query("SELECT count(*), sum(message LIKE 'different code lay %') FROM errors",
		     "1 1");
}

TEST(without_times_an_address_that_held_two_things_is_a_gap)
{
	SCRIPT("set untimed; process 100; map-toy 0x100000; on hop; off 0x1; code hop fc; on hop; "
	       "off 0x1;"
	       "on hop+0x100000; off 0x1");
	assert_only_error_is_ambiguity(state);
	assert_query("SELECT ip >> 20, disasm FROM instructions WHERE size = 1", "5 nop");
}

TEST(without_times_code_from_both_sides_of_an_exec_is_found)
{
	SCRIPT("set untimed; process 100; on hop; off 0x1; exec other; map-toy 0x100000;"
	       "on hop+0x100000; off 0x1");
	assert_query("SELECT ip >> 20, disasm FROM instructions WHERE size = 1", "4 nop; 5 nop");
}

TEST(a_clock_that_stood_still_in_the_kernel_does_not_choose_between_versions)
{
	SCRIPT("set coarse; process 100; on hop; off 0x1; wait 10; psb; wait 10; code hop fc; wait "
	       "10; "
	       "resume hop; off 0x1; wait 10; psb; on hop; off 0x1");
	assert_only_error_is_ambiguity(state);
	assert_query("SELECT disasm FROM instructions WHERE size = 1", "nop; cld");
}

TEST(a_thread_that_cannot_be_decoded_says_why_and_spares_the_others)
{
	SCRIPT("process 100; run 100; pause; thread 101; bytes 11 22 33; thread 102; map 0x7000 "
	       "0x1000 /no/such/lib.so; on 0x7010; off");
	assert_query("SELECT tid, insn_count, failure FROM threads",
		     "100 100 NULL; 101 0 these packets do not begin with a PSB, so they cannot be "
		     "decoded; "
		     "102 0 no code for lib.so+0x10: cannot open '/no/such/lib.so': No such file "
		     "or directory");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SUBJECT_TEST(threads_have_streams_of_their_own),
		SUBJECT_TEST(threads_are_followed_across_cpus),
		SUBJECT_TEST(events_stand_in_order_between_instructions),
		SUBJECT_TEST(a_reused_tid_is_a_new_thread),
		SUBJECT_TEST(a_child_keeps_the_code_that_it_was_forked_with),
		SUBJECT_TEST(a_thread_is_switched_in_before_it_runs),
		SUBJECT_TEST(exec_leaves_the_old_code_behind),
		SUBJECT_TEST(rewritten_code_is_decoded_by_version_and_keeps_its_name),
		SUBJECT_TEST(without_times_an_address_that_held_two_things_is_a_gap),
		SUBJECT_TEST(without_times_code_from_both_sides_of_an_exec_is_found),
		SUBJECT_TEST(
			a_clock_that_stood_still_in_the_kernel_does_not_choose_between_versions),
		SUBJECT_TEST(a_thread_that_cannot_be_decoded_says_why_and_spares_the_others),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
