/* base/heap.h: a queue that gives up its least item first. A zeroed one is empty. */
#ifndef BASE_HEAP_H
#define BASE_HEAP_H

#include <stdint.h>

#include "base/array.h"

/* Ordered by `key`, then by `tie`. */
struct heap_item {
	uint64_t key, tie;
	void *value;
};

struct heap {
	ARRAY(struct heap_item) items; /* the least is first */
};

void heap_push(struct heap *heap, struct heap_item item);

/* It must not be empty. */
struct heap_item heap_pop(struct heap *heap);

static inline uint64_t heap_least_key(const struct heap *heap)
{
	return heap->items.count ? heap->items.at[0].key : UINT64_MAX;
}

void heap_deinit(struct heap *heap);

#endif
