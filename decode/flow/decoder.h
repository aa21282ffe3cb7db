/* decode/flow/decoder.h: turn segments into flow. Use one from one thread at a time. */
#ifndef DECODE_FLOW_DECODER_H
#define DECODE_FLOW_DECODER_H

#include "decode/flow/coverage.h"
#include "decode/flow/flow.h"

struct decoder;

/* Borrows `recording`. */
struct decoder *decoder_create(const struct recording *recording);
void decoder_destroy(struct decoder *decoder);
DEFINE_CLEANUP(struct decoder *, decoder_destroy)

/* It cannot fail: damage becomes notes. `wants` is a set of flow_want. */
void decoder_decode(struct decoder *decoder, struct segment segment, unsigned wants,
		    struct flow *out);

/* Of all that it has decoded with FLOW_COVERAGE, which must be everything or nothing. */
struct coverage *decoder_coverage(struct decoder *decoder);

/* Call between segments to bound memory. True if the blocks of earlier flows are now gone. */
bool decoder_trim(struct decoder *decoder);

#endif
