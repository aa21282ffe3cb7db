/* storage/index.h: one recording with its index, opened for reading.
 *
 * Use an index from one thread at a time. Names and messages in it are untrusted text.
 */
#ifndef STORAGE_INDEX_H
#define STORAGE_INDEX_H

#include "base/progress.h"
#include "decode/code/image_options.h"
#include "decode/trace/clock.h"

struct index;
struct recording;

/* A zeroed one gives the defaults. */
struct index_options {
	unsigned workers; /* 0 for one on each core */
	bool force;	  /* build the index even if it is sound */
	bool by_libipt;	  /* build it without the skimmer, which must change nothing */
	/* If it must be built and the trace is longer than this, index only so much and return that
	 * as a partial index, while the whole is built in the background. 0 waits for the whole. */
	uint64_t first_part_bytes;
	uint64_t first_part_ns; /* end that part early if it takes longer; 0 for no limit */
	const struct progress *progress;
	struct image_options images;
};

/* Open the recording at `path`, first building its index unless a sound one is there. */
MUST_CHECK struct error *index_open(const char *path, const struct index_options *options,
				    struct index **out);
void index_close(struct index *index);
DEFINE_CLEANUP(struct index *, index_close)

const struct recording *index_recording(const struct index *index);
const char *index_recording_path(const struct index *index);
const char *index_path(const struct index *index);

/* A partial index reads like that of a recording which ends early, except that it has every thread
 * but the unknown one. Places before its end hold in the whole index too. */
bool index_is_partial(const struct index *index);

/* How far the whole index has come. False once it is ready for index_become_whole. */
bool index_is_growing(struct index *index, uint64_t *done, uint64_t *total);

/* Wait for the whole index and take it up. All that was read from the partial one, by address or
 * by a function's number, is then gone; close queries first. If the wait is cancelled, the building
 * goes on. After any other error the index stays partial for good. */
MUST_CHECK struct error *index_become_whole(struct index *index, const struct progress *progress);

/* Whether index_open had to build it. */
bool index_was_built(const struct index *index);

/* A value of the `meta` table, or NULL. */
const char *index_meta(const struct index *index, const char *key);

/* Times are those of an emulated run, and every screen must say so. */
bool index_is_emulated(const struct index *index);

const struct clock *index_clock(const struct index *index);

/* What the user should know before trusting it, such as that the file was cut short: a sentence
 * each, and NULL past the last. */
const char *index_warning(const struct index *index, size_t i);

/* Whether that warning only names files whose code is missing, which `images` lists in full. */
bool index_warning_is_of_missing(const struct index *index, size_t i);

/* The `thread` column, from 0. A tid that the kernel reused makes two. */
struct thread_summary {
	uint32_t thread;
	int32_t pid, tid; /* -1 for the thread that stands for unknown owners */
	const char *comm;
	uint64_t insn_count, recovered_count, error_count, event_count;
	uint64_t insns_with_events;   /* those that come straight after one */
	uint64_t translation_ticks;   /* spent by the emulator on translating its code */
	uint64_t first_tsc, last_tsc; /* of its instructions; NO_TSC if they have none */
	const char *failure;	      /* why none of its trace decodes, or NULL */
};

size_t index_thread_count(const struct index *index);
const struct thread_summary *index_thread(const struct index *index, uint32_t thread);

#endif
