/* storage/place.h: where something is in a thread. Marks and history store these. */
#ifndef STORAGE_PLACE_H
#define STORAGE_PLACE_H

#include <stdbool.h>
#include <stdint.h>

#include "base/macros.h"

/* An instruction comes after the errors and events that have its `idx`. */
#define SEQ_INSN ((uint64_t)INT64_MAX)

struct place {
	uint32_t thread;
	uint64_t idx;
	uint64_t seq; /* of an error or event, from 1; 0 is before them all */
};

static inline struct place place_of_insn(uint32_t thread, uint64_t idx)
{
	return (struct place){ thread, idx, SEQ_INSN };
}

/* Before and after everything in a thread. */
static inline struct place place_first(uint32_t thread)
{
	return (struct place){ thread, 0, 0 };
}

static inline struct place place_last(uint32_t thread)
{
	return (struct place){ thread, INT64_MAX, SEQ_INSN };
}

static inline int place_compare(struct place a, struct place b)
{
	return COMPARE(a.thread, b.thread) ?: COMPARE(a.idx, b.idx) ?: COMPARE(a.seq, b.seq);
}

#endif
