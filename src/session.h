/* src/session.h: opening a recording the way every command does. */
#ifndef SRC_SESSION_H
#define SRC_SESSION_H

#include "src/command.h"
#include "storage/index.h"

/* For the option table of each command that reads a recording, or only its code. */
/* clang-format off */
#define IMAGE_OPTIONS                                                                              \
	{ "sysroot", 0, "DIR", "Look for the recorded paths under DIR" },                          \
	{ "archive", 0, "FILE", "Take code from 'perf archive' output (default: FILE.tar.bz2)" },  \
	{ "debug-dir", 0, "DIRS", "Look in DIRS, separated by colons, before /usr/lib/debug" },    \
	{ "vmlinux", 0, "FILE", "Take the kernel's code from FILE" }
#define SESSION_OPTIONS                                                                            \
	{ "jobs", 'j', "N", "Index with N workers (default: one on each core)" }, IMAGE_OPTIONS
/* clang-format on */

/* Read IMAGE_OPTIONS, and check that what they name is there. *out borrows from `call`. */
MUST_CHECK struct error *session_image_options(const struct invocation *call,
					       struct image_options *out);

/* Open `path` as the options ask, with a progress bar if it needs indexing and stderr is a
 * terminal. The index has at least one thread. */
MUST_CHECK struct error *session_open(const struct invocation *call, const char *path,
				      struct index **out);

/* The same, but the index may be partial: see index_options.first_part_bytes. */
MUST_CHECK struct error *session_open_early(const struct invocation *call, const char *path,
					    struct index **out);

/* index_become_whole, with the progress bar. */
MUST_CHECK struct error *session_await_whole(struct index *index);

/* Say on stderr what the user should know before trusting the output. */
void session_warn(const struct index *index);

#endif
