/* analysis/claims.h: what an index says that its streams hold, in the order of their packets.
 *
 * An index is arranged by thread. This turns it back, for verify. Errors and events do not name
 * their stream, so streams are taken by buffer: all those of one CPU, or of one tid, in turn.
 */
#ifndef ANALYSIS_CLAIMS_H
#define ANALYSIS_CLAIMS_H

#include "base/array.h"
#include "base/map.h"
#include "storage/instructions.h"

struct claimed_stream {
	int64_t buffer;
	uint64_t first_tsc;
	uint32_t number;
};

struct claimed_chunk {
	uint32_t stream, thread;
	uint64_t offset, first_idx, count;
};

struct claimed_note {
	int64_t buffer;
	uint64_t idx, tsc, ip;
	const char *name;
	uint32_t thread;
	int code;
	bool is_error, has_ip;
};

struct claims {
	struct index *index;
	ARRAY(struct claimed_stream) streams; /* by buffer, and then by time */
	ARRAY(struct claimed_chunk) chunks;   /* by stream, and then by place in it */
	ARRAY(struct claimed_note) notes;     /* by buffer, and then in order */
	ARRAY(char *) names;
	struct map error_codes; /* that occur anywhere */
};

/* Only the notes that a serial decoder can see are kept. Call deinit even if it fails. */
MUST_CHECK struct error *claims_init(struct claims *claims, struct index *index);
void claims_deinit(struct claims *claims);

#endif
