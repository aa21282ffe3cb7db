/* analysis/position.h: places as users type them, [TID:]WHERE, and as clocks give them. */
#ifndef ANALYSIS_POSITION_H
#define ANALYSIS_POSITION_H

#include "base/text.h"
#include "storage/index.h"
#include "storage/place.h"

/* The first thread that has instructions; failing that, errors; failing that, 0.
 * The index must have a thread. */
uint32_t position_default_thread(const struct index *index);

/* WHERE is an index, tsc=N, a time since the start, a percentage, start or end. Without a TID it
 * is in `thread`. Pass the result to step_seek. A mistake in `string` is an ERROR_USAGE. */
MUST_CHECK struct error *position_parse(struct index *index, const char *string, uint32_t thread,
					struct place *out);

/* Add TID:IDX, in a form that position_parse leads back to the same instruction. */
void position_format(struct text *text, const struct index *index, struct place at);

/* What a thread was doing at some moment. */
enum presence {
	PRESENCE_RUNNING,
	PRESENCE_NOT_YET, /* its trace begins later */
	PRESENCE_AWAY,	  /* waiting, or in code that is not traced */
	PRESENCE_LOST,	  /* in a gap of the trace */
	PRESENCE_GONE,	  /* its trace ended earlier */
	PRESENCE_UNKNOWN, /* the thread has no timestamps */
};

struct moment {
	enum presence presence;
	/* Running: the last instruction at or before the moment. Away, lost or gone: the note that
	 * says why, an address in the gap, or the last instruction. Otherwise the thread's first
	 * step. */
	struct place at;
	/* Where it is not running, the nearest instructions' times; NO_TSC where there is none. */
	uint64_t left_tsc, back_tsc;
};

MUST_CHECK struct error *position_at_tsc(struct index *index, uint32_t thread, uint64_t tsc,
					 struct moment *out);

#endif
