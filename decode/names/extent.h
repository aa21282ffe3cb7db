/* decode/names/extent.h: a range of offsets or addresses in an image. */
#ifndef DECODE_NAMES_EXTENT_H
#define DECODE_NAMES_EXTENT_H

#include <stdbool.h>
#include <stdint.h>

#include "base/macros.h"

/* `end` is excluded. */
struct extent {
	uint64_t start, end;
};

#define EXTENT_ALL ((struct extent){ 0, UINT64_MAX })

/* Sizes come from files, so this saturates. */
static inline struct extent extent_sized(uint64_t start, uint64_t size)
{
	return (struct extent){ start, start + MIN(size, UINT64_MAX - start) };
}

static inline bool extent_has(struct extent extent, uint64_t at)
{
	return extent.start <= at && at < extent.end;
}

/* Shrink `window`, which holds `at`, until it lies wholly inside or wholly outside `other`.
 * Returns true for inside. */
static inline bool extent_narrow(struct extent *window, uint64_t at, struct extent other)
{
	uint64_t edges[] = { other.start, other.end };
	for (unsigned i = 0; i < ARRAY_LEN(edges); i++)
		if (edges[i] <= at)
			window->start = MAX(window->start, edges[i]);
		else
			window->end = MIN(window->end, edges[i]);
	return extent_has(other, at);
}

#endif
