#include "tests/rig.h"

#include <limits.h>
#include <locale.h>
#include <stdio.h>

#include "analysis/position.h"
#include "base/file.h"
#include "ui/call_facts.h"

const char rig_incident[] =
	"cpu 0; process 100 server; thread 101 worker; thread 102 late;"
	"switch 100; run 400; pause; switch 0;"
	"cpu 1; wait 1000; switch 101; run 3000;"
	"cpu 0; at 1300000; switch 100; run 8; wait 50; ovf compute; run 600; pause; switch 0;"
	"cpu 1; pause; wait 100; tsc; on 0x7010; off; wait 10; exit; switch 0;"
	"at 1400000; switch 102; run 50; pause; exit";

const char rig_calls[] =
	"process 100 toy; on main; tnt NTN; tsc 1000100; tip hop; tip leaf;"
	"tsc 1000200; tnt T; tsc 1009000; tnt TN; tsc 1009100; tnt TTN; tsc 1009200; off";

static char clipboard[256];

static void copy(const char *string)
{
	snprintf(clipboard, sizeof(clipboard), "%s", string);
}

const char *rig_clipboard(void)
{
	return clipboard;
}

static char command[512];

static struct error *run(char *const *argv)
{
	size_t length = 0;
	for (; *argv && length < sizeof(command); argv++)
		length += snprintf(command + length, sizeof(command) - length, "[%s]", *argv);
	return NULL;
}

const char *rig_command(void)
{
	return command;
}

static void take_no_mouse(bool is_taken)
{
	(void)is_taken;
}

static void do_nothing(void)
{
}

static void show_nothing(const struct canvas *canvas)
{
	(void)canvas;
}

static bool never_cancel(void *context)
{
	(void)context;
	return false;
}

struct rig *rig_open_index(struct index *index)
{
	assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
	struct rig *rig = xcalloc(1, sizeof(*rig));
	rig->index = index;

	const struct host host = {
		.copy = copy,
		.redraw = do_nothing,
		.suspend = do_nothing,
		.show = show_nothing,
		.wants_to_cancel = never_cancel,
		.take_mouse = take_no_mouse,
		.run = run,
	};
	uint32_t thread = position_default_thread(rig->index);
	const struct ui_options options = { .at = place_of_insn(thread, 0) };
	assert_ok(ui_create(rig->index, &host, &options, &rig->ui));
	rig_resize(rig, 120, 32);
	return rig;
}

struct rig *rig_open(const char *script)
{
	struct synth *synth = synth_create();
	synth_script(synth, "%s", script);
	struct rig *rig = rig_open_index(synth_open(synth));
	rig->synth = synth;
	return rig;
}

void rig_close(struct rig *rig)
{
	ui_destroy(rig->ui);
	index_close(rig->index);
	if (rig->synth)
		synth_destroy(rig->synth);
	text_deinit(&rig->screen);
	free(rig);
}

void rig_draw(struct rig *rig)
{
	do
		ui_draw(rig->ui);
	while (rig->ui->is_rough);
}

void rig_resize(struct rig *rig, int cols, int rows)
{
	canvas_resize(&rig->ui->canvas, cols, rows);
	rig_draw(rig);
}

void rig_keys(struct rig *rig, const char *keys)
{
	for (int key; (key = key_parse(&keys));) {
		ui_press(rig->ui, key);
		rig_draw(rig);
	}
}

void rig_mouse(struct rig *rig, struct mouse mouse)
{
	ui_press(rig->ui, mouse_key(mouse));
	rig_draw(rig);
}

void rig_click(struct rig *rig, const char *string)
{
	const struct cell *cell = rig_find(rig, string);
	assert_non_null(cell);
	int at = cell - rig->ui->canvas.cells, cols = rig->ui->canvas.cols;
	rig_mouse(rig, (struct mouse){ MOUSE_PRESS, .x = at % cols, .y = at / cols });
	rig_mouse(rig, (struct mouse){ MOUSE_RELEASE, .x = at % cols, .y = at / cols });
}

void rig_type(struct rig *rig, const char *line)
{
	for (; *line; line++)
		ui_press(rig->ui, (unsigned char)*line);
	rig_keys(rig, "<Enter>");
}

static void add_wide(struct text *text, wchar_t c)
{
	if (c)
		text->length += wcrtomb(text_room(text, MB_LEN_MAX), c, &(mbstate_t){ 0 });
}

/* From column `x` to the end of the line; only selected cells, if that is asked. */
static void add_cells(struct text *text, const struct canvas *canvas, int x, int y,
		      unsigned emphasis)
{
	for (; x < canvas->cols; x++) {
		const struct cell *cell = canvas_cell(canvas, x, y);
		if ((cell->emphasis & emphasis) == emphasis) {
			add_wide(text, cell->c);
			add_wide(text, cell->accent);
		}
	}
	while (text->length && text->at[text->length - 1] == ' ')
		text->length--;
}

const char *rig_screen(struct rig *rig)
{
	rig->screen.length = 0;
	for (int y = 0; y < rig->ui->canvas.rows; y++) {
		add_cells(&rig->screen, &rig->ui->canvas, 0, y, 0);
		text_add_char(&rig->screen, '\n');
	}
	return text_string(&rig->screen);
}

const char *rig_selected_row(struct rig *rig)
{
	rig->screen.length = 0;
	for (int y = 0; y < rig->ui->canvas.rows; y++)
		add_cells(&rig->screen, &rig->ui->canvas, 0, y, EMPHASIS_SELECTED);
	return text_string(&rig->screen);
}

const struct cell *rig_find(struct rig *rig, const char *string)
{
	const struct canvas *canvas = &rig->ui->canvas;
	for (int y = 0; y < canvas->rows; y++) {
		rig->screen.length = 0;
		add_cells(&rig->screen, canvas, 0, y, 0);
		const char *line = text_string(&rig->screen), *match = strstr(line, string);
		if (match)
			return canvas_cell(canvas, canvas_measure(canvas, line, match - line), y);
	}
	return NULL;
}

struct call rig_call(struct rig *rig)
{
	struct call call;
	bool found;
	assert_ok(selected_call(rig->ui, &call, &found));
	assert_true(found);
	return call;
}

char *rig_recursion(unsigned depth)
{
	struct text script = { 0 };
	text_add(&script, "process 100 deep; on main;");
	for (unsigned i = 1; i <= depth; i++)
		text_add(&script, i % 500 ? "tnt NTN; tip main;" : "tnt NTN; tip main; psb main;");
	text_add(&script, "tnt N; off after_parse");
	return text_take(&script);
}

bool rig_check(struct rig *rig, const char *text, const char *string, bool wanted)
{
	if ((strstr(text, string) != NULL) == wanted)
		return true;
	fprintf(stderr, "'%s' is %s:\n%s", string, wanted ? "missing" : "there", rig_screen(rig));
	return false;
}

void assert_role(struct rig *rig, const char *string, enum role role)
{
	const struct cell *cell = rig_find(rig, string);
	assert_int_equal(cell ? cell->role : ROLE_COUNT, role);
}

static void add_screens(struct text *all, struct rig *rig)
{
	static const struct {
		int cols, rows;
		bool ascii;
	} shapes[] = { { 80, 24, true }, { 120, 32, true }, { 80, 24, false }, { 120, 32, false } };

	for (size_t i = 0; i < ARRAY_LEN(shapes); i++) {
		rig->ui->canvas.ascii = shapes[i].ascii;
		rig_resize(rig, shapes[i].cols, shapes[i].rows);
		text_printf(all, "%s%dx%d, %s\n%s", i ? "\n" : "", shapes[i].cols, shapes[i].rows,
			    shapes[i].ascii ? "ASCII" : "UTF-8", rig_screen(rig));
	}
}

void assert_screens(struct rig *rig, const char *name)
{
	DEINIT(text_deinit) struct text all = { 0 };
	add_screens(&all, rig);

	CLEANUP(free) char *path = xasprintf("%s/%s.txt", SCREENS_FOLDER, name);
	FILE *out = getenv("PTSCOPE_REWRITE_SCREENS") ? fopen(path, "w") : NULL;
	if (out) {
		fputs(text_string(&all), out);
		assert_int_equal(fclose(out), 0);
	}

	DEINIT(mapped_file_deinit) struct mapped_file golden = { 0 };
	assert_ok(mapped_file_init(&golden, path));
	if (golden.bytes.size == all.length && !memcmp(golden.bytes.at, all.at, all.length))
		return;
	fputs(text_string(&all), stderr);
	fail_test("that differs from %s; if it is right, set PTSCOPE_REWRITE_SCREENS=1", path);
}
