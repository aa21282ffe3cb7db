/* decode/code/space.h: what code an address space held, and when. */
#ifndef DECODE_CODE_SPACE_H
#define DECODE_CODE_SPACE_H

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"

/* It holds from `tsc` until a later one covers it. */
struct mapping {
	uint64_t start, end;
	uint64_t tsc;
	struct image *image;
	uint64_t offset; /* of `start` in the image */

	/* Generated or rewritten code: these bytes stand in for the image's, and the image only
	 * gives names. With `keeps_names`, it is the image that was there before, if any was. */
	const uint8_t *patch;
	bool keeps_names;
	bool is_anonymous; /* no file is behind it */
};

/* Add the mappings, in any order, and freeze it; any thread may then read it. */
struct space {
	const struct space *parent; /* whose mappings it had at `fork_tsc`; frozen first */
	uint64_t fork_tsc;
	const struct space *earlier; /* what its process had until an exec at `exec_tsc` */
	uint64_t exec_tsc;

	ARRAY(struct mapping) mappings;

	/* A segment tree over the stretches between bounds. Each node lists, in order of time, the
	 * mappings that cover all of it, so that a search costs the same after any history. */
	ARRAY(uint64_t) bounds;
	uint32_t *node_starts, *listed;
};

void space_add(struct space *space, const struct mapping *mapping);
void space_freeze(struct space *space);
void space_deinit(struct space *space);

/* The addresses and times, around those asked for, over which the answer is the same. */
struct region {
	uint64_t start, end;
	uint64_t from_tsc, until_tsc;
	const struct mapping *mapping; /* NULL if nothing was there */
	bool is_ambiguous;	       /* no mapping is given, because it could be one of several */
};

/* A trace's times are lower bounds, so where nothing is mapped yet this gives what comes next. */
struct region space_find(const struct space *space, uint64_t address, uint64_t tsc);

/* All that is known of a time. A window from 0 also takes in what has no time. */
struct window {
	uint64_t from_tsc, until_tsc;
};

static inline bool window_equals(struct window a, struct window b)
{
	return a.from_tsc == b.from_tsc && a.until_tsc == b.until_tsc;
}

bool space_changes_within(const struct space *space, struct window window);

/* The one thing that the address held at any time in the window, here or before an exec. */
struct region space_find_within(const struct space *space, uint64_t address, struct window window);

#endif
