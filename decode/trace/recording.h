/* decode/trace/recording.h: a recording in any format, with everything but its packets understood.
 *
 * Once it is open, any number of threads may read it.
 */
#ifndef DECODE_TRACE_RECORDING_H
#define DECODE_TRACE_RECORDING_H

#include <intel-pt.h>

#include "decode/code/image.h"
#include "decode/trace/clock.h"
#include "decode/trace/stream.h"

struct meta_entry {
	char *key, *value;
};

/* A line that the recorder or Valgrind wrote while recording. */
struct message {
	uint64_t tsc;
	int32_t pid;
	const char *source, *text;
};

struct recording {
	char *path;		      /* a file or a folder; for a pipe, its copy in the cache */
	struct mapped_file file;      /* the main one that it names */
	struct mapped_file converted; /* holds nothing if `file` is plain perf.data */
	struct bytes perf_data;	      /* one of those two */
	uint64_t fingerprint;	      /* changes when any file of the recording does */

	struct clock clock;
	struct pt_config pt; /* without a buffer, which must be writable: see newer_packets.h */
	bool is_emulated;
	bool traces_kernel;
	bool has_coarse_time;	 /* no TSC packets, or nothing between them */
	bool has_blind_switches; /* a CPU can change threads without a timing packet */

	ARRAY(struct stream) streams;
	struct images images;
	struct tasks tasks;
	const struct thread *unknown_thread;

	ARRAY(struct meta_entry) meta;
	ARRAY(struct message) messages;
	ARRAY(char *) warnings; /* what the user should know before trusting it */

	ARRAY(struct schedule *) schedules;
	struct map schedule_by_owner;
};

void recording_close(struct recording *recording);
DEFINE_CLEANUP(struct recording *, recording_close)

/* The size of all its streams. */
uint64_t recording_trace_bytes(const struct recording *recording);

/* NULL if it has no such key. */
const char *recording_meta(const struct recording *recording, const char *key);

/* The rest is for loaders. */

void recording_set_meta(struct recording *recording, const char *key, const char *value);
PRINTF(2, 3) void recording_warn(struct recording *recording, const char *format, ...);

/* Sets the errata too. A model that libipt does not know is not a failure. */
void recording_set_cpu(struct recording *recording, struct pt_cpu cpu);

/* A stream of a CPU or, if `cpu` is -1, of a thread. Adding another moves it. */
struct stream *recording_add_stream(struct recording *recording, int32_t cpu, int32_t tid);

/* NULL unless such a stream has been added. */
struct schedule *recording_cpu_schedule(const struct recording *recording, int32_t cpu);
struct schedule *recording_tid_schedule(const struct recording *recording, int32_t tid);

#endif
