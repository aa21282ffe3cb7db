/* Short names, hostile names, and functions that come from lists of symbols or from calls. */
#include "decode/code/image.h"
#include "decode/names/demangle.h"
#include "decode/names/function.h"
#include "decode/names/location.h"
#include "tests/unit.h"

static void assert_name(const char *symbol, enum name_form form, const char *expected)
{
	DEINIT(text_deinit) struct text name = { 0 };
	demangle(&name, symbol, form);
	assert_string_equal(text_string(&name), expected);
}

TEST(short_names_keep_only_the_path)
{
	static const char *const cases[][2] = {
		{ "_ZNSt6vectorIiSaIiEE9push_backERKi", "std::vector::push_back" },
		{ "_ZlsI1AEvT_i", "operator<<" },
		{ "_ZltI1AEvT_i", "operator<" },
		{ "_ZN1AIiErsIcEEvT_", "A::operator>>" },
		{ "_ZN1AIiEptEv", "A::operator->" },
		{ "_ZN1AclIiEEvT_", "A::operator()" },
		{ "_ZN1AixEi", "A::operator[]" },
		{ "_ZN1AcviEv", "A::operator int" },
		{ "_Znam", "operator new[]" },
		{ "_Z11my_operatorIiEvv", "my_operator" },
		{ "_ZN12_GLOBAL__N_14workEv", "(anonymous namespace)::work" },
		{ "_Z4nameB5cxx11v", "name" },
		{ "_ZZNK1A1fEiENKUliE0_clEi", "A::f::{lambda#2}::operator()" },
		{ "_Z1fIXgtLi1ELi2EEEvv", "f" },
		{ "_Z1fIPFviEEvv", "f" },
		{ "_ZThn8_N1A1fEi", "non-virtual thunk to A::f" },
		{ "_ZN1A1fEi.part.0.cold", "A::f.part.0.cold" },
		{ "_ZL1fi.llvm.1234", "f" },
		{ "parse.llvm.1234.cold", "parse.cold" },
		{ "_ZN4core3ptr28drop_in_place$LT$a..Pair$GT$17h0123456789abcdefE",
		  "core::ptr::drop_in_place" },
		{ "_ZN44_$LT$a..Box$LT$T$GT$$u20$as$u20$a..Weigh$GT$5weigh17h0123456789abcdefE",
		  "<a::Box as a::Weigh>::weigh" },
		{ "_ZN1a4main28_$u7b$$u7b$closure$u7d$$u7d$17h0123456789abcdefE.llvm.42",
		  "a::main::{{closure}}" },
		{ "_RINvCs1234_1a5stockFhEmEB2_", "a::stock" },
		{ "_RNvCs4r2DG4qigq0_1a10CFGBuilder", "a::CFGBuilder" },
		{ "_Z4sortIZlsR1AiEUlvE_EvT_", "sort" },
		{ "_Z4sortIZN1AclIiEEvvE1BEvv", "sort" },
		{ "_GLOBAL__sub_I__ZN1A1fEi", "_GLOBAL__sub_I_A::f" },
		{ "_Z", "_Z" },
		{ "_Round", "_Round" },
		{ "JS:*sort(a, b) <anonymous>", "JS:*sort(a, b) <anonymous>" },
	};
	for (size_t i = 0; i < ARRAY_LEN(cases); i++)
		assert_name(cases[i][0], NAME_SHORT, cases[i][1]);
}

static void repeat(struct text *text, const char *piece, unsigned times)
{
	while (times--)
		text_add(text, piece);
}

TEST(a_long_symbol_still_has_a_short_name)
{
	DEINIT(text_deinit) struct text symbol = { 0 };
	text_add(&symbol, "_ZN1a1fE");
	repeat(&symbol, "P", 1000000);
	text_add(&symbol, "i");
	assert_name(text_string(&symbol), NAME_SHORT, "a::f");
	assert_name(text_string(&symbol), NAME_FULL, text_string(&symbol));
}

static void assert_left_alone(struct text *symbol)
{
	assert_name(text_string(symbol), NAME_FULL, text_string(symbol));
	symbol->length = 0;
}

/* Types that each hold the one before twice, so that the last stands for 2^35 of the first. */
static void add_doubling_types(struct text *symbol)
{
	static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
	text_add(symbol, "1aIiE");
	for (const char *last = digits; last[1]; last++)
		text_printf(symbol, "S_IS%c_S%c_E", *last, *last);
}

TEST(symbols_that_would_take_for_ever_are_left_alone)
{
	DEINIT(text_deinit) struct text symbol = { 0 };
	text_add(&symbol, "_Z1f");
	add_doubling_types(&symbol);
	assert_left_alone(&symbol);

	text_add(&symbol, "_Z1fDpFv");
	add_doubling_types(&symbol);
	text_add(&symbol, "E");
	assert_left_alone(&symbol);

	text_add(&symbol, "_ZN1acv");
	repeat(&symbol, "T_I", 60);
	text_add(&symbol, "i");
	repeat(&symbol, "E", 61);
	assert_left_alone(&symbol);

	text_add(&symbol, "_RNvMINvC1a1bFGzzzzzzzzz_EuEu1f");
	assert_left_alone(&symbol);

	text_add(&symbol, "_RINvC1a1f");
	repeat(&symbol, "R", 60000);
	text_add(&symbol, "uE");
	assert_left_alone(&symbol);
}

static struct image *listed_image(struct images *images)
{
	static const struct listed_symbol listed[] = {
		{ 0x100, 0x20, "sized" },
		{ 0x110, 0, "label_inside" },
		{ 0x200, 0, "__alias" },
		{ 0x200, 0, "until_next" },
		{ 0x300, 0x80, "overlaid" },
		{ 0x340, 0x80, "JS:load node@18/fs.js" },
		{ 0x400, 8, "sized.cold" },
		{ 0x410, 8, "orphan.cold" },
		{ 0x420, 8, "__x86_return_thunk" },
	};
	struct image *image = images_get(images, "[jit]", NULL);
	for (size_t i = 0; i < ARRAY_LEN(listed); i++)
		array_add(&image->listed, listed[i]);
	return image;
}

static void assert_function(const struct function *function, const char *name, uint64_t offset,
			    uint64_t end, enum function_kind kind)
{
	assert_string_equal(function_name(function), name);
	assert_int_equal(function->offset, offset);
	assert_int_equal(function->end, end);
	assert_int_equal(function->kind, kind);
}

TEST(listed_symbols_need_no_file)
{
	DEINIT(images_deinit) struct images images = { 0 };
	struct image *image = listed_image(&images);
	assert_function(function_at(image, 0x118), "sized", 0x100, 0x120, FUNCTION_NORMAL);
	assert_function(function_at(image, 0x2ff), "until_next", 0x200, 0x300, FUNCTION_NORMAL);
	assert_function(function_at(image, 0x300), "overlaid", 0x300, 0x340, FUNCTION_NORMAL);
	assert_string_equal(function_name(function_at(image, 0x340)), "JS:load node@18/fs.js");
	assert_int_equal(function_at(image, 0x420)->kind, FUNCTION_STUB);
	assert_int_equal(function_at(image, UINT64_MAX)->kind, FUNCTION_UNKNOWN);
	assert_ptr_equal(function_owner(function_at(image, 0x400)), function_at(image, 0x100));
	assert_ptr_equal(function_owner(function_at(image, 0x410)), function_at(image, 0x410));
}

TEST(a_call_into_the_unknown_makes_a_function_and_changes_nothing_else)
{
	DEINIT(images_deinit) struct images images = { 0 };
	struct image *image = listed_image(&images);
	const struct function *called = function_called_at(image, 0x180);
	assert_function(called, "[jit]+0x180", 0x180, 0x200, FUNCTION_NORMAL);
	assert_ptr_equal(function_called_at(image, 0x180), called);
	assert_function(function_called_at(image, 0x120), "[jit]+0x120", 0x120, 0x200,
			FUNCTION_NORMAL);
	assert_function(function_at(image, 0x180), "[jit]+0x120", 0x120, 0x200, FUNCTION_UNKNOWN);
	assert_ptr_equal(function_called_at(image, 0x108), function_at(image, 0x100));
	assert_null(locate(image, 0x180).function);
}

enum { THREADS = 4, PLACES = 4096 };

struct asker {
	pthread_t thread;
	struct image *image;
	size_t stride;
	const char *names[PLACES];
};

static void *ask(void *context)
{
	struct asker *asker = context;
	for (size_t i = 0; i < PLACES; i++) {
		size_t place = i * asker->stride % PLACES;
		asker->names[place] = function_name(function_called_at(asker->image, place * 48));
	}
	return NULL;
}

TEST(threads_that_ask_in_different_orders_get_the_same_answers)
{
	DEINIT(images_deinit) struct images images = { 0 };
	struct image *image = images_get(&images, "self", NULL);
	image_set_file(image, "/proc/self/exe");
	CLEANUP(free) struct asker *askers = xcalloc(THREADS, sizeof(*askers));
	for (size_t i = 0; i < THREADS; i++) {
		askers[i] = (struct asker){ .image = image, .stride = 1 + 1022 * i };
		assert_int_equal(pthread_create(&askers[i].thread, NULL, ask, &askers[i]), 0);
	}
	for (size_t i = 0; i < THREADS; i++)
		pthread_join(askers[i].thread, NULL);
	assert_true(image_bytes(image).size);
	for (size_t i = 1; i < THREADS; i++)
		assert_memory_equal(askers[i].names, askers->names, sizeof(askers->names));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(short_names_keep_only_the_path),
		cmocka_unit_test(a_long_symbol_still_has_a_short_name),
		cmocka_unit_test(symbols_that_would_take_for_ever_are_left_alone),
		cmocka_unit_test(listed_symbols_need_no_file),
		cmocka_unit_test(a_call_into_the_unknown_makes_a_function_and_changes_nothing_else),
		cmocka_unit_test(threads_that_ask_in_different_orders_get_the_same_answers),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
