/* ui/history.h: the lines typed at a prompt, kept in a private file of the user's state folder. */
#ifndef UI_HISTORY_H
#define UI_HISTORY_H

#include "base/error.h"
#include "ui/editor.h"

/* Add the latest lines of the file called `name`, if there is one. */
void history_load(const char *name, struct words *history);

/* Add a line to the file. Several explorers may share it. */
MUST_CHECK struct error *history_save(const char *name, const char *line);

#endif
