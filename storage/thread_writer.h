/* storage/thread_writer.h: append to one thread in the index.
 *
 * It numbers the thread's instructions, keeps its time from running backwards, and puts the side
 * band's events in their places.
 */
#ifndef STORAGE_THREAD_WRITER_H
#define STORAGE_THREAD_WRITER_H

#include "storage/call_writer.h"
#include "storage/index.h"

/* What all the writers of an index share. */
struct index_sink {
	struct db *db;
	const struct recording *recording;
	struct profile_writer profile;
	uint64_t last_seq;
};

struct name_count {
	const char *name;
	bool is_error;
	uint64_t count;
};

struct thread_writer {
	struct index_sink *sink;
	const struct thread *thread;
	struct thread_summary summary;
	struct call_writer calls;

	uint64_t floor_tsc; /* nothing that follows is earlier */
	bool has_time;	    /* some instruction has a TSC of its own */
	int32_t cpu;
	size_t events_written; /* of the side band's */
	bool has_events_here;  /* at the next instruction */
	const char *open_gap;  /* the name of the latest error, until an instruction follows */
	char *first_error;

	ARRAY(struct name_count) counts;
	uint64_t tsc_errors[TSC_ERROR_COUNT];
};

void thread_writer_init(struct thread_writer *writer, struct index_sink *sink,
			const struct thread *thread);
void thread_writer_deinit(struct thread_writer *writer);

/* A segment, as a worker has made it ready. A zeroed one is empty. */
struct digest {
	struct timed_segment timed;
	struct flow flow; /* without its transfers */
	struct call_summary calls;
};

void digest_deinit(struct digest *digest);

/* `stretch` is the thread's next, and the digest's; `pieces` has come as far as it. */
MUST_CHECK struct error *thread_writer_add(struct thread_writer *writer,
					   const struct digest *digest,
					   const struct flow_stretch *stretch,
					   struct piece_reader *pieces);

/* Write the remaining events up to `until_tsc`, and the thread's totals. */
MUST_CHECK struct error *thread_writer_finish(struct thread_writer *writer, uint64_t until_tsc);

#endif
