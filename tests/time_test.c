/* tests/time_test.c: the times of instructions, and faults of time. */
#include "decode/format/packet_clock.h"
#include "decode/format/packets.h"
#include "tests/inspect.h"

#define RANGES "SELECT first_idx, last_idx, tsc - 1000000 FROM tsc_ranges"
#define TSC_ERRORS "SELECT name, count FROM tallies WHERE category = 'tsc_error'"

TEST(a_timestamp_holds_from_the_branch_after_it)
{
	SCRIPT("process 1; on hop; tsc 1000100; tip hop; tip hop; tsc 1000300; tip hop; off 0x1");
	assert_query(RANGES, "0 1 0; 2 5 100; 6 7 300");
	assert_query("SELECT prev_tsc, next_tsc FROM tsc_ranges",
		     "NULL 1000100; 1000000 1000300; 1000100 NULL");
}

TEST(a_range_runs_on_across_a_psb)
{
	SCRIPT("process 1; on hop; tip hop; psb hop_jump; tip hop; psb hop; off 0x1");
	assert_query(RANGES, "0 5 0");
}

TEST(mtc_and_cyc_refine_the_time)
{
	/* An MTC period is 200 ticks, and the core runs at half the TSC's speed. */
	SCRIPT("process 1; on hop; packet tma 40000 0; packet cbr 5; packet cyc 30; tip hop; "
	       "packet cyc 70; packet mtc %d; tip hop; off 0x1",
	       40008 >> 3 & 255);
	assert_query(RANGES, "0 1 0; 2 3 60; 4 5 200");
	assert_query(TSC_ERRORS, "");
}

TEST(an_estimate_that_overshoots_never_turns_time_back)
{
	SCRIPT("process 1; on hop; packet cbr 10; packet cyc 500; tip hop; tsc 1000400; tip hop; "
	       "tsc 1000600; tip hop; off 0x1");
	assert_query(RANGES, "0 1 0; 2 5 500; 6 7 600");
	assert_query(TSC_ERRORS, "ran_backwards 1");
	assert_query("SELECT count(*) FROM errors", "0");
}

TEST(time_does_not_turn_back_when_a_thread_moves_to_a_slower_clock)
{
	SCRIPT("cpu 0; process 1; switch 1; on hop; tsc 1000500; tip hop; off 0x1; "
	       "switch 0;"
	       "cpu 1; at 1000380; switch 1; at 1000400; on hop; tsc 1000600; tip hop; off 0x1");
	assert_query(RANGES, "0 1 30; 2 5 500; 6 7 600");
	assert_query(TSC_ERRORS, "ran_backwards 1");
}

TEST(a_damaged_timestamp_spoils_no_others)
{
	SCRIPT("process 1; on hop; tsc 0x7fffffffffffff; tip hop; at 1000200; psb hop; off 0x1");
	assert_query(RANGES, "0 1 0; 2 3 200");
	assert_query(TSC_ERRORS, "implausible 1");
}

TEST(cycles_after_a_damaged_timestamp_are_ignored_with_it)
{
	SCRIPT("process 1; on hop; packet cbr 10; packet cyc 5; tip hop; tsc 0x7fffffffffff00; tip "
	       "hop; packet cyc 50; tip hop; at 1000200; psb hop; off 0x1");
	assert_query(RANGES, "0 1 0; 2 5 5; 6 7 200");
}

TEST(time_goes_on_after_an_overflow_and_the_thread_is_right)
{
	SCRIPT("cpu 0; process 1; thread 2; switch 1; on hop; packet cbr 10; ovf hop; packet cyc "
	       "100; tip hop; off 0x1;"
	       "at 1000200; switch 2; at 1000030; packet cyc 400; packet mode 64; bytes 71; bytes "
	       "%02x 10 40 00 00 00",
	       (unsigned)synth_address(((struct subject *)*state)->synth, "write_syscall") & 255);
	SCRIPT("off");
	assert_query("SELECT tid, insn_count FROM threads", "1 4; 2 1");
	assert_query(RANGES, "0 1 30; 2 3 130; 0 0 530");
}

TEST(without_timestamps_no_instruction_has_one)
{
	SCRIPT("set untimed; process 1; run 500; pause; exit");
	assert_query("SELECT count(*), count(tsc) FROM instructions", "500 0");
	assert_query(RANGES, "");
	assert_query("SELECT kind, idx FROM events WHERE kind IN ('exec', 'thread_exit')",
		     "exec 0; thread_exit 500");
}

TEST(with_any_timestamp_every_instruction_has_one)
{
	SCRIPT("process 1; bytes 02 82 02 82 02 82 02 82 02 82 02 82 02 82 02 82 02 23 99 01 71 "
	       "%02x 10 40 00 00 00;"
	       "tsc 1000900; tip hop; off 0x1",
	       (unsigned)synth_address(((struct subject *)*state)->synth, "hop") & 255);
	assert_query(RANGES, "0 1 0; 2 3 900");
	assert_query(TSC_ERRORS, "missing 1");
}

TEST(the_top_byte_of_a_tsc_comes_from_the_record)
{
	SCRIPT("at 0x1ffffffffffff00; process 1; on hop; tsc 0x200000000000010; tip hop; off 0x1");
	assert_query("SELECT printf('%x', tsc) FROM tsc_ranges",
		     "1ffffffffffff00; 200000000000010");
}

static struct pt_packet random_timing_packet(unsigned *seed, bool after_tsc)
{
	unsigned choice = rand_r(seed) % 20, value = rand_r(seed);
	if (after_tsc && choice)
		return PACKET(tma, .tma = { value & 0xffff, value >> 16 & 63 });
	if (choice == 1)
		return PACKET(tsc, .tsc = { 1000000 + value });
	if (choice == 2)
		return PACKET(cbr, .cbr = { 1 + value % 40 });
	return choice < 9 ? PACKET(mtc, .mtc = { value & 255 })
			  : PACKET(cyc, .cyc = { 1 + value % 5000 });
}

static uint64_t time_by_libipt(const struct pt_config *settings, const struct pt_packet *packets,
			       size_t count)
{
	uint8_t bytes[2048];
	struct pt_config config = config_over(
		settings,
		(struct bytes){ bytes, packets_encode(bytes, sizeof(bytes), packets, count) });
	struct pt_query_decoder *decoder = pt_qry_alloc_decoder(&config);
	struct pt_event event;
	uint64_t ip, tsc = 0;
	int status = pt_qry_sync_set(decoder, &ip, 0);
	while (status > 0 && (status & pts_event_pending))
		status = pt_qry_event(decoder, &event, sizeof(event));
	assert_true(pt_qry_indirect_branch(decoder, &ip) >= 0);
	pt_qry_time(decoder, &tsc, NULL, NULL);
	pt_qry_free_decoder(decoder);
	return tsc;
}

TEST(our_clock_agrees_with_libipts_to_the_tick)
{
	for (unsigned round = 0, seed = 1; round < 3000; round++) {
		struct pt_config config = { .size = sizeof(config),
					    .mtc_freq = round % 4 * 3,
					    .nom_freq = round % 5 ? 24 : 0 };
		config.cpuid_0x15_eax = round % 7 ? 2 : 0;
		config.cpuid_0x15_ebx = 176;
		config.errata.skl168 = round % 3 == 0;

		struct pt_packet packets[65] = { PACKET(psb), PACKET_IP(fup, 1), PACKET(psbend),
						 PACKET(tsc, .tsc = { 5000 }) };
		size_t count = 4;
		for (; count < 5 + round % 60; count++)
			packets[count] =
				random_timing_packet(&seed, packets[count - 1].type == ppt_tsc);
		packets[count++] = PACKET_IP(tip, 1);

		struct packet_clock clock = { .config = &config };
		for (size_t i = 0; i < count; i++)
			assert_true(packet_clock_apply(&clock, &packets[i]));
		assert_int_equal(clock.tsc, time_by_libipt(&config, packets, count));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SUBJECT_TEST(a_timestamp_holds_from_the_branch_after_it),
		SUBJECT_TEST(a_range_runs_on_across_a_psb),
		SUBJECT_TEST(mtc_and_cyc_refine_the_time),
		SUBJECT_TEST(an_estimate_that_overshoots_never_turns_time_back),
		SUBJECT_TEST(time_does_not_turn_back_when_a_thread_moves_to_a_slower_clock),
		SUBJECT_TEST(a_damaged_timestamp_spoils_no_others),
		SUBJECT_TEST(cycles_after_a_damaged_timestamp_are_ignored_with_it),
		SUBJECT_TEST(time_goes_on_after_an_overflow_and_the_thread_is_right),
		SUBJECT_TEST(without_timestamps_no_instruction_has_one),
		SUBJECT_TEST(with_any_timestamp_every_instruction_has_one),
		SUBJECT_TEST(the_top_byte_of_a_tsc_comes_from_the_record),
		SUBJECT_TEST(our_clock_agrees_with_libipts_to_the_tick),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
