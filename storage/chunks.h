/* storage/chunks.h: find a thread's checkpoints, and decode from them. */
#ifndef STORAGE_CHUNKS_H
#define STORAGE_CHUNKS_H

#include "decode/flow/flow.h"
#include "storage/index.h"

/* A row of `chunks`. */
struct chunk {
	uint32_t thread;
	int32_t cpu;
	uint64_t first_idx, count;
	uint64_t first_tsc, last_tsc;
	struct segment segment;
	uint64_t skip;
	uint64_t short_calls;
	uint32_t most_depth;
};

static inline bool chunk_holds(const struct chunk *chunk, uint32_t thread, uint64_t idx)
{
	return chunk->thread == thread && idx - chunk->first_idx < chunk->count;
}

/* A chunk with the flow of its segment, and where in that the latest instruction was found. */
struct open_chunk {
	struct chunk row;
	const struct flow *flow;
	size_t run, ticks_before;
};

struct chunk_cache;

struct chunk_cache *chunk_cache_create(struct index *index);
void chunk_cache_destroy(struct chunk_cache *cache);

/* The thread's last chunk that begins at or before `tsc`; its count is 0 if there is none. */
MUST_CHECK struct error *chunk_at_tsc(struct chunk_cache *cache, uint32_t thread, uint64_t tsc,
				      struct chunk *out);

/* The chunk that holds an instruction. */
MUST_CHECK struct error *chunk_at(struct chunk_cache *cache, uint32_t thread, uint64_t idx,
				  struct chunk *out);

/* The transfers of its whole segment. They last until the next call. */
MUST_CHECK struct error *chunk_transfers(struct chunk_cache *cache, const struct chunk *chunk,
					 const struct flow **out);

/* The segment's address with this number, from 0. */
MUST_CHECK struct error *segment_address(struct chunk_cache *cache, struct segment segment,
					 uint64_t number, struct flow_address *out);

/* The chunk that holds an instruction, decoded. It lasts until the next call. */
MUST_CHECK struct error *chunk_open(struct chunk_cache *cache, uint32_t thread, uint64_t idx,
				    struct open_chunk **out);

/* The same, but only the flow's ticks are sure to be there. That is quicker, and hundreds of them
 * are kept. */
MUST_CHECK struct error *chunk_open_ticks(struct chunk_cache *cache, uint32_t thread, uint64_t idx,
					  struct open_chunk **out);

#endif
