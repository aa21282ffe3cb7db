#include "ui/action.h"

#include <stdio.h>

const struct action actions[ACTION_COUNT] = {
#define SECTION(title)
#define ACTION(handler, usage, views, keys, hint, help) \
	{ usage, views, keys, hint, help, action_##handler },
#include "ui/actions.def"
#undef ACTION
#undef SECTION
};

const char *action_section(enum action_id id)
{
	/* A NULL for each action, after the title of its section if it is the first. */
	static const char *const entries[] = {
#define SECTION(title) title,
#define ACTION(...) NULL,
#include "ui/actions.def"
#undef ACTION
#undef SECTION
	};
	const char *const *entry = entries;
	for (enum action_id skipped = 0; skipped < id; entry++)
		skipped += !*entry;
	return *entry;
}

bool action_applies(enum action_id id, enum view_id view)
{
	if (!(actions[id].views & 1u << view))
		return false;
	switch (id) {
	case DO_filter:
		return view_of(view)->filter;
	case DO_next_pane:
		return view_of(view)->next_pane;
	case DO_search:
	case DO_search_back:
	case DO_next_match:
	case DO_other_match:
		return view_of(view)->search;
	default:
		return true;
	}
}

struct formatted action_name(enum action_id id)
{
	struct formatted command;
	const char *usage = actions[id].usage;
	snprintf(command.text, sizeof(command.text), "%.*s", (int)strcspn(usage, " "), usage);
	return command;
}

void keymap_init(struct keymap *keymap)
{
	*keymap = (struct keymap){ 0 };
	for (enum action_id id = 0; id < ACTION_COUNT; id++)
		keymap_bind(keymap, id, actions[id].keys);
}

void keymap_deinit(struct keymap *keymap)
{
	for (enum action_id id = 0; id < ACTION_COUNT; id++)
		array_deinit(&keymap->bound[id].keys);
}

void keymap_bind(struct keymap *keymap, enum action_id id, const char *keys)
{
	keymap->bound[id].keys.count = 0;
	for (int key; (key = key_parse(&keys));)
		array_add(&keymap->bound[id].keys, key);
}

enum action_id keymap_find(const struct keymap *keymap, enum view_id view, int key)
{
	for (enum action_id id = 0; id < ACTION_COUNT; id++)
		array_each(bound, &keymap->bound[id].keys)
			if (*bound == key && action_applies(id, view))
				return id;
	return ACTION_COUNT;
}

struct formatted keymap_label(const struct keymap *keymap, enum action_id id)
{
	if (keymap->bound[id].keys.count)
		return key_label(keymap->bound[id].keys.at[0]);
	struct formatted label;
	snprintf(label.text, sizeof(label.text), ":%.30s", action_name(id).text);
	return label;
}
