/* ui/key.h: keys, and their names. A key is a byte as the terminal sends it, or one of these. */
#ifndef UI_KEY_H
#define UI_KEY_H

#include <stdbool.h>

#include "base/number.h"

#define CONTROL(letter) ((letter)&0x1f)

enum {
	K_NONE = 0,
	K_TAB = '\t',
	K_ENTER = '\r',
	K_ESCAPE = 0x1b,
	K_BACKSPACE = 0x7f,
	K_UP = 0x100,
	K_DOWN,
	K_LEFT,
	K_RIGHT,
	K_HOME,
	K_END,
	K_PAGE_UP,
	K_PAGE_DOWN,
	K_DELETE,
	K_F1,
	K_F12 = K_F1 + 11,
	K_COUNT,
};

/* Read the next of a list such as "j <Down> <C-f> <F1> <Space>", and move *list past it. Spaces
 * between keys are optional, and a '<' that begins no name is itself. K_NONE at the end. */
int key_parse(const char **list);

/* As the help shows it: j, Down, ^F. */
struct formatted key_label(int key);

#endif
