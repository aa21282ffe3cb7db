/* tests/property_test.c: what must hold for any recording, tried on seeded random ones. */
#include "base/text.h"
#include "decode/space.h"
#include "storage/steps.h"
#include "tests/inspect.h"
#include "tests/random_recording.h"

static struct index *open_with_workers(struct synth *synth, unsigned workers)
{
	struct index *index = NULL;
	assert_ok(index_open(synth_path(synth),
			     &(struct index_options){ .workers = workers, .force = true }, &index));
	return index;
}

static char *everything_in(struct index *index)
{
	static const char *const tables[] = { "threads", "chunks",  "errors",
					      "events",	 "tallies", "tsc_ranges" };
	struct text text = { 0 };
	for (size_t i = 0; i < ARRAY_LEN(tables); i++) {
		CLEANUP(free) char *sql = xasprintf("SELECT * FROM %s", tables[i]);
		CLEANUP(free) char *rows = query_text(index, sql);
		text_add(&text, rows);
	}
	return text_take(&text);
}

/* Both ways give the same steps, as many as the totals say, and time never turns back. */
static void assert_steps_are_consistent(struct index *index, const struct thread_summary *thread)
{
	ARRAY(struct place) places = { 0 };
	struct step step;
	bool more;
	assert_ok(step_seek(index, place_first(thread->thread), &step, &more));
	for (uint64_t tsc = 0; more;
	     tsc = step_tsc(&step), assert_null(step_move(index, &step, FORWARD, &more))) {
		assert_true(step_tsc(&step) >= tsc || thread->first_tsc == NO_TSC);
		array_add(&places, step.at);
	}
	assert_int_equal(places.count,
			 thread->insn_count + thread->error_count + thread->event_count);

	assert_ok(step_seek(index, place_last(thread->thread), &step, &more));
	for (; more && places.count; assert_null(step_move(index, &step, BACKWARD, &more)))
		assert_int_equal(place_compare(step.at, places.at[--places.count]), 0);
	assert_true(!more && !places.count);
	array_deinit(&places);
}

static void assert_index_is_consistent(struct index *index)
{
	for (uint32_t i = 0; i < index_thread_count(index); i++)
		assert_steps_are_consistent(index, index_thread(index, i));
}

TEST(any_cutting_and_any_number_of_workers_give_the_truth)
{
	for (unsigned seed = 0; seed < 32; seed++) {
		struct synth *synth = random_recording(seed);
		CLEANUP(index_close) struct index *serial = open_with_workers(synth, 1);
		assert_text(query_text(serial, "SELECT * FROM errors"), "");
		assert_truth(synth, serial);
		assert_index_is_consistent(serial);

		CLEANUP(free) char *expected = everything_in(serial);
		CLEANUP(index_close)
		struct index *parallel = open_with_workers(synth, 2 + seed % 7);
		assert_text(everything_in(parallel), expected);
		synth_destroy(synth);
	}
}

TEST(damage_anywhere_gives_a_refusal_or_a_consistent_index)
{
	unsigned opened = 0;
	for (unsigned seed = 0; seed < 150; seed++) {
		struct synth *synth = random_recording(seed);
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
			CLEANUP(free) char *expected = everything_in(index);
			CLEANUP(index_close) struct index *parallel = open_with_workers(synth, 3);
			assert_text(everything_in(parallel), expected);
		}
		synth_destroy(synth);
	}
	assert_true(opened > 100);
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
		SUBJECT_TEST(damage_anywhere_gives_a_refusal_or_a_consistent_index),
		SUBJECT_TEST(an_address_space_agrees_with_a_scan_of_its_history),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
