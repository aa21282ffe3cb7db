/* ui/ui.h: the explorer without its terminal. Keys go in, and a canvas comes out. */
#ifndef UI_UI_H
#define UI_UI_H

#include "analysis/call_walk.h"
#include "analysis/search.h"
#include "analysis/source_shelf.h"
#include "storage/profile.h"
#include "ui/action.h"
#include "ui/selection.h"
#include "ui/timeline.h"

/* What the explorer needs from whoever runs it. */
struct host {
	void (*copy)(const char *string);
	void (*redraw)(void);
	void (*suspend)(void);

	/* During slow work. Neither may wait. */
	void (*show)(const struct canvas *canvas);
	bool (*wants_to_cancel)(void *context);
	void *context;

	void (*take_mouse)(bool is_taken);

	/* Lend the terminal to a program until it ends. */
	struct error *(*run)(char *const *argv);
};

/* An action that is waiting for its argument. */
struct question {
	enum { ASKING_NOTHING, ASKING_KEY, ASKING_LINE } kind;
	enum action_id action;
	const char *label;
	struct editor editor;
};

struct ui {
	struct index *index;
	struct host host;
	struct canvas canvas;
	struct keymap keymap;
	bool has_quit;

	/* Of all that is indexed: see ui_survey. */
	uint64_t last_tsc, gap_count;
	size_t warning_count;
	struct function_rows functions;
	struct source_shelf sources;

	enum view_id view; /* on the screen */
	enum view_id tab;  /* the same, or else the one underneath */
	void *states[VIEW_COUNT];
	int tab_ends[VIEW_COUNT]; /* columns, as last drawn */
	bool is_maximised;
	int shift; /* columns scrolled sideways */
	bool has_mouse;
	int clicked_lines; /* for MOTION_CLICK */

	enum yardstick yardstick; /* by which calls are sized and ranked */
	bool shows_source;

	struct selection selection;
	struct timeline timeline;

	struct search *search; /* the latest, or NULL */
	enum direction search_direction;
	bool shows_matches;

	struct question question;
	struct words answers[ACTION_COUNT];

	struct text message; /* shown until the next key */
	enum role message_role;

	struct work {
		struct progress progress;
		const char *label;
		bool hides_total; /* its unit means nothing to the user */
		uint64_t next_poll_ns, first_show_ns;
	} work;

	/* See ui/growth.h. */
	struct {
		bool is_required;      /* by the action that has just failed */
		struct error *failure; /* of the indexer */
		bool is_fatal;	       /* not even the part is left */
	} growth;

	uint64_t frame_deadline_ns;
	bool frame_had_time;
	bool is_rough; /* drawing again would add to the frame */
};

struct ui_options {
	struct place at; /* for step_seek */
	bool ascii;
	bool explains_missing; /* if code is missing, open on the warnings */
};

/* Borrows `index`, which has a thread. Give ui->canvas a size before drawing. */
MUST_CHECK struct error *ui_create(struct index *index, const struct host *host,
				   const struct ui_options *options, struct ui **out);
void ui_destroy(struct ui *ui);
DEFINE_CLEANUP(struct ui *, ui_destroy)

/* In these two a failure becomes a message on the screen. `key` may be from mouse_key. */
void ui_press(struct ui *ui, int key);
void ui_draw(struct ui *ui);

/* The rest is for views and actions. */

const struct view *ui_view(const struct ui *ui);

/* The name on a view's tab, or NULL. */
const char *ui_tab_name(enum view_id view);

/* That of the view on the screen. */
static inline void *ui_state(const struct ui *ui)
{
	return ui->states[ui->view];
}

MUST_CHECK struct error *ui_open_view(struct ui *ui, enum view_id view);

/* Read the totals afresh. */
MUST_CHECK struct error *ui_survey(struct ui *ui);

/* Add a sentence to the message. */
PRINTF(3, 4) void ui_say(struct ui *ui, enum role role, const char *format, ...);

/* Say what went wrong. Takes `err`, which may be NULL. */
void ui_say_error(struct ui *ui, struct error *err);

/* Run `action` again, with the next key or with a line. `label` must last. */
void ui_ask_key(struct ui *ui, enum action_id action, const char *label);
struct editor *ui_ask_line(struct ui *ui, enum action_id action, const char *label);

/* For work that may be slow: if it is, its progress is shown and the user can cancel it. */
const struct progress *ui_begin_work(struct ui *ui, const char *label);

/* While drawing: whether to do a little more work that the frame can do without. If not, the frame
 * is drawn again once the user is idle. The first answer of a frame is yes. */
bool ui_has_time(struct ui *ui);

/* How many rows a motion covers, where a page has `page_rows`. */
int64_t motion_rows(const struct ui *ui, enum motion motion, int page_rows);

/* How the user runs an action, for messages. */
#define UI_KEY(ui, handler) keymap_label(&(ui)->keymap, DO_##handler).text

#endif
