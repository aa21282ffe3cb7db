/* src/record/collector.h: the process that writes an emulated recording.
 *
 * It has a session of its own and lives until the last traced process is gone. So whatever kills
 * the command or ptscope, the rings are emptied and the file is finished.
 */
#ifndef SRC_RECORD_COLLECTOR_H
#define SRC_RECORD_COLLECTOR_H

#include "base/error.h"
#include "src/record/tsc.h"

/* What ptscope sends on the control socket, once. */
struct command_end {
	uint32_t pid;
	int status;
	uint64_t tsc;
};

/* What the collector sends. Each of the last three kinds is its last word. */
struct news {
	enum {
		NEWS_MESSAGE,  /* `text` can wait until the command ends */
		NEWS_STOPPED,  /* `text` says why recording has stopped */
		NEWS_FAILED,   /* `text` says why there is no recording */
		NEWS_FINISHED, /* the file is complete */
		NEWS_LINGERING /* the file is up to date, but processes that outlive the command run
				*/
	} kind;
	uint64_t file_bytes;
	char text[1024];
};

struct collector_setup {
	int file, door, control;
	const char *path;
	const char *command; /* as a shell would take it */
	uint64_t most_bytes;
	struct moment start; /* from before the command began */
};

/* Call in a new child, which becomes the collector. It keeps only the descriptors in `setup`. */
_Noreturn void become_collector(const struct collector_setup *setup);

#endif
