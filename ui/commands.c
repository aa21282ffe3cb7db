/* ui/commands.c: the ':' prompt, and the actions that only pass a key on to a view or the host. */
#include <ctype.h>
#include <strings.h>

#include "ui/ui.h"

enum { SHIFT_COLS = 16, MOST_SHIFT = 4096 };

#define DEFINE_MOTION(handler, motion, direction)                \
	DEFINE_ACTION(handler)                                   \
	{                                                        \
		return ui_view(ui)->move(ui, motion, direction); \
	}

DEFINE_MOTION(down, MOTION_ROW, FORWARD)
DEFINE_MOTION(up, MOTION_ROW, BACKWARD)
DEFINE_MOTION(page_down, MOTION_PAGE, FORWARD)
DEFINE_MOTION(page_up, MOTION_PAGE, BACKWARD)
DEFINE_MOTION(half_down, MOTION_HALF_PAGE, FORWARD)
DEFINE_MOTION(half_up, MOTION_HALF_PAGE, BACKWARD)
DEFINE_MOTION(last, MOTION_END, FORWARD)
DEFINE_MOTION(first, MOTION_END, BACKWARD)
DEFINE_MOTION(centre, MOTION_CENTRE, FORWARD)

DEFINE_ACTION(right)
{
	ui->shift = MIN(ui->shift + SHIFT_COLS, MOST_SHIFT);
	return NULL;
}

DEFINE_ACTION(left)
{
	ui->shift = MAX(ui->shift - SHIFT_COLS, 0);
	return NULL;
}

DEFINE_ACTION(next_pane)
{
	return ui_view(ui)->next_pane(ui);
}

DEFINE_ACTION(maximise)
{
	ui->is_maximised = !ui->is_maximised;
	return NULL;
}

DEFINE_ACTION(show_insns)
{
	return ui_open_view(ui, VIEW_INSNS);
}

DEFINE_ACTION(show_calls)
{
	return ui_open_view(ui, VIEW_CALLS);
}

DEFINE_ACTION(show_flame)
{
	return ui_open_view(ui, VIEW_FLAME);
}

DEFINE_ACTION(show_events)
{
	return ui_open_view(ui, VIEW_EVENTS);
}

/* The key that opened it also closes it. */
static struct error *toggle_view(struct ui *ui, enum view_id view)
{
	return ui_open_view(ui, ui->view == view ? ui->tab : view);
}

DEFINE_ACTION(show_threads)
{
	return ui_open_view(ui, VIEW_THREADS);
}

DEFINE_ACTION(show_warnings)
{
	return toggle_view(ui, VIEW_WARNINGS);
}

DEFINE_ACTION(show_help)
{
	return toggle_view(ui, VIEW_HELP);
}

DEFINE_ACTION(close)
{
	if (ui->view == VIEW_INSNS)
		return action_quit(ui, NULL);
	return ui_open_view(ui, ui->view == ui->tab ? VIEW_INSNS : ui->tab);
}

DEFINE_ACTION(cancel)
{
	if (ui->view != ui->tab)
		return ui_open_view(ui, ui->tab);
	ui->shows_matches = false;
	ui->timeline.measuring = MEASURING_NOTHING;
	return NULL;
}

DEFINE_ACTION(quit)
{
	ui->has_quit = true;
	return NULL;
}

DEFINE_ACTION(redraw)
{
	ui->host.redraw();
	return NULL;
}

DEFINE_ACTION(suspend)
{
	ui->host.suspend();
	return NULL;
}

static bool takes_argument(enum action_id id)
{
	return strchr(actions[id].usage, ' ');
}

static int compare_words(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static void ask_for_command(struct ui *ui)
{
	struct words *commands = &ui_ask_line(ui, DO_command, ":")->vocabulary;
	for (enum action_id id = 0; id < ACTION_COUNT; id++) {
		CLEANUP(free)
		char *word = xasprintf("%s%s", action_name(id).text, takes_argument(id) ? " " : "");
		if (action_applies(id, ui->view) && id != DO_command)
			words_add(commands, word);
	}
	array_sort(&commands->list, compare_words);
}

/* By its name, or by a beginning that no other shares. ACTION_COUNT if there is no such thing. */
static enum action_id find_command(enum view_id view, const char *name, size_t length)
{
	enum action_id begun = ACTION_COUNT, elsewhere = ACTION_COUNT;
	size_t count = 0;
	for (enum action_id id = 0; id < ACTION_COUNT; id++) {
		if (strncasecmp(actions[id].usage, name, length))
			continue;
		bool is_whole = strlen(action_name(id).text) == length;
		if (!action_applies(id, view)) {
			elsewhere = is_whole ? id : elsewhere;
			continue;
		}
		if (is_whole)
			return id;
		begun = id;
		count++;
	}
	return count == 1 && elsewhere == ACTION_COUNT ? begun : elsewhere;
}

static bool looks_like_position(const char *line)
{
	return isdigit((unsigned char)*line) || !strncasecmp(line, "tsc=", 4) ||
	       !strcasecmp(line, "start") || !strcasecmp(line, "end");
}

DEFINE_ACTION(command)
{
	if (!argument) {
		ask_for_command(ui);
		return NULL;
	}
	const char *line = argument + strspn(argument, " :");
	if (!*line)
		return NULL;
	if (looks_like_position(line))
		return action_go_to(ui, line);

	int length = strcspn(line, " ");
	const char *rest = line + length + strspn(line + length, " ");
	enum action_id id = find_command(ui->view, line, length);
	if (id == ACTION_COUNT)
		return error_hint(
			error_new(ERROR_USAGE, "there is no command '%.*s'", length, line),
			"Tab completes, and %s lists them all", UI_KEY(ui, show_help));
	if (!action_applies(id, ui->view))
		return error_new(ERROR_USAGE, ":%s does not apply to this view",
				 action_name(id).text);
	if (*rest && !takes_argument(id))
		return error_new(ERROR_USAGE, ":%s takes no argument", actions[id].usage);
	return actions[id].run(ui, *rest ? rest : NULL);
}
