/* tests/ui_random_test.c: whatever is typed, at whatever size, the screen stays sound. */
#include <wctype.h>

#include "tests/rig.h"
#include "ui/call_facts.h"

enum { SEEDS = 4, KEYS_FOR_EACH = 400 };

static const char *const phrases[] = {
	"/leaf <Enter>",
	"/trace_ <Enter>",
	"<C-r> e <Enter>",
	"& pte <Enter>",
	"& <Enter>",
	"& <Tab> <Enter>",
	":50% <Enter>",
	":101:end <Enter>",
	":0.2ms <Enter>",
	": <Tab> <Tab> <Esc>",
	"ma",
	"'a",
	"/日 <Left> \xff",
	"<Esc>",
	"1",
	"1",
	"2",
	"2 * G",
	"3",
	"3 j j f",
	"3 w w w w w w w w w w w w w w w w w w w w w w",
};

static void press_something(struct rig *rig, unsigned *seed)
{
	const struct keymap *keymap = &rig->ui->keymap;
	enum action_id id = rand_r(seed) % ACTION_COUNT;
	int choice = rand_r(seed) % 16;
	if (choice == 0) {
		rig->ui->canvas.ascii = rand_r(seed) % 2;
		int scale = rand_r(seed) % 3 ? 150 : 12, cols = rand_r(seed) % scale;
		rig_resize(rig, cols, rand_r(seed) % (scale / 4 + 3));
	} else if (choice == 1) {
		ui_press(rig->ui, 1 + rand_r(seed) % (K_COUNT - 1));
	} else if (choice == 2) {
		struct mouse mouse = { rand_r(seed) % (MOUSE_WHEEL_DOWN + 1), rand_r(seed) % 2 };
		mouse.x = rand_r(seed) % (rig->ui->canvas.cols + 2);
		mouse.y = rand_r(seed) % (rig->ui->canvas.rows + 2);
		rig->ui->canvas.has_colour = rand_r(seed) % 2;
		rig_mouse(rig, mouse);
		mouse.kind = MOUSE_RELEASE;
		ui_press(rig->ui, mouse_key(mouse));
	} else if (choice < 7) {
		rig_keys(rig, "<Esc>");
		rig_keys(rig, phrases[rand_r(seed) % ARRAY_LEN(phrases)]);
	} else if (keymap->bound[id].keys.count) {
		ui_press(rig->ui, keymap->bound[id].keys.at[0]);
	}
	rig_draw(rig);
}

static void assert_cells_are_printable(const struct canvas *canvas)
{
	for (int y = 0; y < canvas->rows; y++) {
		for (int x = 0; x < canvas->cols;) {
			wchar_t c = canvas_cell(canvas, x++, y)->c;
			assert_true(iswprint(c) && (c < 0x80 || !canvas->ascii));
			if (wcwidth(c) == 2)
				assert_true(x < canvas->cols && !canvas_cell(canvas, x++, y)->c);
		}
	}
}

static void assert_selection_is_shown(struct rig *rig)
{
	const struct ui *ui = rig->ui;
	const struct step *step = &ui->selection.step;
	if (ui->view != VIEW_INSNS || !ui->selection.has_step || !step_is_insn(step) ||
	    ui->canvas.cols < 60 || ui->canvas.rows < 6 || ui->message.length ||
	    ui->question.kind != ASKING_NOTHING)
		return;
	CLEANUP(free)
	char *address = xasprintf(" %llx", (unsigned long long)step->executed.insn.ip);
	assert_selected(rig, address);
}

/* In a thread that has calls, one is selected in either view of them. */
static void assert_call_is_shown(struct rig *rig)
{
	const struct ui *ui = rig->ui;
	if (!(IN_CALLS & 1u << ui->view) ||
	    !index_thread(ui->index, rig_place(rig).thread)->insn_count || ui->canvas.cols < 70 ||
	    ui->canvas.rows < 10 || ui->message.length || ui->question.kind != ASKING_NOTHING)
		return;
	struct call call = rig_call(rig);
	if (ui->view == VIEW_CALLS)
		assert_selected(rig, call_name(ui, &call));
	else
		assert_shown(rig, label_printf(" %s ", call_name(ui, &call)).text);
}

static void assert_survives(const char *script)
{
	for (unsigned first_seed = 1; first_seed <= SEEDS; first_seed++) {
		RIG(script);
		unsigned seed = first_seed;
		for (int i = 0; i < KEYS_FOR_EACH; i++) {
			press_something(rig, &seed);
			assert_cells_are_printable(&rig->ui->canvas);
			assert_selection_is_shown(rig);
			assert_call_is_shown(rig);
		}
	}
}

TEST(any_keys_on_an_ordinary_recording)
{
	assert_survives(rig_incident);
}

TEST(any_keys_on_a_damaged_recording_without_times)
{
	assert_survives(
		"set untimed; warn 日本語\033[H; process 100 \033c日本; run 90; ovf leaf; run 1;"
		"lose; bytes 02 ff; thread 101; bytes 11 22; thread 102 日本語日本語");
}

TEST(any_keys_on_a_recording_with_no_instructions)
{
	assert_survives("process 100; bytes 11 22");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_keys_on_an_ordinary_recording),
		cmocka_unit_test(any_keys_on_a_damaged_recording_without_times),
		cmocka_unit_test(any_keys_on_a_recording_with_no_instructions),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
