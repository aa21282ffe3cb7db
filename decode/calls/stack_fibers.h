/* decode/calls/stack_fibers.h: a thread's stacks that are switched out, by where they go on. */
#ifndef DECODE_CALLS_STACK_FIBERS_H
#define DECODE_CALLS_STACK_FIBERS_H

#include "decode/calls/stack_paths.h"

/* Suspended stacks that wait at one address, in the order in which they came. */
struct fiber_queue {
	ARRAY(uint64_t) paths;
	size_t taken;
	size_t changes; /* how many of those that wait differ from the one before */
};

/* A zeroed one is empty. */
struct fibers {
	ARRAY(struct fiber_queue) queues;
	struct map queue_by_ip;
};

/* A stack that was taken from those that waited at `ip`. */
struct fiber_choice {
	uint64_t ip, path;
	bool is_tie; /* a different one would have fitted too */
};

void fibers_deinit(struct fibers *fibers);
void fibers_suspend(struct fibers *fibers, uint64_t ip, uint64_t path);

/* False if none waits there. */
bool fibers_resume(struct fibers *fibers, uint64_t ip, struct fiber_choice *out);

/* The chosen stack has returned down to its oldest `count` frames, and then to `return_ip`, which
 * they do not expect. Exchange it for a waiting one that does, and give what is left of that; or 0.
 */
uint64_t fibers_choose_again(struct fibers *fibers, const struct paths *paths,
			     struct fiber_choice *choice, size_t count, uint64_t return_ip);

#endif
