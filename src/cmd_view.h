/* src/cmd_view.h: the explorer, for commands that end by showing a recording. */
#ifndef SRC_CMD_VIEW_H
#define SRC_CMD_VIEW_H

#include "src/command.h"

/* For the option table of a command that calls view_recording. */
#define VIEW_OPTIONS                                                                   \
	{ "at", 0, "POS", "Open at [TID:]WHERE: 9412077, 12.5ms, tsc=N, 50% or end" }, \
		{ "theme", 0, "NAME", "Use this theme, or the theme in this file" },   \
		{ "color", 0, "WHEN",                                                  \
		  "auto (the default, which heeds NO_COLOR), always or never" },       \
	{                                                                              \
		"ascii", 0, NULL, "Draw with ASCII characters only"                    \
	}

/* Browse `path` until the user quits, indexing it meanwhile if need be. It opens at `position`,
 * which may be NULL, unless the user gave --at. */
MUST_CHECK struct error *view_recording(const struct invocation *call, const char *path,
					const char *position);

#endif
