/* decode/flow/block_table.h: the blocks that one decoder has met, each read once.
 *
 * Lengths and classes come from libipt, so they agree with its flow by construction.
 */
#ifndef DECODE_FLOW_BLOCK_TABLE_H
#define DECODE_FLOW_BLOCK_TABLE_H

#include "decode/code/code.h"
#include "decode/flow/block.h"

/* Use one from one thread at a time. */
struct block_table;

struct block_table *block_table_create(void);
void block_table_destroy(struct block_table *table);

/* The block at `ip` as `code` sees it, or NULL if no instruction can be read there. */
const struct block *block_table_get(struct block_table *table, struct code_view *code, uint64_t ip,
				    enum pt_exec_mode mode);

/* About how much memory the blocks take. */
size_t block_table_bytes(const struct block_table *table);

/* Forget every block. */
void block_table_clear(struct block_table *table);

#endif
