/* decode/flow/site.h: what an address, and the end of a block, mean for the call stack. */
#ifndef DECODE_FLOW_SITE_H
#define DECODE_FLOW_SITE_H

#include "decode/code/code.h"
#include "decode/flow/block.h"

struct site site_at(struct code_view *code, uint64_t ip);

/* What leaving the block by its last instruction is. Everything else in it must be filled in. */
enum transfer_kind block_exit(const struct block *block, struct code_view *code);

#endif
