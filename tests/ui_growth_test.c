/* tests/ui_growth_test.c: the explorer on a recording that is still being indexed. */
#include <fcntl.h>
#include <sys/file.h>

#include "base/file.h"
#include "tests/rig.h"
#include "ui/growth.h"

/* The indexer waits for whoever holds the lock of its draft, so a test decides when it ends. */
static int lock = -1;
static bool cancels;
static unsigned waits;

static void let_it_grow(void)
{
	if (lock >= 0)
		close(take_fd(&lock));
}

static bool on_wait(void *context)
{
	const struct rig *rig = context;
	if (!rig->ui->work.hides_total)
		return false;
	waits += lock >= 0;
	if (!cancels)
		let_it_grow();
	return cancels;
}

static int make_recording(void **state)
{
	struct synth *synth = *state = synth_create();
	synth_script(synth, "set psb-period 100; cpu 0; process 1 early; thread 2 late");
	for (int i = 0; i < 120; i++)
		synth_script(synth, "switch %d; run 1000; pause; switch 0", i < 100 ? 1 : 2);
	synth_script(synth, "switch 1; run 8; wait 50; ovf compute; run 60; pause; switch 0");
	return 0;
}

static int destroy_recording(void **state)
{
	synth_destroy(*state);
	return 0;
}

static struct index *open_early(struct synth *synth)
{
	CLEANUP(free) char *path = xasprintf("%s.sqlite", synth_path(synth));
	CLEANUP(free) char *draft = xasprintf("%s-partial", path);
	let_it_grow(); /* in case a test failed with the lock */
	lock = open(draft, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	assert_int_equal(flock(lock, LOCK_EX), 0);
	unlink(path);

	struct index *index = NULL;
	const struct index_options options = { .workers = 1, .first_part_bytes = 5000 };
	assert_ok(index_open(synth_path(synth), &options, &index));
	return index;
}

static struct rig *open_part(struct synth *synth)
{
	cancels = false;
	waits = 0;
	struct rig *rig = rig_open_index(open_early(synth));
	rig->ui->host.wants_to_cancel = on_wait;
	rig->ui->host.context = rig;
	return rig;
}

static void close_part(struct rig *rig)
{
	rig_close(rig);
	let_it_grow();
}
DEFINE_CLEANUP(struct rig *, close_part)

#define PART() CLEANUP(close_part) struct rig *rig = open_part(*state)

static void idle_until_whole(struct rig *rig)
{
	let_it_grow();
	for (; growth_is_awaited(rig->ui); usleep(1000))
		growth_poll(rig->ui);
	rig_draw(rig);
}

TEST(every_view_is_marked_as_partial_until_it_is_whole)
{
	static const char *const views[] = { "1",	  "2", "3",	    "5", "6", "6 f", "6 c",
					     "6 <Enter>", "7", "8 <Enter>", "t", "W", "?" };
	for (size_t i = 0; i < ARRAY_LEN(views); i++) {
		PART();
		rig_keys(rig, "j j j j j m a");
		rig_keys(rig, views[i]);
		assert_shown(rig, "partial: 0% indexed");
		enum view_id view = rig->ui->view;
		struct place at = rig_place(rig);

		idle_until_whole(rig);
		assert_not_shown(rig, "partial");
		assert_not_shown(rig, "so far");
		assert_int_equal(rig->ui->view, view);
		if (view != VIEW_SERIES)
			assert_place(rig, at);
		rig_keys(rig, "j k G g 1 ' a");
		assert_shown(rig, "instruction 5 of");
	}
}

/* Each ends where it does when the index is whole from the start. */
TEST(a_move_past_the_part_waits_and_then_goes_there)
{
	static const char *const moves[] = {
		"G", "2 G", "3 G",	   "5 G", ": 5 0 % <Enter>", ": 9 0 0 0 0 <Enter>",
		"J", "e",   "t j <Enter>", "E",	  ": 2 : 7 <Enter>", "/ o v e r f <Enter>",
	};
	for (size_t i = 0; i < ARRAY_LEN(moves); i++) {
		PART();
		rig_keys(rig, moves[i]);
		assert_int_equal(waits, 1);
		assert_false(index_is_partial(rig->index));

		struct index *index = NULL;
		assert_ok(index_open(synth_path(*state), &(struct index_options){ 0 }, &index));
		CLEANUP(rig_close) struct rig *whole = rig_open_index(index);
		rig_keys(whole, moves[i]);
		assert_place(rig, rig_place(whole));
	}
}

TEST(a_move_within_the_part_and_a_mistake_do_not_wait)
{
	PART();
	rig_type(rig, ":7");
	assert_shown(rig, "instruction 7 of");
	assert_shown(rig, "so far");
	rig_type(rig, ":goto soon");
	assert_shown(rig, "not a position");
	rig_type(rig, ":9:7");
	assert_shown(rig, "no thread '9'");
	rig_type(rig, "/parse");
	assert_int_equal(waits, 0);
}

TEST(cancelling_the_wait_keeps_the_place_and_the_indexing)
{
	PART();
	cancels = true;
	rig_keys(rig, "j j G");
	assert_shown(rig, "cancelled · indexing goes on");
	assert_int_equal(rig_place(rig).idx, 2);
	idle_until_whole(rig);
	assert_false(index_is_partial(rig->index));
}

TEST(the_chosen_function_and_the_query_outlast_the_part)
{
	PART();
	rig_type(rig, ";SELECT 'gaps: ' || count(*) FROM errors");
	assert_shown(rig, "gaps: 0");
	rig_keys(rig, "6");
	rig_type(rig, "&leaf");
	rig_keys(rig, "<Enter>");
	idle_until_whole(rig);
	assert_shown(rig, "Calls of leaf");
	rig_keys(rig, "q");
	assert_not_shown(rig, "compute");
	rig_keys(rig, "8");
	assert_shown(rig, "gaps: 1");
}

TEST(quitting_leaves_no_index)
{
	close_part(open_part(*state));
	CLEANUP(free) char *path = xasprintf("%s.sqlite", synth_path(*state));
	assert_int_not_equal(access(path, F_OK), 0);
}

TEST(a_failure_of_the_indexer_is_shown_and_the_part_stays)
{
	PART();
	assert_ok(file_write(lock, "not an index", 12, "the draft"));
	idle_until_whole(rig);
	assert_shown(rig, "cannot index the rest");
	rig_keys(rig, "G");
	assert_shown(rig, "partial: indexing failed");
	rig_keys(rig, "W");
	assert_shown(rig, "is in the way");

	CLEANUP(free) char *draft = xasprintf("%s.sqlite-partial", synth_path(*state));
	unlink(draft);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_view_is_marked_as_partial_until_it_is_whole),
		cmocka_unit_test(a_move_past_the_part_waits_and_then_goes_there),
		cmocka_unit_test(a_move_within_the_part_and_a_mistake_do_not_wait),
		cmocka_unit_test(cancelling_the_wait_keeps_the_place_and_the_indexing),
		cmocka_unit_test(the_chosen_function_and_the_query_outlast_the_part),
		cmocka_unit_test(quitting_leaves_no_index),
		cmocka_unit_test(a_failure_of_the_indexer_is_shown_and_the_part_stays),
	};
	return cmocka_run_group_tests(tests, make_recording, destroy_recording);
}
