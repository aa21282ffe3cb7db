/* ui/action.h: the table of actions, and which key runs which. */
#ifndef UI_ACTION_H
#define UI_ACTION_H

#include "ui/key.h"
#include "ui/view.h"

#define IN(view) (1u << VIEW_##view)

enum {
	IN_ALL = (1 << VIEW_COUNT) - 1,
	IN_LISTS = IN_ALL & ~(IN(HELP) | IN(WARNINGS)),
	IN_TABS = IN_LISTS & ~IN(THREADS),
	IN_CALLS = IN(CALLS) | IN(FLAME),
	IN_RANKS = IN(FUNCS) | IN(NEIGHBOURS),
	IN_TIMELINES = IN(FLAME),
	IN_SHIFTING = IN_TABS & ~IN_CALLS,
};

#define SECTION(title)

enum action_id {
#define ACTION(handler, ...) DO_##handler,
#include "ui/actions.def"
#undef ACTION
	ACTION_COUNT
};

/* `argument` is what followed the command or was typed at its prompt, and otherwise NULL. */
#define ACTION(handler, ...) struct error *action_##handler(struct ui *ui, const char *argument);
#include "ui/actions.def"
#undef ACTION
#undef SECTION

/* Begins the definition of a handler, most of which need no argument. */
#define DEFINE_ACTION(handler) \
	struct error *action_##handler(struct ui *ui, __attribute__((unused)) const char *argument)

struct action {
	const char *usage; /* the command, and then the name of its argument if it takes one */
	unsigned views;
	const char *keys; /* the defaults, for key_parse */
	const char *hint; /* NULL keeps it out of the hint bar */
	const char *help;
	struct error *(*run)(struct ui *ui, const char *argument);
};

extern const struct action actions[ACTION_COUNT];

/* The title of the help's section that begins with this action, or NULL. */
const char *action_section(enum action_id id);

/* Whether the view is among the action's, and has the function that the action calls. */
bool action_applies(enum action_id id, enum view_id view);

/* The command alone. */
struct formatted action_name(enum action_id id);

/* A zeroed one binds nothing. */
struct keymap {
	struct {
		ARRAY(int) keys; /* the first is the one that hints show */
	} bound[ACTION_COUNT];
};

/* With the default keys. */
void keymap_init(struct keymap *keymap);
void keymap_deinit(struct keymap *keymap);

/* Make `keys` the only ones for an action. */
void keymap_bind(struct keymap *keymap, enum action_id id, const char *keys);

/* ACTION_COUNT if the key does nothing in that view. */
enum action_id keymap_find(const struct keymap *keymap, enum view_id view, int key);

/* How to run the action: its first key, or else its :command. */
struct formatted keymap_label(const struct keymap *keymap, enum action_id id);

#endif
