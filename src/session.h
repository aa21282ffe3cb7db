/* src/session.h: opening a recording the way every command does. */
#ifndef SRC_SESSION_H
#define SRC_SESSION_H

#include "src/command.h"
#include "storage/index.h"

/* For the option table of each command that reads a recording. */
#define SESSION_OPTIONS                                                              \
	{                                                                            \
		"jobs", 'j', "N", "Index with N workers (default: one on each core)" \
	}

/* Open `path` as the options ask, with a progress bar if it needs indexing and stderr is a
 * terminal. The index has at least one thread. */
MUST_CHECK struct error *session_open(const struct invocation *call, const char *path,
				      struct index **out);

/* Say on stderr what the user should know before trusting the output. */
void session_warn(const struct index *index);

#endif
