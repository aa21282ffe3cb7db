/* tests/base_test.c: numbers, text and containers. */
#include <locale.h>

#include "base/heap.h"
#include "base/map.h"
#include "base/number.h"
#include "base/pipeline.h"
#include "base/text.h"
#include "tests/unit.h"

#define REFUSED UINT64_MAX

static uint64_t parsed(bool (*parse)(const char *, uint64_t *), const char *string)
{
	uint64_t value;
	return parse(string, &value) ? value : REFUSED;
}

TEST(counts_are_read_as_people_type_them)
{
	assert_int_equal(parsed(parse_count, " 1,234,567\r\n"), 1234567);
	assert_int_equal(parsed(parse_count, "1_000"), 1000);
	assert_int_equal(parsed(parse_count, "0X4011A0"), 0x4011a0);
	assert_int_equal(parsed(parse_count, "010"), 10);
	const char *const wrong[] = { "",    "-1", "1.5",   "1,5",
				      "12x", "0x", "0x0x1", "99999999999999999999" };
	for (size_t i = 0; i < ARRAY_LEN(wrong); i++)
		assert_int_equal(parsed(parse_count, wrong[i]), REFUSED);
}

TEST(durations_are_exact_and_need_a_unit)
{
	assert_int_equal(parsed(parse_duration, "12.5 MS"), 12500000);
	assert_int_equal(parsed(parse_duration, "12.099 840ms"), 12099840);
	assert_int_equal(parsed(parse_duration, "40\u00b5s"), 40000);
	assert_int_equal(parsed(parse_duration, "4000.000000001s"), 4000000000001);
	assert_int_equal(parsed(parse_duration, "12"), REFUSED);
	assert_int_equal(parsed(parse_duration, "12,5ms"), REFUSED);
	assert_int_equal(parsed(parse_duration, "0,125ms"), REFUSED);
	assert_int_equal(parsed(parse_size, "1.5 GiB"), 3 << 29);
}

TEST(numbers_are_shown_to_three_digits)
{
	assert_string_equal(format_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
	assert_string_equal(format_duration(999).text, "999 ns");
	assert_string_equal(format_duration(999600).text, "1.00 ms");
	assert_string_equal(format_size(1536).text, "1.50 KiB");
}

TEST(escaping_leaves_nothing_for_a_terminal_to_obey)
{
	assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
	/* ESC, the one-character CSI, a right-to-left override, and a byte that is not UTF-8. */
	CLEANUP(free) char *escaped = text_escape("\u4e16\033[2J\xc2\x9b\xe2\x80\xae\xff\n");
	assert_string_equal(escaped, "\u4e16\\x1b[2J\\xc2\\x9b\\xe2\\x80\\xae\\xff\\x0a");
}

TEST(heap_and_map_agree_with_plain_arrays)
{
	enum { KEYS = 500 };
	unsigned seed = 1, counts[KEYS] = { 0 };
	DEINIT(heap_deinit) struct heap heap = { 0 };
	DEINIT(map_deinit) struct map map = { 0 };
	for (int i = 0; i < 5000; i++) {
		uint64_t key = rand_r(&seed) % KEYS;
		heap_push(&heap, (struct heap_item){ key, counts[key]++ });
		map_put(&map, key << 40, map_get(&map, key << 40) + 1);
	}
	for (uint64_t key = 0; key < KEYS; key++) {
		assert_int_equal(map_get(&map, key << 40), counts[key]);
		for (uint64_t tie = 0; tie < counts[key]; tie++) {
			struct heap_item item = heap_pop(&heap);
			assert_true(item.key == key && item.tie == tie);
		}
	}
}

struct counting {
	uint64_t taken, collected, fail_at;
};

static void *no_worker(void *context)
{
	return context;
}

static void do_nothing(void *unused)
{
	(void)unused;
}

static bool take_number(void *context, void *job)
{
	struct counting *counting = context;
	*(uint64_t *)job = counting->taken++;
	return counting->taken <= 3000;
}

static void square(void *worker, void *job)
{
	(void)worker;
	*(uint64_t *)job *= *(uint64_t *)job;
}

static struct error *collect_square(void *context, void *job)
{
	struct counting *counting = context;
	if (*(uint64_t *)job != counting->collected * counting->collected)
		return error_new(ERROR_FAILED, "out of order");
	return ++counting->collected == counting->fail_at ? error_new(ERROR_FAILED, "enough")
							  : NULL;
}

TEST(a_pipeline_collects_in_order_and_stops_at_an_error)
{
	struct counting counting = { 0 };
	struct pipeline pipeline = { 5,		 sizeof(uint64_t), &counting,
				     no_worker,	 take_number,	   square,
				     do_nothing, collect_square,   do_nothing };
	assert_ok(pipeline_run(&pipeline));
	assert_int_equal(counting.collected, 3000);

	counting = (struct counting){ .fail_at = 100 };
	assert_fails(pipeline_run(&pipeline), "enough");
	assert_in_range(counting.taken, 100, 300);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(counts_are_read_as_people_type_them),
		cmocka_unit_test(durations_are_exact_and_need_a_unit),
		cmocka_unit_test(numbers_are_shown_to_three_digits),
		cmocka_unit_test(escaping_leaves_nothing_for_a_terminal_to_obey),
		cmocka_unit_test(heap_and_map_agree_with_plain_arrays),
		cmocka_unit_test(a_pipeline_collects_in_order_and_stops_at_an_error),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
