/* decode/flow/remark.h: the emulator's remarks (decode/format/own_format.h), as events. */
#ifndef DECODE_FLOW_REMARK_H
#define DECODE_FLOW_REMARK_H

#include "decode/flow/flow_log.h"

/* `payload` is that of an MNT packet. */
void remark_log(struct flow_log *log, uint64_t payload);

/* Call at the next remark or TIP.PGE, which ends any translating. */
void remark_end(struct flow_log *log);

#endif
