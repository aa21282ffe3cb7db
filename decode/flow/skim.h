/* decode/flow/skim.h: the fast path through a segment, which reads packets itself.
 *
 * It gives exactly what flow_ipt gives, or gives up: it knows no errors, errata or rare packets.
 */
#ifndef DECODE_FLOW_SKIM_H
#define DECODE_FLOW_SKIM_H

#include "decode/flow/flow_log.h"
#include "decode/flow/graph.h"

/* This many of SKIM_FILLER, which begins no packet, must follow the packets. */
enum { SKIM_MARGIN = 64, SKIM_FILLER = 0x05 };

/* Where an indirect branch went before. */
struct known_target {
	uint64_t ip;
	uint32_t link;
	uint32_t serial; /* of the graph */
};

enum { KNOWN_TARGET_BITS = 12 };

/* What lasts from one segment to the next. */
struct skimmer {
	struct graphs graphs;
	struct known_target targets[1 << KNOWN_TARGET_BITS];
	uint64_t unharvested; /* instructions; a node's count must not wrap */
};

/* `packets` begins with a PSB. If this returns false, the log is spoilt. */
bool skim(struct skimmer *skimmer, struct flow_log *log, struct bytes packets);

#endif
