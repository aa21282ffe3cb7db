/* ui/find.c: the keys that search and filter. Each view says what those mean for its rows. */
#include "ui/growth.h"

static struct error *repeat_search(struct ui *ui, enum direction direction)
{
	if (!ui->search)
		return error_hint(error_new(ERROR_USAGE, "there is no search to repeat"),
				  "%s starts one", UI_KEY(ui, search));

	bool found = false;
	ui->shows_matches = true;
	TRY(error_context(ui_view(ui)->search(ui, direction, &found), "search"));
	if (found)
		return NULL;
	if (direction == FORWARD && ui->view != VIEW_SOURCE && ui->view != VIEW_THREADS)
		TRY(growth_require(ui));

	ui_say(ui, ROLE_WARNING, "no '%s' %s in this %s", search_pattern(ui->search),
	       direction == FORWARD ? "further on" : "further back",
	       (IN(INSNS) | IN_CALLS) & 1u << ui->view ? "thread" : "list");
	enum action_id turn = direction == ui->search_direction ? DO_other_match : DO_next_match;
	ui_say(ui, ROLE_WARNING, "%s looks the other way", keymap_label(&ui->keymap, turn).text);
	return NULL;
}

/* An empty pattern means the last one. */
static struct error *start_search(struct ui *ui, const char *pattern, enum direction direction)
{
	if (!pattern) {
		struct editor *editor = direction == FORWARD
						? ui_ask_line(ui, DO_search, "/")
						: ui_ask_line(ui, DO_search_back, "search back: ");
		editor->history = &ui->answers[DO_search];
		return NULL;
	}
	if (*pattern) {
		search_destroy(ui->search);
		ui->search = search_create(pattern);
	}
	ui->search_direction = direction;
	return repeat_search(ui, direction);
}

DEFINE_ACTION(search)
{
	return start_search(ui, argument, FORWARD);
}

DEFINE_ACTION(search_back)
{
	return start_search(ui, argument, BACKWARD);
}

DEFINE_ACTION(next_match)
{
	return repeat_search(ui, ui->search_direction);
}

DEFINE_ACTION(other_match)
{
	return repeat_search(ui, -ui->search_direction);
}

DEFINE_ACTION(filter)
{
	const struct view *view = ui_view(ui);
	if (argument)
		return view->filter(ui, argument);

	struct editor *editor = ui_ask_line(ui, DO_filter, "filter (empty for all): ");
	if (view->filter_words)
		view->filter_words(ui, &editor->vocabulary);
	return NULL;
}
