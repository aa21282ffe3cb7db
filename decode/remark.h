/* decode/remark.h: the emulator's remarks (decode/own_format.h), as events. */
#ifndef DECODE_REMARK_H
#define DECODE_REMARK_H

#include "decode/flow_log.h"

/* `payload` is that of an MNT packet. */
void remark_log(struct flow_log *log, uint64_t payload);

/* Call at the next remark or TIP.PGE, which ends any translating. */
void remark_end(struct flow_log *log);

#endif
