/* decode/calls/stack_paths.h: stacks that are put aside, sharing their older frames. */
#ifndef DECODE_CALLS_STACK_PATHS_H
#define DECODE_CALLS_STACK_PATHS_H

#include "base/array.h"
#include "base/map.h"
#include "decode/calls/stack_plan.h"

/* A search that may find nothing stops here, so that it cannot make deep recursion quadratic. */
enum { MOST_SEARCHED = 4096 };

/* A stack, as its newest frame and the path below that. Equal stacks are one path. */
struct path {
	uint64_t parent; /* 0 for none; paths are numbered from 1 */
	const struct function *function;
	uint64_t return_ip;
	enum frame_role role;
};

/* A zeroed one is empty. All threads share it. */
struct paths {
	ARRAY(struct path) all;
	struct map by_content;
};

void paths_deinit(struct paths *paths);

static inline const struct path *path_at(const struct paths *paths, uint64_t number)
{
	return &paths->all.at[number - 1];
}

/* The oldest frame is first, and becomes a bottom. */
uint64_t path_of(struct paths *paths, const struct frame *frames, size_t count);

#endif
