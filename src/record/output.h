/* src/record/output.h: create a recording's file, without losing any other. */
#ifndef SRC_RECORD_OUTPUT_H
#define SRC_RECORD_OUTPUT_H

#include "base/error.h"

struct output {
	int fd; /* -1 once the owner has closed it */
	char *path;
	char *kept_path; /* the new name of the file that was at `path`, or NULL */
};

/* Create `path` with mode 0600, or if that is NULL a new file named after `program`. Refuses a
 * file that the command `argv`, which runs `program`, names or has as a standard stream. */
MUST_CHECK struct error *output_init(struct output *output, const char *path, const char *program,
				     char *const *argv);
void output_deinit(struct output *output);

/* Returns `fd`, moved if need be so that it cannot pass for a standard stream that is closed. */
int above_standard_streams(int fd);

#endif
