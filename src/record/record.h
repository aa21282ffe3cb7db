/* src/record/record.h: run a command and record it. */
#ifndef SRC_RECORD_RECORD_H
#define SRC_RECORD_RECORD_H

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

#define RECORD_DEFAULT_BYTES ((uint64_t)4 << 30)
enum { RECORD_DEFAULT_THREADS = 4096 };

/* Only `argv` is needed; the rest have defaults. */
struct record_options {
	char *const *argv;
	const char *output; /* a file that is there already is kept under a numbered name */
	uint64_t most_bytes;
	uint64_t most_threads; /* at once, in one process */
};

struct record_result {
	int status; /* as from wait(2). After an error, as a shell would give it, or 0 */
	char *path;
	uint64_t file_bytes;
	bool lingering; /* processes that outlive the command are still being recorded */
};

/* Returns when the command has ended and the file can be opened. It forks, so call it before
 * starting threads. Messages about the recording go to stderr. *result is always set. */
MUST_CHECK struct error *record_command(const struct record_options *options,
					struct record_result *result);
void record_result_deinit(struct record_result *result);

/* `word` as a shell would need it, which the caller frees. */
char *shell_quote(const char *word);

#endif
