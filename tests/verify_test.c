/* tests/verify_test.c: verify agrees with a sound index, and with no other. */
#include "analysis/verify.h"
#include "decode/trace/recording.h"
#include "tests/inspect.h"
#include "tests/random_recording.h"

static struct verified verify(void **state)
{
	struct verified verified;
	assert_ok(verify_index(subject_index(state), NULL, &verified));
	return verified;
}

TEST(recordings_of_every_shape_agree)
{
	for (unsigned seed = 0; seed < 128; seed++) {
		struct chance chance = { seed, .overflows = seed >= 64 };
		struct subject subject = { random_recording(chance) };
		void *each = &subject;
		struct verified verified = verify(&each);
		for (uint32_t i = 0; i < index_thread_count(subject.index); i++)
			verified.instructions -= index_thread(subject.index, i)->insn_count;
		assert_int_equal(verified.instructions + verified.recovered, 0);
		assert_true(verified.events && (!verified.gaps || chance.overflows));
		index_close(subject.index);
		synth_destroy(subject.synth);
	}
}

TEST(recovered_instructions_are_counted_apart)
{
	SCRIPT("process 1; on hop; tip 0x9000; tip hop; off 0x1; psb; on hop; off 0x1");
	struct verified verified = verify(state);
	assert_int_equal(verified.instructions, 4);
	assert_int_equal(verified.recovered, 2);
	assert_int_equal(verified.gaps, 1);
}

TEST(decoding_goes_on_at_a_psb_that_libipt_had_read_past)
{
	SCRIPT("process 1; on hop; tip 0x9000; psb hop; tip hop; psb hop; off 0x1");
	assert_int_equal(verify(state).instructions, 6);
}

TEST(overflows_losses_and_endless_loops_agree)
{
	SCRIPT("process 1; run 100; ovf main; run 100; lose; run 100; pause; on spin; tip leaf; "
	       "psb;"
	       "on hop; off 0x1");
	assert_int_equal(verify(state).gaps, 2);
}

TEST(a_gap_that_moves_between_cpus_agrees)
{
	SCRIPT("cpu 0; process 1; switch 1; on 0x9000; off; switch 0; cpu 1; switch 1; on 0x9000; "
	       "off");
	assert_query("SELECT count(*) FROM errors", "1");
	assert_int_equal(verify(state).gaps, 2);
}

/* No CPU does this, and only a decoder that has seen the call can follow it. */
TEST(a_return_compressed_across_a_psb_differs)
{
	SCRIPT("process 1; on compute; psb leaf_return; tnt T; fup after_leaf+3; off");
	struct verified verified;
	assert_fails(verify_index(subject_index(state), NULL, &verified),
		     "but the index has the error 'pte_retstack_empty'");
}

/* Index one trace, and then change the packets under the index. */
static void assert_differs(const char *indexed, const char *actual, const char *difference)
{
	struct subject subjects[] = { { synth_create() }, { synth_create() } };
	struct stream *streams[ARRAY_LEN(subjects)];
	for (size_t i = 0; i < ARRAY_LEN(subjects); i++) {
		synth_script(subjects[i].synth, "process 1; on hop; %s", i ? actual : indexed);
		subjects[i].index = synth_open(subjects[i].synth);
		streams[i] = index_recording(subjects[i].index)->streams.at;
	}
	/* The index keeps what it has decoded. */
	free(steps_text(subjects[0].index, 0));
	struct stream original = *streams[0];
	*streams[0] = *streams[1];
	struct verified verified;
	assert_fails(verify_index(subjects[0].index, NULL, &verified), difference);
	*streams[0] = original;

	for (size_t i = 0; i < ARRAY_LEN(subjects); i++) {
		index_close(subjects[i].index);
		synth_destroy(subjects[i].synth);
	}
}

TEST(each_kind_of_difference_is_named)
{
	assert_differs("tip hop; off 0x1", "tip hop_jump; off 0x1", "(position 1:2)");
	assert_differs("tip hop; off 0x1", "tip hop", "nothing more but the index has an instr");
	assert_differs("off 0x1", "off 0x1; on hop; off 0x1", "but the index has nothing more");
	assert_differs("off 0x1", "off 0x2", "'trace_off' at 2 but the index has the event");
	assert_differs("off 0x1; packet stop", "off 0x1", "the index has the event 'trace_stop'");
	assert_differs("tip hop; off 0x1", "tip 0x9000; off 0x1", "libipt has the error");
	assert_differs("tip 0x9000; off", "tip hop; off 0x1", "has the error 'pte_nomap'");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(recordings_of_every_shape_agree),
		SUBJECT_TEST(recovered_instructions_are_counted_apart),
		SUBJECT_TEST(decoding_goes_on_at_a_psb_that_libipt_had_read_past),
		SUBJECT_TEST(overflows_losses_and_endless_loops_agree),
		SUBJECT_TEST(a_gap_that_moves_between_cpus_agrees),
		SUBJECT_TEST(a_return_compressed_across_a_psb_differs),
		cmocka_unit_test(each_kind_of_difference_is_named),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
