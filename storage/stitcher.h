/* storage/stitcher.h: join the flows of segments into threads. It is the serial part of indexing.
 *
 * A thread's stretches can lie in any CPU's stream, so each waits until no segment that is still
 * to come could hold an earlier one. That is at most one segment for each CPU.
 */
#ifndef STORAGE_STITCHER_H
#define STORAGE_STITCHER_H

#include "storage/thread_writer.h"

struct stitcher {
	struct index_sink sink;
	struct thread_writer *writers; /* by thread number */
	struct heap waiting;
	uint64_t segment_count;
};

/* It must not move afterwards. */
void stitcher_init(struct stitcher *stitcher, struct db *db, const struct recording *recording);
void stitcher_deinit(struct stitcher *stitcher);

/* Give it the segments in the queue's order, each with the queue's horizon just after it was
 * taken. It may take the contents of `digest`. */
MUST_CHECK struct error *stitcher_add(struct stitcher *stitcher, struct digest *digest,
				      uint64_t horizon);

/* `horizon` is the queue's, which is short of UINT64_MAX only for a partial index. */
MUST_CHECK struct error *stitcher_finish(struct stitcher *stitcher, uint64_t horizon);

#endif
