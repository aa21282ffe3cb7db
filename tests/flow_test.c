/* tests/flow_test.c: from packets to instructions, errors and events. */
#include "decode/format/own_format.h"
#include "tests/inspect.h"

#define PARSE_ONCE "parse parse+0x2 parse+0x6 parse+0x8 parse+0xb"

TEST(each_instruction_has_its_class)
{
	SCRIPT("process 1; on main_loop; tnt TNTN; tip write_out; off");
	assert_query("SELECT size, class FROM instructions WHERE class != 'other'",
		     "5 call; 2 cond_taken; 2 cond_not_taken; 1 return; 2 cond_not_taken; 2 call; "
		     "2 far_call");
}

TEST(a_jump_before_an_interrupt_or_a_psb_still_has_its_direction)
{
	SCRIPT("process 1; on parse_branch; tnt T; fup parse_loop; off;"
	       "on parse_branch; tnt N; psb parse_return; fup parse_return; off");
	assert_query("SELECT class FROM instructions", "cond_taken; cond_not_taken");
}

TEST(nothing_is_counted_twice_where_a_psb_points_at_a_return)
{
	SCRIPT("process 1; on leaf; psb leaf_return; psb leaf_return; tip write_out; off");
	assert_steps(0, "[exec] [trace_on] leaf leaf+0x3 write_out write_out+0x5 [trace_off]");
}

TEST(an_unknown_instruction_is_shown_as_bytes)
{
	SCRIPT("process 1; on exotic_invalid; off 0x1");
	assert_query("SELECT disasm FROM instructions", "(bytes) 62 f5 7c 48 58 c1; jmp rax");
}

TEST(missing_code_keeps_libipts_error_and_its_address)
{
	SCRIPT("process 1; on hop_jump; tip 0x9000; psb write_out; off");
	assert_steps(0, "[exec] [trace_on] hop+0x1 !pte_nomap write_out write_out+0x5 [trace_off]");
	assert_query("SELECT idx, code, name, printf('%x', ip) FROM errors", "1 13 pte_nomap 9000");
}

TEST(a_bad_packet_loses_the_rest_of_its_segment_and_no_more)
{
	SCRIPT("process 1; on hop_jump; tip hop_jump; bytes 02 ff; tip leaf; tip hop; psb "
	       "write_out; off");
	assert_steps(0,
		     "[exec] [trace_on] hop+0x1 !pte_bad_opc write_out write_out+0x5 [trace_off]");
}

TEST(decoding_recovers_at_the_next_address_that_has_code)
{
	SCRIPT("process 1; on hop_jump; tip 0x9000; tnt TTN; tip 0x9100; tip hop; tip hop_jump;"
	       "psb hop_jump; tip write_syscall; off");
	assert_steps(
		0, "[exec] [trace_on] hop+0x1 !pte_nomap @9100 hop? hop+0x1? hop+0x1 write_out+0x5 "
		   "[trace_off]");
	assert_query("SELECT insn_count, recovered_count FROM threads", "5 2");
}

TEST(missing_code_is_one_gap_with_the_events_that_happened_in_it)
{
	SCRIPT("process 1; on 0x9000; tnt T; off; on 0x9010; psb 0x9020; fup 0x9030; off; on "
	       "write_syscall; off");
	assert_steps(0, "[exec] [trace_on] !pte_nomap [trace_off] [trace_on] [interrupt] "
			"[trace_off] [trace_on] write_out+0x5? [trace_off]");
}

TEST(a_gap_has_the_addresses_that_its_packets_carry)
{
	SCRIPT("process 1; map 0x9000 0x1000 /no/lib.so; on 0x9000; tip 0x9010; tsc 1000050; tip "
	       "0x9020; off; on 0x9030; tip 0x20000;"
	       "psb 0x9040; tip 0x9050; tip write_syscall; off");
	assert_steps(0, "[exec] [trace_on] !pte_nomap @9010 @9020 [trace_off] [trace_on] @20000 "
			"@9050 write_out+0x5? [trace_off]");
	assert_query("SELECT time_ns, object, offset FROM gap_addresses",
		     "0 lib.so 16; 50 lib.so 32; 50 NULL NULL; 50 lib.so 80");
	assert_query("SELECT offset FROM gap_addresses ORDER BY thread DESC, idx DESC",
		     "80; NULL; 32; 16");
	assert_query("SELECT detail FROM events WHERE kind = 'trace_on' ORDER BY seq",
		     "lib.so+0x0; lib.so+0x30");
}

TEST(an_overflow_is_a_gap_after_which_nothing_is_in_doubt)
{
	SCRIPT("process 1; on parse; tnt T; ovf write_out; off");
	assert_steps(0, "[exec] [trace_on] " PARSE_ONCE
			" !overflow [overflow] write_out write_out+0x5 [trace_off]");
}

TEST(an_overflow_can_come_first_and_can_end_with_tracing_off)
{
	SCRIPT("process 1; psb; ovf; on write_syscall; off");
	assert_steps(0, "[exec] !overflow [overflow] [trace_on] write_out+0x5 [trace_off]");
}

TEST(a_loop_that_uses_no_packets_ends_in_an_error)
{
	SCRIPT("process 1; on spin; tnt TN; tip write_syscall; off");
	assert_query("SELECT name, idx < 10 FROM errors", "endless_loop 1");
	assert_query("SELECT disasm, recovered FROM instructions ORDER BY idx DESC LIMIT 1",
		     "syscall 1");
}

TEST(a_loop_of_indirect_jumps_is_not_endless)
{
	SCRIPT("process 1; on hop");
	for (int i = 0; i < 100; i++)
		SCRIPT("tip hop");
	SCRIPT("off 0x1");
	assert_query("SELECT insn_count, error_count FROM threads", "202 0");
}

TEST(code_that_does_not_lead_to_the_next_psb_is_a_gap)
{
	SCRIPT("process 1; on leaf; psb write_syscall; off");
	assert_steps(0, "[exec] [trace_on] leaf !flow_mismatch write_out+0x5 [trace_off]");
}

TEST(lost_packets_are_a_gap)
{
	SCRIPT("process 1; on hop_jump; tip hop_jump; lose; bytes 06 2d 00; psb write_syscall; "
	       "off");
	assert_steps(0, "[exec] [trace_on] hop+0x1 !lost_data write_out+0x5 [trace_off]");
}

TEST(a_trace_that_just_ends_says_so)
{
	SCRIPT("process 1; on parse; tnt N");
	assert_steps(0, "[exec] [trace_on] " PARSE_ONCE " [trace_end]");
}

TEST(a_tip_can_follow_later_branches)
{
	SCRIPT("process 1; on parse_branch; tnt NTN; tip parse_branch");
	SCRIPT("psb hop_jump; off 0x1; on hop_jump; tnt TN; tip parse; fup parse_return; off");
	assert_query("SELECT group_concat(class) FROM (SELECT class FROM instructions WHERE class "
		     "!= 'other' ORDER BY idx DESC LIMIT 3)",
		     "cond_not_taken,cond_taken,jump");
}

TEST(an_interrupt_into_traced_code_is_followed)
{
	SCRIPT("process 1; on leaf; fup leaf_return; tip interrupt_exit; tip leaf_return; tip "
	       "write_syscall; off");
	assert_steps(0, "[exec] [trace_on] leaf [interrupt] interrupt_entry+0xa "
			"interrupt_entry+0xb leaf+0x3 write_out+0x5 [trace_off]");
}

TEST(an_aborted_transaction_is_marked)
{
	SCRIPT("process 1; on parse; packet tsx 1; fup parse_loop; packet tsx 0 1; fup "
	       "parse_branch; tip write_syscall; off");
	assert_query("SELECT idx, detail FROM events WHERE kind = 'transaction'",
		     "1 begins; 4 aborted: what ran since it began was undone");
	assert_query("SELECT insn_count, error_count FROM threads", "5 0");
}

TEST(modes_power_frequency_and_ptwrite_are_events)
{
	SCRIPT("process 1; on exotic; packet cbr 20; packet ptw 0xfeed; packet cbr 30; packet pwre "
	       "5; bytes 02 a2 00 00 00 00 00;"
	       "code 0x9000 40 ff e0; packet mode 32; tip 0x9000; off 0x1; packet vmcs 0x7000; "
	       "packet stop");
	assert_query("SELECT kind, detail FROM events WHERE kind NOT IN ('exec', 'trace_on', "
		     "'trace_off')",
		     "ptwrite 0xfeed; frequency 3000 MHz; power entered C6; power woke from C1; "
		     "mode_change 32-bit; vm_change VMCS 0x7000; trace_stop a stop filter matched");
	assert_query("SELECT disasm FROM instructions WHERE idx > 3", "inc eax; jmp eax");
}

TEST(the_emulators_pauses_are_not_the_programs)
{
	SCRIPT("meta backend emulate; process 1; on write_out; fup write_syscall; off; packet "
	       "remark %d; wait 700; on write_syscall;"
	       "off; packet remark %d 202; packet remark %d; on leaf; fup leaf_return; off; packet "
	       "remark %d %d; packet remark %d 8",
	       REMARK_TRANSLATING, REMARK_SYSCALL, REMARK_LOCK_WAIT, REMARK_SIGNAL,
	       (int)REMARK_SIGNAL_VALUE(11, REMARK_SIGNAL_FATAL | REMARK_SIGNAL_FAULT, 1),
	       REMARK_FAULT_ADDRESS);
	assert_steps(0, "[exec] [trace_on] write_out write_out+0x5 [trace_off] [emulator_wait] "
			"[trace_on] leaf [signal]");
	assert_query("SELECT detail FROM events WHERE kind IN ('trace_off', 'signal') ORDER BY seq",
		     "system call futex; SIGSEGV, fatal, a fault at address 0x8");
	assert_query("SELECT translation_ticks FROM threads", "700");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SUBJECT_TEST(each_instruction_has_its_class),
		SUBJECT_TEST(a_jump_before_an_interrupt_or_a_psb_still_has_its_direction),
		SUBJECT_TEST(nothing_is_counted_twice_where_a_psb_points_at_a_return),
		SUBJECT_TEST(an_unknown_instruction_is_shown_as_bytes),
		SUBJECT_TEST(missing_code_keeps_libipts_error_and_its_address),
		SUBJECT_TEST(a_bad_packet_loses_the_rest_of_its_segment_and_no_more),
		SUBJECT_TEST(decoding_recovers_at_the_next_address_that_has_code),
		SUBJECT_TEST(missing_code_is_one_gap_with_the_events_that_happened_in_it),
		SUBJECT_TEST(a_gap_has_the_addresses_that_its_packets_carry),
		SUBJECT_TEST(an_overflow_is_a_gap_after_which_nothing_is_in_doubt),
		SUBJECT_TEST(an_overflow_can_come_first_and_can_end_with_tracing_off),
		SUBJECT_TEST(a_loop_that_uses_no_packets_ends_in_an_error),
		SUBJECT_TEST(a_loop_of_indirect_jumps_is_not_endless),
		SUBJECT_TEST(code_that_does_not_lead_to_the_next_psb_is_a_gap),
		SUBJECT_TEST(lost_packets_are_a_gap),
		SUBJECT_TEST(a_trace_that_just_ends_says_so),
		SUBJECT_TEST(a_tip_can_follow_later_branches),
		SUBJECT_TEST(an_interrupt_into_traced_code_is_followed),
		SUBJECT_TEST(an_aborted_transaction_is_marked),
		SUBJECT_TEST(modes_power_frequency_and_ptwrite_are_events),
		SUBJECT_TEST(the_emulators_pauses_are_not_the_programs),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
