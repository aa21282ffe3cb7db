/* decode/stack_judge.h: explain a transfer that no call or return accounts for.
 *
 * Branches do not show the stack pointer, so a longjmp, an exception and a switch of fibers are
 * told apart by where they land, among the live frames and the stacks that the thread has put
 * aside.
 */
#ifndef DECODE_STACK_JUDGE_H
#define DECODE_STACK_JUDGE_H

#include "base/map.h"
#include "decode/call_stack.h"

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

/* Suspended stacks that wait at one address, in the order in which they came. */
struct fiber_queue {
	ARRAY(uint64_t) paths;
	size_t taken;
	size_t changes; /* how many of those that wait differ from the one before */
};

struct cut_stack {
	uint64_t path;
	const struct function *bottom;
};

/* For one thread. Zero it and set `paths`. */
struct stack_judge {
	struct paths *paths;
	ARRAY(struct fiber_queue) queues;
	struct map queue_by_ip;
	struct cut_stack before_gaps[4]; /* the latest first */
	bool is_rooted; /* the lineage began at a function's entry, so it hides no callers */
};

void stack_judge_deinit(struct stack_judge *judge);

/* `stack` is whole, and `open_calls` of its frames are in the function that flow has reached. */
struct verdict stack_judge(struct stack_judge *judge, const struct call_stack *stack,
			   const struct transfer *transfer, size_t open_calls);

/* Call before a gap or a loss closes the stack. */
void stack_judge_gap(struct stack_judge *judge, const struct call_stack *stack,
		     enum transfer_kind kind);

#endif
