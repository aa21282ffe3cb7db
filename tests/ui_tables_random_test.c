/* tests/ui_tables_random_test.c: any keys in the functions, source and SQL views. */
#include "tests/recorded.h"
#include "ui/ranks.h"

enum { KEYS = 1500 };

static const char *const phrases[] = {
	"6",
	"6 f",
	"6 c",
	"6 <Enter>",
	"7",
	"8",
	"J",
	"& e <Enter>",
	"& <Enter>",
	"& zz <Enter>",
	"/e <Enter>",
	":70% <Enter>",
	"#20 <Enter>",
	":hide <Space> l <Enter>",
	"; <Tab> <Enter>",
	"; <Enter>",
	"; select*from <Space> threads <Enter>",
	"; select*from <Space> events <Enter>",
	"; pragma <Space> page_size <Enter>",
};

static void press_something(struct rig *rig, unsigned *seed)
{
	struct ui *ui = rig->ui;
	int choice = rand_r(seed) % 24;
	if (choice == 0) {
		ui->canvas.ascii = rand_r(seed) % 2;
		int scale = rand_r(seed) % 3 ? 160 : 12, cols = rand_r(seed) % scale;
		rig_resize(rig, cols, rand_r(seed) % (scale / 4 + 3));
	} else if (choice == 1) {
		int x = rand_r(seed) % 100, y = rand_r(seed) % 30;
		rig_mouse(rig,
			  (struct mouse){ rand_r(seed) % (MOUSE_WHEEL_DOWN + 1), .x = x, .y = y });
	} else if (choice < 6 || ui->question.kind != ASKING_NOTHING || ui->view < VIEW_FUNCS) {
		rig_keys(rig, ui->question.kind == ASKING_NOTHING ? "" : "<Esc>");
		rig_keys(rig, phrases[rand_r(seed) % ARRAY_LEN(phrases)]);
	} else {
		enum action_id id;
		do
			id = rand_r(seed) % ACTION_COUNT;
		while (!action_applies(id, ui->view) || !ui->keymap.bound[id].keys.count);
		ui_press(ui, ui->keymap.bound[id].keys.at[0]);
		ui_draw(ui);
	}
}

/* The cursor is on a row that can be seen, and the rows add up to what is in scope. */
static void assert_profile_is_sound(const struct ranks *ranks)
{
	const struct outline *outline = ranks->outline;
	uint64_t sum = 0;
	for (size_t i = 1; i < outline->nodes.count; i++)
		sum += outline->totals.at[i].self_insns;
	assert_int_equal(sum, outline->totals.at->total_insns);

	for (uint32_t node = ranks_node(ranks->scroller.selected); node;) {
		assert_true(outline_lists(outline, node));
		node = outline->nodes.at[node].parent;
		assert_true(outline_is_open(outline, node));
	}
}

static void assert_survives(struct rig *rig, unsigned seed, int keys)
{
	recorded_cancel_work(rig, true);
	for (int i = 0; i < keys; i++) {
		press_something(rig, &seed);
		if (rig->ui->view == VIEW_FUNCS)
			assert_profile_is_sound(ui_state(rig->ui));
		for (const char *at = rig_screen(rig); *at; at++)
			assert_true(*at == '\n' ||
				    (*at & 0x80 ? !rig->ui->canvas.ascii : *at >= ' '));
	}
}

TEST(any_keys_on_made_up_recordings)
{
	const char *const scripts[] = {
		rig_incident,
		"set untimed; process 100 \033c日本; run 90; ovf leaf; run 1; lose; thread 101; "
		"bytes 11",
		"process 100; bytes 11 22",
	};
	for (size_t i = 0; i < ARRAY_LEN(scripts); i++) {
		RIG(scripts[i]);
		assert_survives(rig, i + 1, KEYS);
	}
}

TEST(any_keys_on_a_real_program)
{
	RECORDED("-g -O2");
	assert_survives(rig, 1, KEYS / 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_keys_on_made_up_recordings),
		cmocka_unit_test(any_keys_on_a_real_program),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
