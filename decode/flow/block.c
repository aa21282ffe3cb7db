#include "decode/flow/block.h"

#include <string.h>

struct instruction block_instruction(const struct block *block, unsigned i)
{
	unsigned start = block->starts[i];
	struct instruction insn = {
		.ip = block->ip + start,
		.image = block->image,
		.offset = block->offset + start,
		.bits = block->bits,
		.size = block->starts[i + 1] - start,
	};
	memcpy(insn.bytes, block->bytes + start, MAX_INSN_SIZE);
	if (i + 1 == block->count) {
		insn.class = block->class;
		insn.is_direct = block->is_direct;
		insn.target = block->target;
	}
	return insn;
}
