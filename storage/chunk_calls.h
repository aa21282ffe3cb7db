/* storage/chunk_calls.h: the calls that begin in one chunk, long and short, in order. */
#ifndef STORAGE_CHUNK_CALLS_H
#define STORAGE_CHUNK_CALLS_H

#include "base/array.h"
#include "storage/calls.h"
#include "storage/chunks.h"

struct call_list {
	struct chunk chunk;
	ARRAY(struct call) calls;
	size_t latest; /* the one that was last found, for its neighbours' sake */
	uint64_t used_at;
};

struct call_cache;

struct call_cache *call_cache_create(struct index *index);
void call_cache_destroy(struct call_cache *cache);

/* The list of the chunk that holds an instruction, if it is at hand. */
struct call_list *call_cache_peek(struct call_cache *cache, uint32_t thread, uint64_t idx);

/* The same, made if need be. It lasts until the next call. */
MUST_CHECK struct error *call_cache_get(struct call_cache *cache, uint32_t thread, uint64_t idx,
					struct call_list **out);

#endif
