/* decode/calls/stack_plan.h: the rules for what a transfer does to the top of a stack. */
#ifndef DECODE_CALLS_STACK_PLAN_H
#define DECODE_CALLS_STACK_PLAN_H

#include "decode/calls/call_flags.h"
#include "decode/flow/transfer.h"

enum frame_role {
	FRAME_CALLED,
	FRAME_TAIL,	   /* it ends with the frame below: together they are a chain */
	FRAME_HANDLER,	   /* it ends at any return */
	FRAME_BOTTOM,	   /* nothing is known of what called it */
	FRAME_PAUSED,	   /* tracing is off */
	FRAME_INTERRUPTED, /* it lies below a handler, and lasts until the thread is back */
};

/* One without a function is no call: it is a pause, an interruption or a stub. */
struct frame {
	const struct function *function;
	uint64_t return_ip;
	uint64_t first_idx, first_tsc;
	uint16_t flags;
	uint8_t role;
	bool is_resolver; /* the function that it jumps to takes its place */

	/* For whoever keeps the stack. */
	int32_t depth;
	const struct function *caller;
	uint64_t id;
	uint32_t node;
};

/* Close some frames, and then open others. */
struct move {
	size_t closes;
	unsigned open_count;
	struct frame opens[2];
};

enum plan {
	PLAN_MADE,
	PLAN_NEEDS_OLDER,   /* the frames that were given are too few to tell */
	PLAN_NEEDS_VERDICT, /* after the move, flow is somewhere that only a search can explain */
};

/* `frames` are the newest `count` of the stack, and the newest is last. The transfer is no gap. */
enum plan stack_plan(const struct frame *frames, size_t count, const struct transfer *transfer,
		     struct move *move);

/* The same, for a transfer that is to count as a tail call. */
enum plan stack_plan_tail_call(const struct frame *frames, size_t count,
			       const struct transfer *transfer, struct move *move);

/* How many frames the newest chain of tail calls has; 0 if it goes beyond those given. */
size_t stack_chain_length(const struct frame *frames, size_t count);

/* A frame that begins at the transfer. */
static inline struct frame frame_at(const struct transfer *transfer,
				    const struct function *function, enum frame_role role,
				    uint64_t return_ip)
{
	return (struct frame){
		function,
		return_ip,
		transfer->first,
		transfer->tsc,
		.flags = role == FRAME_TAIL	 ? CALL_TAIL
			 : role == FRAME_HANDLER ? CALL_HANDLER
						 : 0,
		.role = role,
	};
}

/* NULL for a stub. */
static inline const struct function *callee_at(const struct site *site)
{
	return site->flags & SITE_STUB ? NULL : site->function;
}

#endif
