/* tests/rig.h: the explorer with no terminal. Keys go through the real keymap, and the canvas is
 * read back. Failures fail the test.
 */
#ifndef TESTS_RIG_H
#define TESTS_RIG_H

#include "tests/synth.h"
#include "tests/unit.h"
#include "ui/ui.h"

struct rig {
	struct synth *synth;
	struct index *index;
	struct ui *ui;
	struct text screen;
};

/* On two CPUs: "server" 100 runs, sleeps from about 1 to 300 us, and overflows; "worker" 101 runs
 * meanwhile and then strays into unmapped code; "late" 102 runs last. */
extern const char rig_incident[];

/* One thread, with a stamp between some of its calls. By index: 3 calls parse (4 to 9), 12 calls
 * hop (13, 14), which jumps to leaf (15, 16), and 17 calls compute (18 to 29), which calls leaf at
 * 20 (21, 22) and at 25 (26, 27). The first of those two takes most of the time. */
extern const char rig_calls[];

/* A script, which the caller frees, in which main calls parse and then itself, every 13
 * instructions. */
char *rig_recursion(unsigned depth);

/* `script` is for synth_script. The screen starts as 120x32, in UTF-8. */
struct rig *rig_open(const char *script);
/* On an index, which it takes, of a recording that stays the caller's. */
struct rig *rig_open_index(struct index *index);
void rig_close(struct rig *rig);
DEFINE_CLEANUP(struct rig *, rig_close)

#define RIG(script) CLEANUP(rig_close) struct rig *rig = rig_open(script)

/* Until there is nothing more to refine. The functions below all end with it. */
void rig_draw(struct rig *rig);

void rig_resize(struct rig *rig, int cols, int rows);

/* Press keys, spelt as in ui/actions.def, and draw after each. */
void rig_keys(struct rig *rig, const char *keys);

void rig_mouse(struct rig *rig, struct mouse mouse);

/* Click where `string` first appears. */
void rig_click(struct rig *rig, const char *string);

/* Type a line, spaces and all, and press Enter. */
void rig_type(struct rig *rig, const char *line);

/* These last until the next call. Lines have no spaces at their ends. */
const char *rig_screen(struct rig *rig);
const char *rig_selected_row(struct rig *rig);

/* What the explorer last sent to the clipboard. */
const char *rig_clipboard(void);

/* The program that it last ran, as "[vi][+12][/src/main.c]". */
const char *rig_command(void);

/* The cell where `string` first appears, or NULL. */
const struct cell *rig_find(struct rig *rig, const char *string);

static inline struct place rig_place(const struct rig *rig)
{
	return rig->ui->selection.step.at;
}

/* The selected call. */
struct call rig_call(struct rig *rig);

#define assert_call(rig, first, call_depth)                        \
	do {                                                       \
		assert_int_equal(rig_call(rig).first_idx, first);  \
		assert_int_equal(rig_call(rig).depth, call_depth); \
	} while (0)

#define assert_place(rig, place) assert_int_equal(place_compare(rig_place(rig), place), 0)

/* Whether `string` is in `text` just as `wanted` says. If not, it prints the screen. */
bool rig_check(struct rig *rig, const char *text, const char *string, bool wanted);

#define assert_shown(rig, string) assert_true(rig_check(rig, rig_screen(rig), string, true))
#define assert_not_shown(rig, string) assert_true(rig_check(rig, rig_screen(rig), string, false))
#define assert_selected(rig, string) \
	assert_true(rig_check(rig, rig_selected_row(rig), string, true))

void assert_role(struct rig *rig, const char *string, enum role role);

/* Compare the screen, at 80x24 and 120x32 and in UTF-8 and ASCII, with tests/screens/NAME.txt.
 * With PTSCOPE_REWRITE_SCREENS set, write that file instead. */
void assert_screens(struct rig *rig, const char *name);

#endif
