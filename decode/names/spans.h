/* decode/names/spans.h: numbered ranges that may nest. Add to a zeroed one, then freeze it. */
#ifndef DECODE_NAMES_SPANS_H
#define DECODE_NAMES_SPANS_H

#include "base/array.h"
#include "decode/names/extent.h"

struct numbered_span {
	struct extent extent;
	uint32_t number;
	uint32_t enclosing; /* the index, plus 1, of the last span that is open where this starts */
};

struct spans {
	ARRAY(struct numbered_span) all;
};

void spans_add(struct spans *spans, struct extent extent, uint32_t number);
void spans_freeze(struct spans *spans);
void spans_deinit(struct spans *spans);

/* Of those that hold `at`, the last to start; of equals, the highest number. NULL if none does. */
const struct numbered_span *spans_find(const struct spans *spans, uint64_t at);

#endif
