/* tests/property_test.c: what must hold for any recording, tried on seeded random ones. */
#include "base/text.h"
#include "decode/flow/decoder.h"
#include "storage/profile.h"
#include "storage/steps.h"
#include "tests/inspect.h"
#include "tests/random_recording.h"

static struct index *open_with(struct synth *synth, struct index_options options)
{
	struct index *index = NULL;
	options.force = true;
	assert_ok(index_open(synth_path(synth), &options, &index));
	return index;
}

static char *everything_in(struct index *index)
{
	static const char *const tables[] = {
		"threads", "chunks",	"errors",    "events",	 "tallies",	  "tsc_ranges",
		"calls",   "functions", "call_tree", "coverage", "gap_addresses",
	};
	struct text text = { 0 };
	for (size_t i = 0; i < ARRAY_LEN(tables); i++) {
		CLEANUP(free) char *sql = xasprintf("SELECT * FROM %s", tables[i]);
		CLEANUP(free) char *rows = query_text(index, sql);
		text_printf(&text, "%s\n", rows);
	}
	return text_take(&text);
}

static void assert_same_bytes(const void *a, const void *b, size_t size)
{
	assert_true(!size || !memcmp(a, b, size));
}

/* The index is made without runs, so compare those as well. */
static void assert_runs_agree(const struct recording *recording)
{
	CLEANUP(decoder_destroy) struct decoder *decoder = decoder_create(recording);
	DEINIT(segment_queue_deinit) struct segment_queue queue;
	DEINIT(flow_deinit) struct flow skimmed = { 0 }, by_libipt = { 0 };
	segment_queue_init(&queue, recording);
	for (struct timed_segment timed; segment_queue_take(&queue, &timed);) {
		decoder_decode(decoder, timed.segment, FLOW_RUNS, &skimmed);
		decoder_decode(decoder, timed.segment, FLOW_RUNS | FLOW_BY_LIBIPT, &by_libipt);
		assert_int_equal(skimmed.runs.count, by_libipt.runs.count);
		assert_int_equal(skimmed.ticks.count, by_libipt.ticks.count);
		assert_same_bytes(skimmed.runs.at, by_libipt.runs.at,
				  skimmed.runs.count * sizeof(struct flow_run));
		assert_same_bytes(skimmed.ticks.at, by_libipt.ticks.at,
				  skimmed.ticks.count * sizeof(struct flow_tick));
	}
}

/* With more workers, and with libipt alone. */
static void assert_other_ways_agree(struct synth *synth, struct index *serial, unsigned workers)
{
	CLEANUP(free) char *expected = everything_in(serial);
	CLEANUP(index_close)
	struct index *parallel = open_with(synth, (struct index_options){ workers });
	assert_text(everything_in(parallel), expected);
	CLEANUP(index_close)
	struct index *slow = open_with(synth, (struct index_options){ workers, .by_libipt = true });
	assert_text(everything_in(slow), expected);
	assert_runs_agree(index_recording(serial));
}

struct sums {
	uint64_t calls, self_insns, total_insns;
};

/* Build each instruction's stack from the calls in order, and count what it adds to. */
static void add_up_calls(struct index *index, const struct thread_summary *thread,
			 struct sums *sums)
{
	ARRAY(struct call) stack = { 0 };
	struct call_search search = { thread->thread, FORWARD,	   0,	     -1, 0,
				      UINT64_MAX,     NO_FUNCTION, ANY_DEPTH };
	struct call next, innermost;
	bool has_next;
	assert_ok(call_find(index, &search, &next, &has_next));
	for (uint64_t idx = 0; idx < thread->insn_count; idx++) {
		while (stack.count && array_last(&stack)->end_idx == idx)
			stack.count--;
		for (; has_next && next.first_idx == idx;
		     assert_null(call_find(index, &search, &next, &has_next))) {
			assert_int_equal(next.depth, stack.count);
			assert_int_equal(next.caller,
					 stack.count ? array_last(&stack)->function : NO_FUNCTION);
			sums[next.function].calls += !(next.flags & CALL_CONTINUES);
			array_add(&stack, next);
			search.from_idx = idx;
			search.from_depth = next.depth;
		}
		if (!stack.count)
			fail_test("no call holds instruction %d", (int)idx);
		assert_ok(call_at(index, thread->thread, idx, &innermost));
		assert_int_equal(call_compare(&innermost, array_last(&stack)), 0);
		sums[innermost.function].self_insns++;
		uint64_t seen = 0;
		array_each(call, &stack) {
			sums[call->function].total_insns += !(seen >> call->function & 1);
			seen |= (uint64_t)1 << call->function;
		}
	}
	assert_false(has_next);
	array_deinit(&stack);
}

static void assert_calls_are_consistent(struct index *index)
{
	struct function_rows functions;
	assert_ok(profile_functions(index, &functions));
	struct sums sums[64] = { 0 };
	assert_in_range(functions.count, 0, ARRAY_LEN(sums));
	for (uint32_t i = 0; i < index_thread_count(index); i++)
		add_up_calls(index, index_thread(index, i), sums);
	for (size_t i = 0; i < functions.count; i++) {
		assert_int_equal(functions.rows[i].totals.calls, sums[i].calls);
		assert_int_equal(functions.rows[i].totals.self_insns, sums[i].self_insns);
		assert_int_equal(functions.rows[i].totals.total_insns, sums[i].total_insns);
	}
	CLEANUP(free)
	char *flat = query_text(index, "SELECT function, sum(calls), sum(self_insns) FROM "
				       "functions WHERE total_insns GROUP BY 1");
	assert_text(
		query_text(
			index,
			"SELECT function, sum(calls), sum(self_insns) FROM call_tree GROUP BY 1"),
		flat);

	/* A name is looked up by another way than a scan. */
	CLEANUP(free)
	char *scanned = query_text(
		index, "SELECT * FROM calls WHERE +function IN ('leaf', 'main') ORDER BY 1, 2, 4");
	assert_text(
		query_text(
			index,
			"SELECT * FROM calls WHERE function IN ('leaf', 'main') ORDER BY 1, 2, 4"),
		scanned);
}

static void assert_executions_are_counted(struct index *index)
{
	DEINIT(map_deinit) struct map counts = { 0 };
	struct executed executed = { 0 };
	for (uint32_t thread = 0; thread < index_thread_count(index); thread++) {
		for (uint64_t idx = 0; idx < index_thread(index, thread)->insn_count; idx++) {
			struct insn_time time;
			assert_ok(insn_time_at(index, thread, idx, &time));
			assert_ok(instruction_at(index, thread, idx, &executed));
			assert_int_equal(time.tsc, executed.tsc);
			map_put(&counts, executed.insn.offset,
				map_get(&counts, executed.insn.offset) + 1);
		}
	}
	map_each(slot, &counts) {
		uint64_t count;
		assert_ok(profile_executions(index, executed.insn.image, slot->key, &count));
		assert_int_equal(count, slot->value);
	}
}

/* Both ways give the same steps, as many as the totals say, and time never turns back. */
static void assert_steps_are_consistent(struct index *index, const struct thread_summary *thread)
{
	ARRAY(struct place) places = { 0 };
	size_t addresses = 0;
	struct step step;
	bool more;
	assert_ok(step_seek(index, place_first(thread->thread), &step, &more));
	for (uint64_t tsc = 0; more;
	     tsc = step_tsc(&step), assert_null(step_move(index, &step, FORWARD, &more))) {
		assert_true(step_tsc(&step) >= tsc || thread->first_tsc == NO_TSC);
		array_add(&places, step.at);
		addresses += !step_is_insn(&step) && step.note.is_address;
	}
	assert_int_equal(places.count - addresses,
			 thread->insn_count + thread->error_count + thread->event_count);

	assert_ok(step_seek(index, place_last(thread->thread), &step, &more));
	for (; more && places.count; assert_null(step_move(index, &step, BACKWARD, &more)))
		assert_int_equal(place_compare(step.at, places.at[--places.count]), 0);
	assert_true(!more && !places.count);
	array_deinit(&places);
}

static void assert_outlines_have_the_depth(struct index *index, const struct thread_summary *thread)
{
	uint32_t in_thread = 0, in_range;
	size_t count = 0;
	for (uint64_t idx = 0; idx < thread->insn_count; count++) {
		struct chunk_outline chunk;
		assert_ok(chunk_outline_at(index, thread->thread, idx, &chunk));
		uint32_t in_chunk = 0;
		for (struct call call; idx < chunk.end_idx; idx++) {
			assert_ok(call_at(index, thread->thread, idx, &call));
			in_chunk = MAX(in_chunk, call.depth);
		}
		assert_int_equal(chunk.most_depth, in_chunk);
		in_thread = MAX(in_thread, in_chunk);
	}
	assert_ok(most_depth_in(index, thread->thread, 0, thread->insn_count, &in_range));
	assert_in_range(in_range, count > 100 ? 0 : in_thread, in_thread);
}

static void assert_index_is_consistent(struct index *index)
{
	for (uint32_t i = 0; i < index_thread_count(index); i++) {
		assert_steps_are_consistent(index, index_thread(index, i));
		assert_outlines_have_the_depth(index, index_thread(index, i));
	}
	assert_calls_are_consistent(index);
}

TEST(any_cutting_and_any_number_of_workers_give_the_truth)
{
	for (unsigned seed = 0; seed < 32; seed++) {
		struct synth *synth = random_recording((struct chance){ seed });
		CLEANUP(index_close)
		struct index *serial = open_with(synth, (struct index_options){ 1 });
		assert_text(query_text(serial, "SELECT * FROM errors"), "");
		assert_string_equal(index_meta(serial, "libipt_bytes"), "0");
		assert_truth(synth, serial);
		assert_index_is_consistent(serial);
		assert_executions_are_counted(serial);
		assert_other_ways_agree(synth, serial, 2 + seed % 7);
		synth_destroy(synth);
	}
}

static char *calls_with_psb_period(unsigned seed, unsigned psb_period)
{
	struct synth *synth = random_recording((struct chance){ seed, psb_period });
	CLEANUP(index_close) struct index *index = synth_open(synth);
	char *calls = query_text(
		index,
		"SELECT thread, first_idx, last_idx, depth, function, caller, flags FROM calls");
	synth_destroy(synth);
	return calls;
}

TEST(calls_are_the_same_wherever_the_psbs_fall)
{
	for (unsigned seed = 0; seed < 24; seed++) {
		CLEANUP(free) char *expected = calls_with_psb_period(seed, 1 << 20);
		assert_text(calls_with_psb_period(seed, 1), expected);
		assert_text(calls_with_psb_period(seed, 50 + 10 * seed), expected);
	}
}

static bool keep_going(void *context, uint64_t done, uint64_t total)
{
	return done <= total && context;
}

TEST(a_partial_index_is_the_beginning_of_the_whole)
{
	SCRIPT("set psb-period 100; cpu 0; process 1; thread 2");
	for (int i = 0; i < 120; i++)
		SCRIPT("cpu %d; switch %d; run 1000; pause; switch 0", i % 3, 1 + i % 2);
	struct synth *synth = ((struct subject *)*state)->synth;
	CLEANUP(index_close)
	struct index *index = open_with(synth, (struct index_options){ .first_part_bytes = 20000 });
	assert_true(index_is_partial(index));
	assert_index_is_consistent(index);

	uint64_t count = index_thread(index, 0)->insn_count;
	CLEANUP(free)
	char *sql = xasprintf("SELECT ip, tsc, cpu FROM instructions WHERE thread = 0 AND idx < %d",
			      (int)count);
	CLEANUP(free) char *beginning = query_text(index, sql);
	assert_ok(index_become_whole(index, &(struct progress){ keep_going, index }));
	assert_false(index_is_partial(index));
	assert_truth(synth, index);
	assert_text(query_text(index, sql), beginning);
}

TEST(overflows_leave_a_consistent_index)
{
	for (unsigned seed = 0; seed < 32; seed++) {
		struct synth *synth = random_recording((struct chance){ seed, .overflows = true });
		CLEANUP(index_close)
		struct index *serial = open_with(synth, (struct index_options){ 1 });
		assert_index_is_consistent(serial);
		assert_executions_are_counted(serial);
		assert_other_ways_agree(synth, serial, 2);
		synth_destroy(synth);
	}
}

TEST(damage_anywhere_gives_a_refusal_or_a_consistent_index)
{
	unsigned opened = 0;
	for (unsigned seed = 0; seed < 60; seed++) {

		struct synth *synth = random_recording((struct chance){ seed });
		damage_file(synth_path(synth), seed);
		CLEANUP(index_close) struct index *index = NULL;
		CLEANUP(error_destroy)
		struct error *err = index_open(synth_path(synth),
					       &(struct index_options){ .workers = 1 }, &index);
		if (err) {
			assert_non_null(err->hint);
		} else {
			opened++;
			assert_index_is_consistent(index);
			assert_other_ways_agree(synth, index, 3);
		}
		synth_destroy(synth);
	}
	assert_true(opened > 40);
}

/* The latest mapping by then, or else the first to come. */
static const struct mapping *find_by_scanning(const struct space *space, uint64_t address,
					      uint64_t tsc)
{
	const struct mapping *found = NULL;
	array_each(mapping, &space->mappings)
		if (address >= mapping->start && address < mapping->end &&
		    (mapping->tsc <= tsc || !found))
			found = mapping;
	return found;
}

TEST(an_address_space_agrees_with_a_scan_of_its_history)
{
	enum { SIZE = 200 };
	for (unsigned round = 0, seed = 1; round < 50; round++) {
		DEINIT(space_deinit) struct space space = { 0 };
		for (unsigned i = 0; i < round; i++) {
			uint64_t start = rand_r(&seed) % SIZE, size = rand_r(&seed) % 40;
			space_add(&space,
				  &(struct mapping){ start, start + size, rand_r(&seed) % SIZE });
		}
		space_freeze(&space);
		for (int i = 0; i < 500; i++) {
			uint64_t address = rand_r(&seed) % SIZE, tsc = rand_r(&seed) % SIZE;
			struct region region = space_find(&space, address, tsc);
			assert_ptr_equal(region.mapping, find_by_scanning(&space, address, tsc));
			assert_ptr_equal(region.mapping,
					 find_by_scanning(&space, region.start, region.from_tsc));
			assert_ptr_equal(region.mapping, find_by_scanning(&space, region.end - 1,
									  region.until_tsc - 1));
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SUBJECT_TEST(any_cutting_and_any_number_of_workers_give_the_truth),
		SUBJECT_TEST(calls_are_the_same_wherever_the_psbs_fall),
		SUBJECT_TEST(a_partial_index_is_the_beginning_of_the_whole),
		SUBJECT_TEST(overflows_leave_a_consistent_index),
		SUBJECT_TEST(damage_anywhere_gives_a_refusal_or_a_consistent_index),
		SUBJECT_TEST(an_address_space_agrees_with_a_scan_of_its_history),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
