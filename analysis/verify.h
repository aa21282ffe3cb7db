/* analysis/verify.h: hold an index against libipt's own serial decode of every stream. */
#ifndef ANALYSIS_VERIFY_H
#define ANALYSIS_VERIFY_H

#include "storage/index.h"

struct verified {
	uint64_t streams, instructions, events;
	uint64_t gaps;	    /* each runs from an error to libipt's next instruction */
	uint64_t recovered; /* instructions that the index has within gaps, which are not checked */
};

/* The error names the first difference; *out then counts what came before it. `progress` may be
 * NULL. Whose code to read is taken from the index, so the choice of thread is not checked. */
MUST_CHECK struct error *verify_index(struct index *index, const struct progress *progress,
				      struct verified *out);

#endif
