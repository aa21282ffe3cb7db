/* decode/flow_ipt.h: walk a segment with libipt's instruction decoder, which is the authority. */
#ifndef DECODE_FLOW_IPT_H
#define DECODE_FLOW_IPT_H

#include "decode/block_table.h"
#include "decode/recovery.h"

enum { FLOW_IPT_MARGIN = RECOVERY_MAX_PSB_SIZE };

/* `packets` begins with a PSB and gets overwritten. It needs a margin on either side: before, for
 * recovery, and after, because libipt 2.0.5 reads a little past the end. */
void flow_ipt_decode(struct flow_log *log, struct block_table *blocks, uint8_t *packets,
		     size_t size);

#endif
