/* src/record/sink.h: a recording that is being written, and the limits on its size. */
#ifndef SRC_RECORD_SINK_H
#define SRC_RECORD_SINK_H

#include <stdbool.h>

#include "base/map.h"
#include "decode/code/image_writer.h"

struct sink {
	struct perf_writer *out;
	struct image_writer *images;
	struct perf_time_conv time;
	uint32_t stream_count;
	uint64_t held_bytes; /* admitted, but still in the callers' buffers */
	bool stopped;	     /* nothing more is admitted, and a message has said why */

	/* Called once for each different message, and for the one that says why recording stops. */
	void (*announce)(void *context, const char *message);
	void *context;

	int fd;
	uint64_t most_bytes;
	uint64_t credit_bytes; /* can be admitted without looking at the limits again */
	struct map said;       /* hashes of messages */
	struct map ended;      /* for a pid, whether its exit status is recorded */
};

/* Set `time`, `announce`, `context`, `fd` and `most_bytes` first, and zero the rest. */
MUST_CHECK struct error *sink_init(struct sink *sink, const char *path,
				   const struct perf_event_attr *attrs, size_t attr_count);
void sink_deinit(struct sink *sink);

/* Whether `size` more bytes may be written. The first refusal stops the recording. There is
 * always room left for the few records that close it. */
bool sink_admit(struct sink *sink, uint64_t size);

/* As image_writer_add. False if the file cannot be stored: its code then has to be. */
bool sink_store_file(struct sink *sink, int fd, const char *path, struct perf_file_id *id);

/* Tell the user that something was not recorded, or behaved differently. `pid` may be 0. */
PRINTF(3, 4) void sink_say(struct sink *sink, uint32_t pid, const char *format, ...);

/* Several may learn how a process ended; only the first is recorded. */
void sink_process_began(struct sink *sink, uint32_t pid);
void sink_process_ended(struct sink *sink, uint32_t pid, int status, uint64_t tsc);

/* Bring the file up to date, but for images that are still being compressed. A failure stops the
 * recording. */
void sink_flush(struct sink *sink);

#endif
