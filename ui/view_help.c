/* ui/view_help.c: the actions, with the keys that they have now, and what the signs mean. */
#include "ui/pager.h"
#include "ui/pane.h"

enum { KEY_COLS = 13, HELP_COLS = 47 };

static const struct {
	enum role role;
	const char *sign, *meaning;
} signs[] = {
	{ ROLE_TIME, "~12.099 840", "It ran at this time or later; shown where it changes" },
	{ ROLE_CALL, "→ ←", "A call and a return, with where they led" },
	{ ROLE_GAP, "!! ━━", "A gap: instructions are missing here" },
	{ ROLE_PAUSE, "┄┄", "A pause: in the kernel, off the CPU, or in untraced code" },
	{ ROLE_EVENT, "◆", "An event" },
	{ ROLE_RECOVERED, "?", "Recovered: decoded between a gap and the next PSB" },
	{ ROLE_MUTED, "(jit 45 µs)", "The emulator spent this long translating code first" },
	{ ROLE_ACTIVITY, "·░▒▓█", "The minimap of the thread, from idle to its busiest" },
	{ ROLE_PLACE, "◀", "Your place in it" },
	{ ROLE_TIME, ">310 µs", "At least this long: the call's start or end is not traced" },
	{ ROLE_WARNING, "?name", "A call that is guessed, or that is one of several that fit" },
	{ ROLE_MUTED, "↳", "In the stack: a function inlined into the frame below" },
	{ ROLE_SHADE, "▒", "In the timeline: calls too short to have a bar" },
	{ ROLE_TEXT, "‹ ›", "The call goes on out of sight, or into a gap" },
	{ ROLE_GAP, "╳", "No trace" },
};

static int write_heading(struct area area, int line, const char *title)
{
	struct pen pen = pane_row(area, line, false);
	pen_put(&pen, ROLE_FUNCTION, title);
	return line + 1;
}

static void write_action(const struct ui *ui, struct pen pen, enum action_id id)
{
	DEINIT(text_deinit) struct text keys = { 0 };
	array_each(key, &ui->keymap.bound[id].keys)
		text_printf(&keys, "%s%s", keys.length ? " " : "", key_label(*key).text);

	pane_column(&pen, KEY_COLS, ROLE_KEY, text_string(&keys));
	pane_column(&pen, HELP_COLS, ROLE_TEXT, actions[id].help);
	pen.x--;
	pen.right++;
	CLEANUP(free) char *usage = xasprintf(":%s", actions[id].usage);
	if (pen_measure(&pen, usage) <= pen_room(&pen))
		pen_put(&pen, ROLE_MUTED, usage);
	else
		pen_printf(&pen, ROLE_MUTED, ":%s", action_name(id).text);
}

/* A section belongs where its first action does. */
enum scope { SCOPE_THIS_VIEW, SCOPE_ALL_VIEWS, SCOPE_OTHER_VIEWS, SCOPE_COUNT };

static enum scope scope_of(const struct ui *ui, enum action_id id)
{
	if ((actions[id].views & IN_TABS) == IN_TABS)
		return SCOPE_ALL_VIEWS;
	return actions[id].views & 1u << ui->tab ? SCOPE_THIS_VIEW : SCOPE_OTHER_VIEWS;
}

static int write_sections(const struct ui *ui, struct area area, int line, enum scope scope)
{
	bool is_wanted = false;
	for (enum action_id id = 0; id < ACTION_COUNT; id++) {
		if (action_section(id)) {
			is_wanted = scope_of(ui, id) == scope;
			if (is_wanted)
				line = write_heading(area, line + 1, action_section(id));
		}
		if (is_wanted)
			write_action(ui, pane_row(area, line++, false), id);
	}
	return line;
}

static int write_help(const struct ui *ui, struct area area, int line)
{
	line--;
	for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
		line = write_sections(ui, area, line, scope);
	line = write_heading(area, line + 1, "Signs");
	for (size_t i = 0; i < ARRAY_LEN(signs); i++) {
		struct pen pen = pane_row(area, line++, false);
		pane_column(&pen, KEY_COLS, signs[i].role, signs[i].sign);
		pen_put(&pen, ROLE_TEXT, signs[i].meaning);
	}
	return line;
}

static struct error *draw(struct ui *ui, struct area area)
{
	pager_draw(ui, area, "Help", write_help);
	return NULL;
}

const struct view view_help = {
	.state_size = sizeof(struct pager),
	.follow = pager_follow,
	.draw = draw,
	.move = pager_move,
	.shed = pager_shed,
	.resume = pager_resume,
};
