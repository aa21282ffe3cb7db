/* tests/ui_source_test.c: lines with their counts, and the way from a line to its executions. */
#include <stdio.h>

#include "analysis/line_search.h"
#include "tests/recorded.h"
#include "ui/source_page.h"

static const char lined[] = "process 100; map 0x900000 0x2000 " BUILD_FOLDER "/tests/lined;"
			    "psb; on 0x901000; tnt TTTTNT; off";

static const char ordinary_text[] =
	"/* Add the numbers up to n. */\nint sum(int n)\n{\n\tint total = 0;\n"
	"\tfor (; n; n--)\n\t\ttotal += n;\n\tif (!total)\n\t\tabort();\n\treturn total;\n}\n";

static void write_source(const char *bytes, size_t size)
{
	FILE *out = fopen("lined.c", "w");
	assert_non_null(out);
	assert_int_equal(fwrite(bytes, 1, size, out), size);
	assert_int_equal(fclose(out), 0);
	recorded_run("touch -d 2001-01-01 lined.c");
}

static struct rig *open_lined(const char *bytes, size_t size)
{
	struct rig *rig = rig_open(lined);
	recorded_enter_folder(rig);
	if (bytes)
		write_source(bytes, size);
	rig_keys(rig, "7");
	return rig;
}

#define LINED(text) CLEANUP(rig_close) struct rig *rig = open_lined(text, sizeof(text) - 1)

static const struct source_page *page_of(const struct rig *rig)
{
	return rig->ui->states[VIEW_SOURCE];
}

TEST(lines_have_counts_and_the_selected_one_is_marked)
{
	LINED(ordinary_text);
	rig_keys(rig, "jj");
	assert_screens(rig, "source");
	assert_role(rig, "total += n", ROLE_RAN);
	assert_role(rig, "abort", ROLE_IDLE);
	rig_keys(rig, ".");
	assert_place(rig, place_of_insn(0, 1));
	rig_keys(rig, "....");
	assert_place(rig, place_of_insn(0, 13));
	rig_keys(rig, ".");
	assert_shown(rig, "no later execution");
	rig_keys(rig, ", <Enter>");
	assert_selected(rig, "add ");
	assert_place(rig, place_of_insn(0, 10));
}

TEST(lines_that_did_not_run_say_why)
{
	LINED(ordinary_text);
	rig_type(rig, "#8");
	rig_keys(rig, "<Enter>");
	assert_shown(rig, "line 8 never ran");
	rig_keys(rig, "g .");
	assert_shown(rig, "line 1 has no code");
	rig_keys(rig, "H");
	assert_selected(rig, "for (; n; n--)");
	rig_keys(rig, "H");
	assert_selected(rig, "total += n");
	rig_type(rig, "/return");
	setenv("VISUAL", "edit", 1);
	rig_keys(rig, "v");
	assert_contains(rig_command(), "[edit][+9]");
}

TEST(a_missing_file_keeps_its_counts_and_can_be_found_elsewhere)
{
	CLEANUP(rig_close) struct rig *rig = open_lined(NULL, 0);
	assert_screens(rig, "source_missing");
	write_source(ordinary_text, strlen(ordinary_text));
	recorded_run("mkdir moved && mv lined.c moved");
	rig_type(rig, ":read moved");
	assert_selected(rig, "int total = 0;");
	assert_shown(rig, "not checked against the binary");
	recorded_run("sed s/total/sum/ moved/lined.c >other.c");
	rig_type(rig, ":read other.c");
	assert_selected(rig, "int sum = 0;");
}

TEST(any_bytes_are_shown_safely)
{
	static const char hostile[] =
		"\xef\xbb\xbf\033[2J\033]0;title\a\r\n日本語\tx\r\nnul\0nul %s%n\r\n"
		"\xff\xfe \xe2\x80\xae"
		"desrever\xe2\x80\xac\r\n\f\r\nno ending";
	LINED(hostile);
	assert_screens(rig, "hostile_source");
	rig_keys(rig, "G");
	assert_selected(rig, "in sum");
}

TEST(a_huge_file_and_a_huge_line_are_cut)
{
	LINED(ordinary_text);
	recorded_run("head -c 100000 /dev/zero | tr '\\0' x >lined.c && truncate -s 1G lined.c");
	rig_keys(rig, "1 7 g");
	assert_selected(rig, "xxxx…");
	assert_true(page_of(rig)->text.is_cut);
	assert_true(page_of(rig)->text.bytes.length < 100 << 20);
}

TEST(code_without_lines_says_what_to_do)
{
	RIG(rig_incident);
	rig_keys(rig, "jjjj 7");
	assert_screens(rig, "source_no_lines");
	rig_keys(rig, "u");
	assert_place(rig, place_of_insn(0, 3));
}

static void go_to_main(struct rig *rig)
{
	rig_keys(rig, "6");
	rig_type(rig, "/descend");
	rig_keys(rig, "c k");
	assert_selected(rig, "descend");
	rig_keys(rig, "k s");
	assert_shown(rig, "lines.c");
	assert_int_equal(
		rig_place(rig).idx,
		recorded_number(rig, "SELECT first_idx FROM calls WHERE function = 'main'"));
}

static const struct counted_line *go_to_comment(struct rig *rig, const char *comment)
{
	CLEANUP(free) char *search = xasprintf("/* %s */", comment);
	rig_keys(rig, "g /");
	rig_type(rig, search);
	assert_selected(rig, comment);
	const struct source_page *page = page_of(rig);
	return line_counts_at(&page->counts, source_page_line(page));
}

static uint64_t count_executions(struct rig *rig, const struct counted_line *line,
				 enum direction direction)
{
	struct line_search search = { line, 0, 0, direction };
	if (direction == BACKWARD)
		search.from_idx = index_thread(rig->index, 0)->insn_count - 1;
	for (uint64_t count = 0, idx;; count++, search.from_idx = idx + direction) {
		bool found;
		assert_ok(line_find(rig->index, &search, &idx, &found));
		if (!found)
			return count;
		struct executed executed;
		assert_ok(instruction_at(rig->index, 0, idx, &executed));
		assert_int_equal(source_at(executed.insn.image, executed.insn.offset)->line,
				 line->line);
	}
}

static void assert_line_ran(struct rig *rig, const char *comment, uint64_t count)
{
	const struct counted_line *line = go_to_comment(rig, comment);
	assert_non_null(line);
	assert_int_equal(line->count, count);
	assert_int_equal(count_executions(rig, line, FORWARD), count);
	assert_int_equal(count_executions(rig, line, BACKWARD), count);
}

static void assert_counts_and_searches_agree(const char *flags)
{
	RECORDED(flags);
	go_to_main(rig);
	assert_line_ran(rig, "after long callees", 8);
	assert_line_ran(rig, "inlined", 3);
	assert_line_ran(rig, "descent", 2);
	assert_line_ran(rig, "never", 0);
	assert_int_equal(go_to_comment(rig, "hottest")->count, 2000000);
}

TEST(counts_and_searches_agree_in_plain_code)
{
	assert_counts_and_searches_agree("-g -O0");
}

TEST(counts_and_searches_agree_in_optimised_code)
{
	assert_counts_and_searches_agree("-g -O1");
}

TEST(callers_threads_and_edits_are_followed)
{
	RECORDED("-g -O0");
	go_to_main(rig);
	go_to_comment(rig, "inlined");
	rig_keys(rig, ". u");
	assert_selected(rig, "first use");
	assert_shown(rig, "bump was inlined here");

	go_to_comment(rig, "after long callees");
	rig_keys(rig, ".... u");
	assert_selected(rig, "descent");
	rig_keys(rig, "6");
	rig_type(rig, "/pthread_join");
	rig_keys(rig, "s u");
	assert_selected(rig, "return pthread_create");
	go_to_comment(rig, "in another thread");
	rig_keys(rig, ".");
	assert_int_equal(rig_place(rig).thread, 1);

	assert_not_shown(rig, "may be on the wrong lines");
	recorded_run("echo '/* more */' >>lines.c && touch -d tomorrow lines.c");
	rig_keys(rig, "1 7");
	assert_shown(rig, "may be on the wrong lines");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(lines_have_counts_and_the_selected_one_is_marked),
		cmocka_unit_test(lines_that_did_not_run_say_why),
		cmocka_unit_test(a_missing_file_keeps_its_counts_and_can_be_found_elsewhere),
		cmocka_unit_test(any_bytes_are_shown_safely),
		cmocka_unit_test(a_huge_file_and_a_huge_line_are_cut),
		cmocka_unit_test(code_without_lines_says_what_to_do),
		cmocka_unit_test(counts_and_searches_agree_in_plain_code),
		cmocka_unit_test(counts_and_searches_agree_in_optimised_code),
		cmocka_unit_test(callers_threads_and_edits_are_followed),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
