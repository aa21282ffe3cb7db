/* The parts of the explorer that need no recording: canvas, keys, line editor and themes. */
#include <locale.h>
#include <stdio.h>

#include "base/file.h"
#include "tests/unit.h"
#include "ui/action.h"
#include "ui/theme.h"

/* Write `string` on a line of `cols` columns, starting `shift` columns to its left. */
static void assert_drawn(bool ascii, int cols, int shift, const char *string, const wchar_t *wanted)
{
	DEINIT(canvas_deinit) struct canvas canvas = { .ascii = ascii };
	canvas_resize(&canvas, cols, 1);
	struct pen pen = pen_at(canvas_area(&canvas), 0);
	pen.x -= shift;
	pen_put(&pen, ROLE_TEXT, string);

	for (int x = 0; x < cols; x++) {
		const struct cell *cell = canvas_cell(&canvas, x, 0);
		if (cell->c)
			assert_int_equal(cell->c, *wanted++);
		if (cell->accent)
			assert_int_equal(cell->accent, *wanted++);
	}
	assert_int_equal(*wanted, 0);
}

TEST(untrusted_text_is_escaped)
{
	assert_drawn(false, 12, 0, "\033[2J%n\n", L"\\x1b[2J%n\\x…");
	assert_drawn(false, 8, 0, "\xc2\x9b", L"\\xc2\\x9b");
	assert_drawn(false, 6, 0, "a\xff", L"a\\xff ");
	assert_drawn(false, 12, 0, "\xe2\x80\xae", L"\\xe2\\x80\\xae");
}

TEST(wide_characters_are_never_halved)
{
	assert_drawn(false, 4, 0, "日本", L"日本");
	assert_drawn(false, 4, 0, "日本語", L"日 …");
	assert_drawn(false, 4, 1, "日本", L" 本 ");
	assert_drawn(false, 2, 0, "e\u0301x", L"e\u0301x");
}

TEST(ascii_swaps_glyphs_and_escapes_the_rest)
{
	assert_drawn(true, 6, 0, "▶─5 µs", L">-5 us");
	assert_drawn(true, 8, 0, "é", L"\\xc3\\xa9");
}

TEST(no_two_actions_share_a_key_in_a_view)
{
	DEINIT(keymap_deinit) struct keymap keymap;
	keymap_init(&keymap);
	for (enum action_id id = 0; id < ACTION_COUNT; id++)
		for (enum view_id view = 0; view < VIEW_COUNT; view++)
			array_each(key, &keymap.bound[id].keys)
				if (action_applies(id, view))
					assert_int_equal(keymap_find(&keymap, view, *key), id);
}

TEST(no_two_actions_share_a_command_in_a_view)
{
	for (enum view_id view = 0; view < VIEW_COUNT; view++)
		for (enum action_id id = 0; id < ACTION_COUNT; id++)
			for (enum action_id other = 0; other < id; other++)
				if (action_applies(id, view) && action_applies(other, view))
					assert_string_not_equal(action_name(id).text,
								action_name(other).text);
}

TEST(keys_are_read_by_name)
{
	const char *list = "j<Down> <c-F> < <F10> <Space> >";
	const int wanted[] = { 'j', K_DOWN, CONTROL('f'), '<', K_F1 + 9, ' ', '>', K_NONE };
	for (size_t i = 0; i < ARRAY_LEN(wanted); i++)
		assert_int_equal(key_parse(&list), wanted[i]);
}

static void assert_edited(const char *keys, const char *wanted)
{
	DEINIT(words_deinit) struct words history = { 0 };
	words_add(&history, "old");
	words_add(&history, "new");
	DEINIT(editor_deinit) struct editor editor = { .history = &history };
	words_add(&editor.vocabulary, "next-gap");
	words_add(&editor.vocabulary, "quit");
	words_add(&editor.vocabulary, "next-match");

	for (int key; (key = key_parse(&keys));)
		assert_int_equal(editor_press(&editor, key), EDIT_GOES_ON);
	assert_string_equal(text_string(&editor.line), wanted);
}

TEST(lines_are_edited_as_in_readline)
{
	assert_edited("bc <C-a> a <C-e> d", "abcd");
	assert_edited("one <Space> two <Space> <C-w> x", "one x");
	assert_edited("abcd <Left> <C-u>", "d");
	assert_edited("abcd <Left> <Left> <C-k>", "ab");
	assert_edited("aµ日 <Left> <Backspace>", "a日");
	assert_edited("µs <Home> <Delete>", "s");
}

TEST(history_keeps_the_draft)
{
	assert_edited("x <Up>", "new");
	assert_edited("x <Up> <Up> <Up>", "old");
	assert_edited("x <Up> <Up> <Down> <Down> <Down>", "x");
}

TEST(tab_goes_through_the_completions)
{
	assert_edited("N <Tab>", "next-gap");
	assert_edited("n <Tab> <Tab>", "next-match");
	assert_edited("n <Tab> <Tab> <Tab>", "next-gap");
	assert_edited("z <Tab>", "z");
}

static struct error *open_theme_text(const char *text, struct theme **out)
{
	char path[] = P_tmpdir "/ptscope-theme-XXXXXX";
	CLEANUP(close) int fd = mkstemp(path);
	struct error *err = file_write(fd, text, strlen(text), path) ?: theme_open(path, out);
	unlink(path);
	return err;
}

TEST(a_theme_takes_the_best_colour_that_can_be_shown)
{
	CLEANUP(theme_close) struct theme *theme = NULL;
	assert_ok(open_theme_text("\xef\xbb\xbf[palette]\r\namber = #e8b04b 179 yellow\r\n"
				  "[roles]\r\nGap = amber underline ; a comment\r\n",
				  &theme));

	const struct cell gap = { .role = ROLE_GAP }, call = { .role = ROLE_CALL };
	assert_int_equal(theme_style(theme, &gap, DIRECT_COLOURS).foreground, 0xe8b04b);
	assert_int_equal(theme_style(theme, &gap, 256).foreground, 179);
	assert_int_equal(theme_style(theme, &gap, 8).foreground, 3);
	assert_int_equal(theme_style(theme, &gap, 0).foreground, DEFAULT_COLOUR);
	assert_int_equal(theme_style(theme, &gap, 0).attributes, UNDERLINE);
	assert_int_equal(theme_style(theme, &call, 8).foreground, 6);
}

TEST(selection_and_matches_show_without_colour)
{
	CLEANUP(theme_close) struct theme *theme = NULL;
	assert_ok(theme_open(NULL, &theme));
	unsigned looks[(EMPHASIS_SELECTED | EMPHASIS_MATCH) + 1];
	for (size_t i = 0; i < ARRAY_LEN(looks); i++)
		looks[i] = theme_style(theme, &(struct cell){ .emphasis = i }, 0).attributes;
	assert_int_not_equal(looks[EMPHASIS_SELECTED], looks[0]);
	assert_int_not_equal(looks[EMPHASIS_MATCH], looks[0]);
	assert_int_not_equal(looks[EMPHASIS_SELECTED | EMPHASIS_MATCH], looks[EMPHASIS_SELECTED]);
}

TEST(a_bar_takes_its_background_from_the_ramp)
{
	CLEANUP(theme_close) struct theme *theme = NULL;
	assert_ok(theme_open(NULL, &theme));
	struct style first = theme_style(theme, &(struct cell){ .role = ROLE_RAMP }, 256);
	struct style second = theme_style(theme, &(struct cell){ .role = ROLE_RAMP + 1 }, 256);
	assert_int_equal(first.foreground, second.foreground);
	assert_int_not_equal(first.background, second.background);
	assert_in_range(theme_style(theme, &(struct cell){ .role = ROLE_RAMP }, 8).background, 0,
			7);
}

TEST(a_mistake_in_a_theme_is_named_with_its_line)
{
	static const char *const cases[][2] = {
		{ "[roles]\n\ngaps = red\n", "line 3: there is no role 'gaps'" },
		{ "[roles]\ngap = crimson\n", "line 2: 'crimson' is not a colour" },
		{ "[roles]\ngap = 256\n", "line 2: '256' is not a colour" },
		{ "[roles]\ngap = 1 2 3 4 5\n", "line 2: a colour can have 4" },
		{ "[palette]\nx = bold\n", "line 2: [palette] takes only colours" },
		{ "gap = red\n", "line 1: 'gap' belongs under" },
		{ "[roles]\nwords\ngaps = red\n", "line 2: expected" },
	};
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		struct theme *theme;
		assert_fails(open_theme_text(cases[i][0], &theme), cases[i][1]);
	}
}

int main(void)
{
	setlocale(LC_CTYPE, "C.UTF-8");
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(untrusted_text_is_escaped),
		cmocka_unit_test(wide_characters_are_never_halved),
		cmocka_unit_test(ascii_swaps_glyphs_and_escapes_the_rest),
		cmocka_unit_test(no_two_actions_share_a_key_in_a_view),
		cmocka_unit_test(no_two_actions_share_a_command_in_a_view),
		cmocka_unit_test(keys_are_read_by_name),
		cmocka_unit_test(lines_are_edited_as_in_readline),
		cmocka_unit_test(history_keeps_the_draft),
		cmocka_unit_test(tab_goes_through_the_completions),
		cmocka_unit_test(a_theme_takes_the_best_colour_that_can_be_shown),
		cmocka_unit_test(selection_and_matches_show_without_colour),
		cmocka_unit_test(a_bar_takes_its_background_from_the_ramp),
		cmocka_unit_test(a_mistake_in_a_theme_is_named_with_its_line),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
