/* ui/explore.h: browse a recording on the terminal. */
#ifndef UI_EXPLORE_H
#define UI_EXPLORE_H

#include "storage/index.h"
#include "storage/place.h"
#include "ui/theme.h"

enum colour_choice { COLOUR_AUTO, COLOUR_ALWAYS, COLOUR_NEVER };

struct explore_options {
	struct place at; /* where to open, for step_seek */
	const struct theme *theme;
	enum colour_choice colour; /* AUTO heeds NO_COLOR */
	bool ascii;		   /* implied unless the locale is a UTF-8 one */
};

/* Returns when the user quits or the terminal goes away. `index` must have a thread. */
MUST_CHECK struct error *explore(struct index *index, const struct explore_options *options);

#endif
