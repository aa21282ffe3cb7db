#include "ui/key.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/macros.h"

static const char *const names[K_COUNT] = {
	[' '] = "Space",
	[K_TAB] = "Tab",
	[K_ENTER] = "Enter",
	[K_ESCAPE] = "Esc",
	[K_BACKSPACE] = "Backspace",
	[K_UP] = "Up",
	[K_DOWN] = "Down",
	[K_LEFT] = "Left",
	[K_RIGHT] = "Right",
	[K_HOME] = "Home",
	[K_END] = "End",
	[K_PAGE_UP] = "PgUp",
	[K_DELETE] = "Delete",
	[K_PAGE_DOWN] = "PgDn",
};

struct formatted key_label(int key)
{
	struct formatted label;
	if (names[key])
		snprintf(label.text, sizeof(label.text), "%s", names[key]);
	else if (key >= K_F1)
		snprintf(label.text, sizeof(label.text), "F%d", key - K_F1 + 1);
	else if (key < ' ')
		snprintf(label.text, sizeof(label.text), "^%c", key + '@');
	else
		snprintf(label.text, sizeof(label.text), "%c", key);
	return label;
}

static int named_key(const char *name, size_t length)
{
	if (length == 3 && !strncasecmp(name, "C-", 2) && isalpha((unsigned char)name[2]))
		return CONTROL(name[2]);
	for (int key = 1; length > 1 && key < K_COUNT; key++) {
		struct formatted label = key_label(key);
		if (strlen(label.text) == length && !strncasecmp(label.text, name, length))
			return key;
	}
	return K_NONE;
}

int key_parse(const char **list)
{
	const char *at = *list + strspn(*list, " ");
	const char *end = *at == '<' ? strchr(at, '>') : NULL;
	int named = end ? named_key(at + 1, end - at - 1) : K_NONE;
	*list = named ? end + 1 : at + (*at != '\0');
	return named ?: (unsigned char)*at;
}
