/* decode/flow/flow_ipt.h: walk a segment with libipt's instruction decoder, the authority. */
#ifndef DECODE_FLOW_FLOW_IPT_H
#define DECODE_FLOW_FLOW_IPT_H

#include "decode/flow/block_table.h"
#include "decode/flow/flow_log.h"

/* `segment` begins with a PSB. */
void flow_ipt_decode(struct flow_log *log, struct block_table *blocks, struct bytes segment);

#endif
