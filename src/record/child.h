/* src/record/child.h: run the command as if ptscope were not between it and its caller. */
#ifndef SRC_RECORD_CHILD_H
#define SRC_RECORD_CHILD_H

#include <signal.h>
#include <stdbool.h>

#include "base/error.h"

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 }; /* as in a shell */

/* Search PATH as a shell would. The caller frees *path. The error's errnum is ENOENT if there is
 * no such program. */
MUST_CHECK struct error *find_program(const char *name, char **path);

/* From child_init to child_deinit, signals that would end ptscope are meant for the command. */
struct child {
	pid_t pid;
	int signals; /* readable when child_poll has something to do */
	sigset_t old_mask;
	struct sigaction old_sigchld;
};

MUST_CHECK struct error *child_init(struct child *child);
void child_deinit(struct child *child);

/* Run `path`, which inherits the descriptor `fd` besides all that ptscope inherited. */
MUST_CHECK struct error *child_start(struct child *child, const char *path, char *const *argv,
				     char *const *envp, int fd);

/* Pass signals on. True once the command has ended, with *status as from wait(2). */
bool child_poll(struct child *child, int *status);

/* What a shell makes of a status from wait(2). */
int shell_status(int status);

/* If the command died of a signal, so does ptscope. Otherwise returns shell_status. */
int imitate_status(int status);

#endif
