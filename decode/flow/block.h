/* decode/flow/block.h: straight code, from where flow enters it to the first branch. */
#ifndef DECODE_FLOW_BLOCK_H
#define DECODE_FLOW_BLOCK_H

#include "decode/code/instruction.h"
#include "decode/flow/transfer.h"

enum { MAX_BLOCK_INSNS = 255 };

/* A block can also end without a branch: at MAX_BLOCK_INSNS, or where its function or mapping does.
 */
struct block {
	uint64_t id; /* not 0, and never reused by its table, so it can key a cache */
	uint64_t ip;
	uint64_t target; /* of a direct branch */
	struct image *image;
	uint64_t offset;
	struct block *other_version; /* the table's chain of blocks at this address */
	const uint8_t *bytes;	     /* with MAX_INSN_SIZE zeros after them */
	enum insn_class class;	     /* of the last instruction */
	struct site site;
	enum transfer_kind exit;
	bool is_direct;
	uint8_t bits;
	uint8_t count;
	uint16_t starts[]; /* count + 1 offsets from `ip`; the last is the block's size */
};

static inline uint64_t block_end(const struct block *block)
{
	return block->ip + block->starts[block->count];
}

struct instruction block_instruction(const struct block *block, unsigned i);

#endif
