#include "decode/calls/stack_paths.h"

#include <xxhash.h>

void paths_deinit(struct paths *paths)
{
	array_deinit(&paths->all);
	map_deinit(&paths->by_content);
}

static uint64_t extend_path(struct paths *paths, uint64_t parent, const struct frame *frame)
{
	uint64_t facts[] = { parent, (uintptr_t)frame->function, frame->return_ip, frame->role };
	uint64_t key = XXH3_64bits(facts, sizeof(facts));
	for (uint64_t number; (number = map_get(&paths->by_content, key)); key++) {
		const struct path *path = path_at(paths, number);
		if (path->parent == parent && path->function == frame->function &&
		    path->return_ip == frame->return_ip && path->role == frame->role)
			return number;
	}
	array_add(&paths->all, { parent, frame->function, frame->return_ip, frame->role });
	map_put(&paths->by_content, key, paths->all.count);
	return paths->all.count;
}

uint64_t path_of(struct paths *paths, const struct frame *frames, size_t count)
{
	if (!count)
		return 0;
	uint64_t path =
		extend_path(paths, 0, &(struct frame){ frames->function, .role = FRAME_BOTTOM });
	for (size_t i = 1; i < count; i++)
		path = extend_path(paths, path, &frames[i]);
	return path;
}
