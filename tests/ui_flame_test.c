/* tests/ui_flame_test.c: the flame timeline. */
#include "tests/rig.h"

#include "ui/flame.h"

TEST(a_lane_for_each_thread)
{
	RIG(rig_incident);
	rig_keys(rig, "3");
	assert_screens(rig, "flame_threads");
	rig_keys(rig, "-");
	assert_shown(rig, "▸ server");
	rig_keys(rig, "j");
	assert_int_equal(index_thread(rig->index, rig_place(rig).thread)->tid, 101);
	rig_click(rig, "server");
	assert_shown(rig, "▾ server");
}

TEST(a_gap_cuts_the_calls_around_it)
{
	RIG("process 100 toy; run 70; wait 40; ovf compute; run 60");
	rig_keys(rig, "3");
	assert_screens(rig, "flame_gap");
	assert_shown(rig, "›╳");
	assert_shown(rig, "╳‹");
}

TEST(moving_among_calls)
{
	RIG(rig_calls);
	rig_keys(rig, "3 A j");
	assert_call(rig, 4, 1);
	rig_keys(rig, ". j");
	assert_call(rig, 15, 2);
	rig_keys(rig, "l l");
	assert_call(rig, 26, 2);
	assert_screens(rig, "flame_by_instructions");
	rig_keys(rig, "k k j j");
	assert_call(rig, 26, 2);
	rig_keys(rig, "u u T H 2");
	assert_selected(rig, "compute");
}

/* A run ends at a branch, so it may be an instruction or two short. */
static void assert_window(const struct rig *rig, int begin, int end)
{
	const struct timeline *timeline = &rig->ui->timeline;
	assert_in_range(begin + 2 - (int)timeline->begin, 0, 4);
	assert_in_range(end + 2 - (int)(timeline->begin + timeline->span), 0, 4);
}

TEST(zooming_panning_and_fitting)
{
	RIG("set untimed; process 100; run 1000");
	rig_type(rig, ":600");
	rig_keys(rig, "3 w");
	assert_window(rig, 300, 800);
	rig_keys(rig, "d");
	assert_window(rig, 400, 900);
	rig_keys(rig, "d d d a");
	assert_window(rig, 400, 900);
	rig_keys(rig, "s s");
	assert_window(rig, 0, 1000);
	rig_keys(rig, "g H f");
	struct call call = rig_call(rig);
	const struct timeline *timeline = &rig->ui->timeline;
	assert_true(timeline->begin <= call.first_idx &&
		    timeline->begin + timeline->span >= call.end_idx);
	assert_true(timeline->span < 1.2 * call_insns(&call));
	rig_keys(rig, "0 A");
	assert_window(rig, 0, 1000);
	assert_shown(rig, "this thread has no timestamps");
}

TEST(measuring_by_key_and_by_mouse)
{
	RIG("set untimed; process 100; run 1000");
	rig_keys(rig, "3 x");
	rig_type(rig, ":250");
	rig_keys(rig, "x G");
	assert_shown(rig, "measured 250 insns");
	rig_keys(rig, "x");
	assert_not_shown(rig, "measured");

	rig_mouse(rig, (struct mouse){ MOUSE_PRESS, .x = 30, .y = 6 });
	rig_mouse(rig, (struct mouse){ MOUSE_DRAG, .x = 80, .y = 6 });
	rig_mouse(rig, (struct mouse){ MOUSE_RELEASE, .x = 80, .y = 6 });
	assert_shown(rig, "measured 500 insns");
	assert_int_equal(rig_place(rig).idx + 1, index_thread(rig->index, 0)->insn_count);
	rig_keys(rig, "f");
	assert_window(rig, 80, 620);
}

TEST(the_mouse_selects_and_zooms)
{
	RIG(rig_calls);
	rig_click(rig, "flame");
	rig_keys(rig, "A");
	rig_click(rig, "compute");
	assert_call(rig, 18, 1);
	rig_mouse(rig, (struct mouse){ MOUSE_WHEEL_UP, .x = 60, .y = 6 });
	assert_call(rig, 0, 0);
	double span = rig->ui->timeline.span;
	rig_mouse(rig, (struct mouse){ MOUSE_WHEEL_UP, true, .x = 60, .y = 6 });
	assert_true(rig->ui->timeline.span < span);
}

TEST(in_colour_a_function_keeps_its_own)
{
	RIG(rig_calls);
	rig->ui->canvas.has_colour = true;
	rig_keys(rig, "3 A");
	assert_not_shown(rig, "[parse");
	enum role role = rig_find(rig, "▏compute")->role;
	assert_true(role >= ROLE_RAMP);
	rig_keys(rig, "G w");
	assert_role(rig, "compute", role);
	assert_int_not_equal(rig_find(rig, "leaf")->role, role);
}

static void assert_no_call_vanishes(struct rig *rig, const struct silhouette_frame *frame)
{
	struct silhouette *silhouette = silhouette_create(frame, true);
	while (silhouette->stage != MADE)
		assert_ok(silhouette_step(silhouette, rig->index));

	struct call_search search = call_search_in(0, 0, INT64_MAX, FORWARD);
	struct call call;
	size_t checked = 0;
	for (bool found = true; found;) {
		assert_ok(call_search_next(rig->index, &search, &call, &found));
		double position;
		assert_ok(axis_position(&frame->axis, rig->index, 0, call.first_idx, &position));
		double col = (position - frame->begin) / frame->span * frame->cols;
		if (col < 0 || col >= frame->cols)
			continue;

		/* An edge may be estimated, to within a column. */
		bool is_drawn = false;
		for (int near = col - 1; near <= col + 1; near++) {
			struct silhouette_cell cell = silhouette_cell(silhouette, call.depth, near);
			is_drawn |= cell.has_shade ||
				    (cell.bar &&
				     !call_compare(&silhouette->bars.at[cell.bar - 1].call, &call));
		}
		assert_true(is_drawn);

		struct bar bar;
		if (silhouette_place(silhouette, &call, &bar) &&
		    bar.end - bar.begin >= LEAST_BAR_COLS)
			assert_non_null(silhouette_bar(silhouette, call.depth, bar.begin + 1));
		checked++;
	}
	assert_true(checked > 0);
	silhouette_destroy(silhouette);
}

TEST(no_call_vanishes_at_any_zoom)
{
	RIG("set psb-period 200; process 100; run 9000; wait 500; ovf compute; run 9000");
	for (int by_time = 0; by_time < 2; by_time++) {
		struct silhouette_frame frame = { .cols = 100 };
		axis_init(&frame.axis, rig->index, by_time, rig->ui->last_tsc);
		for (int parts = 1; parts < 300; parts *= 3) {
			frame.span = (frame.axis.end - frame.axis.first) / parts;
			frame.begin = frame.axis.end - frame.span;
			assert_no_call_vanishes(rig, &frame);
		}
	}
}

TEST(no_call_vanishes_where_chunks_are_narrow)
{
	RIG("set psb-period 20; process 100; run 9000; wait 500; ovf compute; run 9000");
	struct silhouette_frame frame = { 0 };
	axis_init(&frame.axis, rig->index, false, rig->ui->last_tsc);
	frame.span = frame.axis.end;
	for (frame.cols = 10; frame.cols < 3000; frame.cols *= 2)
		assert_no_call_vanishes(rig, &frame);
}

TEST(a_deep_lane_scrolls_to_the_selection)
{
	CLEANUP(free) char *script = rig_recursion(5000);
	RIG(script);
	rig_type(rig, ":64004");
	rig_keys(rig, "3 A 1 3");
	assert_true(rig_call(rig).depth < 4900); /* the innermost that is wide enough to see */
	rig_keys(rig, "1 2 3 f");
	assert_selected(rig, "[parse");
	assert_shown(rig, "‹main");
}

TEST(a_deep_lane_that_is_not_selected_stays_near_its_top)
{
	CLEANUP(free) char *deep = rig_recursion(5000);
	CLEANUP(free) char *script = xasprintf("set untimed; %s; thread 101; run 70000", deep);
	RIG(script);
	rig_type(rig, ":101:60000");
	rig_keys(rig, "3 w w w");
	const struct flame *flame = ui_state(rig->ui);
	assert_in_range(flame->lanes.at[0].top_depth, 1, SILHOUETTE_DEPTHS);
}

TEST(with_many_threads_only_the_selected_lane_is_open)
{
	RIG("process 100; run 50; thread 101; run 50; thread 102; run 50; thread 103; run 50;"
	    "thread 104; run 50; thread 105; run 50; thread 106 last; run 50");
	rig_resize(rig, 80, 12);
	rig_keys(rig, "3");
	assert_not_shown(rig, "last");
	rig_keys(rig, "K <Esc>");
	assert_shown(rig, "▾ last");
	assert_shown(rig, "–7 of 7");
	assert_shown(rig, "▸ ");
}

TEST(names_are_escaped)
{
	RIG("set untimed; process 100 \033[2J日本語%s%n; run 60; ovf leaf; run 20;"
	    "thread 101 日本語日本語日本語; run 30");
	rig_keys(rig, "3");
	assert_screens(rig, "hostile_flame");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_lane_for_each_thread),
		cmocka_unit_test(a_gap_cuts_the_calls_around_it),
		cmocka_unit_test(moving_among_calls),
		cmocka_unit_test(zooming_panning_and_fitting),
		cmocka_unit_test(measuring_by_key_and_by_mouse),
		cmocka_unit_test(the_mouse_selects_and_zooms),
		cmocka_unit_test(in_colour_a_function_keeps_its_own),
		cmocka_unit_test(no_call_vanishes_at_any_zoom),
		cmocka_unit_test(no_call_vanishes_where_chunks_are_narrow),
		cmocka_unit_test(a_deep_lane_scrolls_to_the_selection),
		cmocka_unit_test(a_deep_lane_that_is_not_selected_stays_near_its_top),
		cmocka_unit_test(with_many_threads_only_the_selected_lane_is_open),
		cmocka_unit_test(names_are_escaped),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
