/* decode/calls/stack_judge.h: explain a transfer that no call or return accounts for.
 *
 * Branches do not show the stack pointer, so a longjmp, an exception and a switch of fibers are
 * told apart by where they land, among the live frames and the stacks that the thread has put
 * aside.
 */
#ifndef DECODE_CALLS_STACK_JUDGE_H
#define DECODE_CALLS_STACK_JUDGE_H

#include "decode/calls/call_stack.h"
#include "decode/calls/stack_fibers.h"

/* The frame at this place in the stack called setjmp, which returned to `ip`. */
struct jump_target {
	size_t at;
	uint64_t id, ip;
	bool is_guess; /* no setjmp was seen: a jump to `ip` was only taken to land in it */
};

struct cut_stack {
	uint64_t path;
	const struct function *bottom;
};

/* For one thread. Zero it and set `paths`. */
struct stack_judge {
	struct paths *paths;
	struct fibers fibers;
	struct fiber_choice choice;	   /* with which the lineage began */
	ARRAY(struct jump_target) targets; /* the oldest frames' first */
	struct map landings; /* addresses that were taken to be in a caller from before the trace */
	struct cut_stack before_gaps[4]; /* the latest first */
	bool is_after_gap;		 /* and not at the start of a thread or a program */
	bool is_rooted; /* the lineage began at a function's entry, so it hides no callers */
};

void stack_judge_deinit(struct stack_judge *judge);

/* `stack` is whole, no two of its frames ever share an id, and `open_calls` of them are in the
 * function that flow has reached. */
struct verdict stack_judge(struct stack_judge *judge, const struct call_stack *stack,
			   const struct transfer *transfer, size_t open_calls);

/* Call before a gap or a loss closes the stack. */
void stack_judge_gap(struct stack_judge *judge, const struct call_stack *stack,
		     enum transfer_kind kind);

#endif
