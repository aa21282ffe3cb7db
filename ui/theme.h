/* ui/theme.h: how each role looks, read from INI files such as themes/default.ini. */
#ifndef UI_THEME_H
#define UI_THEME_H

#include "base/error.h"
#include "ui/canvas.h"

enum attribute { BOLD = 1, DIM = 2, ITALIC = 4, UNDERLINE = 8, REVERSE = 16 };

enum {
	DEFAULT_COLOUR = -1,
	DIRECT_COLOURS = 1 << 24, /* a terminal with this many takes 0xRRGGBB */
};

/* Colours are numbers as the terminal takes them. */
struct style {
	int foreground, background;
	unsigned attributes;
};

struct theme;

/* `name` is a path, a file in the user's themes folder, or a built-in theme; NULL for the default.
 * A mistake in the file is named with its line. */
MUST_CHECK struct error *theme_open(const char *name, struct theme **out);
void theme_close(struct theme *theme);
DEFINE_CLEANUP(struct theme *, theme_close)

/* How a cell looks on a terminal with that many colours, which may be 0. */
struct style theme_style(const struct theme *theme, const struct cell *cell, int colours);

#endif
