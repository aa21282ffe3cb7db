#include "decode/calls/stack_fibers.h"

void fibers_deinit(struct fibers *fibers)
{
	array_each(queue, &fibers->queues)
		array_deinit(&queue->paths);
	array_deinit(&fibers->queues);
	map_deinit(&fibers->queue_by_ip);
}

static struct fiber_queue *queue_at(const struct fibers *fibers, uint64_t ip)
{
	size_t number = map_get(&fibers->queue_by_ip, ip);
	return number ? &fibers->queues.at[number - 1] : NULL;
}

/* With how many of its waiting neighbours the stack at `i` differs. */
static size_t changes_around(const struct fiber_queue *queue, size_t i)
{
	const uint64_t *paths = queue->paths.at;
	return (i > queue->taken && paths[i - 1] != paths[i]) +
	       (i + 1 < queue->paths.count && paths[i + 1] != paths[i]);
}

void fibers_suspend(struct fibers *fibers, uint64_t ip, uint64_t path)
{
	struct fiber_queue *queue = queue_at(fibers, ip);
	if (!queue) {
		queue = array_add(&fibers->queues, { 0 });
		map_put(&fibers->queue_by_ip, ip, fibers->queues.count);
	}
	array_add(&queue->paths, path);
	queue->changes += changes_around(queue, queue->paths.count - 1);
}

/* Of stacks that wait at one address, schedulers mostly take the one that has waited longest. */
bool fibers_resume(struct fibers *fibers, uint64_t ip, struct fiber_choice *out)
{
	struct fiber_queue *queue = queue_at(fibers, ip);
	if (!queue || queue->taken == queue->paths.count)
		return false;
	*out = (struct fiber_choice){ ip, queue->paths.at[queue->taken], queue->changes };
	queue->changes -= changes_around(queue, queue->taken);

	size_t left = queue->paths.count - ++queue->taken;
	if (left <= queue->taken) {
		memmove(queue->paths.at, queue->paths.at + queue->taken, left * sizeof(uint64_t));
		queue->paths.count = left;
		queue->taken = 0;
	}
	return true;
}

/* The frame that a path's next return ends, or NULL if none expects one. */
static const struct path *next_to_return(const struct paths *paths, uint64_t number)
{
	while (number && path_at(paths, number)->role != FRAME_CALLED)
		number = path_at(paths, number)->parent;
	return number ? path_at(paths, number) : NULL;
}

/* How many returns leave only the path's oldest `count` frames. */
static size_t returns_down_to(const struct paths *paths, uint64_t path, size_t count)
{
	size_t length = 0, returns = 0;
	for (uint64_t number = path; number; number = path_at(paths, number)->parent)
		length++;
	for (; length > count; length--, path = path_at(paths, path)->parent)
		returns += path_at(paths, path)->role == FRAME_CALLED;
	return returns;
}

/* What is left of `path` after so many returns like those of `model` and one to `ip`, or 0. */
static uint64_t rest_after(const struct paths *paths, uint64_t path, uint64_t model, size_t returns,
			   uint64_t ip)
{
	const struct path *frame = next_to_return(paths, path);
	for (; frame && returns; returns--) {
		const struct path *seen = next_to_return(paths, model);
		if (frame->return_ip != seen->return_ip)
			return 0;
		model = seen->parent;
		frame = next_to_return(paths, frame->parent);
	}
	return frame && frame->return_ip == ip ? frame->parent : 0;
}

uint64_t fibers_choose_again(struct fibers *fibers, const struct paths *paths,
			     struct fiber_choice *choice, size_t count, uint64_t return_ip)
{
	struct fiber_queue *queue = queue_at(fibers, choice->ip);
	size_t returns = returns_down_to(paths, choice->path, count), found = 0;
	size_t end = MIN(queue->paths.count, queue->taken + MOST_SEARCHED);
	uint64_t rest = 0;
	choice->is_tie = false;
	for (size_t i = queue->taken; i < end && !choice->is_tie; i++) {
		uint64_t left =
			rest_after(paths, queue->paths.at[i], choice->path, returns, return_ip);
		choice->is_tie = rest && left && left != rest;
		if (left && !rest) {
			rest = left;
			found = i;
		}
	}
	if (!rest)
		return 0;

	uint64_t wrong = choice->path;
	choice->path = queue->paths.at[found];
	queue->changes -= changes_around(queue, found);
	queue->paths.at[found] = wrong;
	queue->changes += changes_around(queue, found);
	return rest;
}
