#include "ui/explore.h"

#include <langinfo.h>

#include "ui/growth.h"
#include "ui/terminal.h"
#include "ui/ui.h"

/* A held key must not keep the screen from ever being drawn. */
enum { MOST_NS_UNDRAWN = 50 * 1000 * 1000 };

/* How often an idle explorer looks at the indexer. */
enum { GROWTH_POLL_MS = 100 };

/* What was typed during slow work, and waits for it to finish. */
struct typeahead {
	ARRAY(int) keys;
	size_t next;
	const struct ui *ui;
};

static int next_key(struct typeahead *typeahead, int wait_ms)
{
	if (typeahead->next < typeahead->keys.count)
		return typeahead->keys.at[typeahead->next++];
	typeahead->next = typeahead->keys.count = 0;
	return terminal_read(wait_ms);
}

/* After other keys, it might be a letter for a prompt. */
static bool quits_next(const struct typeahead *typeahead)
{
	if (!typeahead->ui || typeahead->next == typeahead->keys.count)
		return false;
	const struct ui *ui = typeahead->ui;
	enum action_id id = keymap_find(&ui->keymap, ui->view, typeahead->keys.at[typeahead->next]);
	return id == DO_quit || (id == DO_close && ui->view == VIEW_INSNS);
}

/* Cancelling drops the waiting keys too, since they counted on the work's result. */
static bool wants_to_cancel(void *context)
{
	struct typeahead *typeahead = context;
	for (int key; (key = terminal_read(0)) != K_NONE;) {
		if (key == K_ESCAPE || key == CONTROL('c') || key == TERMINAL_GONE) {
			typeahead->next = typeahead->keys.count;
			return true;
		}
		if (key == CONTROL('z'))
			terminal_suspend();
		else
			array_add(&typeahead->keys, key);
	}
	return quits_next(typeahead);
}

static void fit_to_terminal(struct ui *ui)
{
	int cols, rows;
	terminal_size(&cols, &rows);
	if (cols != ui->canvas.cols || rows != ui->canvas.rows)
		canvas_resize(&ui->canvas, cols, rows);
}

/* Wait for a key, unless there is a frame to refine, and take any others that have arrived. */
static struct error *take_keys(struct ui *ui, struct typeahead *typeahead)
{
	int idle_ms = growth_is_awaited(ui) ? GROWTH_POLL_MS : WAIT_FOR_EVER;
	int key = next_key(typeahead, ui->is_rough ? 0 : idle_ms);
	if (key == K_NONE)
		growth_poll(ui);
	uint64_t deadline_ns = monotonic_ns() + MOST_NS_UNDRAWN;
	for (; key != K_NONE; key = next_key(typeahead, 0)) {
		if (key == TERMINAL_GONE)
			return error_new(ERROR_FAILED, "the terminal has gone away");
		if (key != TERMINAL_RESIZED)
			ui_press(ui, key);
		if (ui->has_quit || monotonic_ns() > deadline_ns)
			break;
	}
	return NULL;
}

static struct error *run(struct index *index, const struct explore_options *options,
			 struct typeahead *typeahead)
{
	const struct host host = {
		.context = typeahead,
		.wants_to_cancel = wants_to_cancel,
		.show = terminal_show,
		.copy = terminal_copy,
		.redraw = terminal_forget,
		.suspend = terminal_suspend,
		.take_mouse = terminal_take_mouse,
		.run = terminal_run,
	};
	const struct ui_options ui_options = {
		.at = options->at,
		.explains_missing = true,
		.ascii = options->ascii || strcmp(nl_langinfo(CODESET), "UTF-8"),
	};
	CLEANUP(ui_destroy) struct ui *ui = NULL;
	TRY(ui_create(index, &host, &ui_options, &ui));
	typeahead->ui = ui;
	ui->canvas.has_colour = terminal_has_colour();
	while (!ui->has_quit) {
		fit_to_terminal(ui);
		ui_draw(ui);
		terminal_show(&ui->canvas);
		TRY(take_keys(ui, typeahead));
	}
	return ui->growth.is_fatal ? TAKE(ui->growth.failure) : NULL;
}

struct error *explore(struct index *index, const struct explore_options *options)
{
	bool use_colour = options->colour == COLOUR_ALWAYS ||
			  (options->colour == COLOUR_AUTO && !*(getenv("NO_COLOR") ?: ""));
	TRY(error_hint(
		terminal_open(options->theme, use_colour),
		"'ptscope info', 'ptscope dump' and 'ptscope sql' print a recording as text"));

	struct typeahead typeahead = { 0 };
	struct error *err = run(index, options, &typeahead);
	array_deinit(&typeahead.keys);
	terminal_close();
	return err;
}
