/* tests/images_names_test.c: listed symbols survive a trip through a recording. */
#include "decode/code/image_names.h"
#include "decode/code/symbol_list.h"
#include "decode/load/open.h"
#include "decode/trace/recording.h"
#include "tests/inspect.h"
#include "tests/synth_private.h"

TEST(names_are_carried_and_read_back)
{
	enum { COUNT = 50000 }; /* too many for one record */
	struct synth *synth = ((struct subject *)*state)->synth;
	DEINIT(text_deinit) struct text map = { 0 };
	unsigned seed = 1;
	for (int i = 0; i < COUNT; i++)
		text_printf(&map, "%x %x function %d\n", 16 * i, i % 16, rand_r(&seed));

	DEINIT(images_deinit) struct images images = { 0 };
	struct image *written = images_get(&images, "[made]", NULL);
	symbol_list_parse(&written->listed, (struct bytes){ (uint8_t *)map.at, map.length });
	image_write_names(synth->writer, written, 2);
	SCRIPT("process 100; map 0x7000 0x1000 [made]");

	CLEANUP(recording_close) struct recording *recording = NULL;
	assert_ok(recording_open(synth_path(synth), &(struct image_options){ 0 }, &recording));
	size_t count;
	const struct listed_symbol *read =
		image_listed_symbols(images_get(&recording->images, "[made]", NULL), &count);
	assert_int_equal(count, COUNT);
	for (size_t i = 0; i < count; i++) {
		assert_int_equal(read[i].offset, 16 * i);
		assert_int_equal(read[i].size, i % 16);
		assert_string_equal(read[i].name, written->listed.at[i].name);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { SUBJECT_TEST(names_are_carried_and_read_back) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
