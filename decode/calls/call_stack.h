/* decode/calls/call_stack.h: one thread's stack, moved by its transfers.
 *
 * The indexer keeps a whole one and searches it for verdicts, which it writes down. A reader starts
 * one at a checkpoint, and reads the verdicts back. Both see the same calls.
 *
 * A lineage is the time for which one bottom frame, and the callers later found for it, last.
 */
#ifndef DECODE_CALLS_CALL_STACK_H
#define DECODE_CALLS_CALL_STACK_H

#include "base/array.h"
#include "decode/calls/stack_plan.h"

enum verdict_kind {
	VERDICT_UNWIND, /* close `number` frames, which may be none */
	VERDICT_TAIL_CALL,
	VERDICT_CALLER,	   /* flow is in the function that called the bottom frame */
	VERDICT_NEW_STACK, /* begin a lineage where flow is */
	VERDICT_OLD_STACK, /* begin a lineage with the frames of path `number` */
};

struct verdict {
	enum verdict_kind kind;
	/* For the frames that it closes. CALL_AMBIGUOUS also marks where it leads, and
	 * CALL_CUT_START says that the newest frame of a lineage was called in a gap. */
	unsigned flags;
	uint64_t number;
};

struct call_stack;

struct stack_keeper {
	/* Put older frames before those that are there; false if there are none. May be NULL. */
	bool (*load_older)(struct call_stack *stack);
	struct verdict (*judge)(struct call_stack *stack, const struct transfer *transfer);
	/* Newest first. They last until the next call. */
	const struct frame *(*path_frames)(struct call_stack *stack, uint64_t path, size_t *count);

	/* The frame is the newest. It `precedes` if it is the caller of a bottom that just closed.
	 */
	void (*opened)(struct call_stack *stack, struct frame *frame, bool precedes);
	void (*closing)(struct call_stack *stack, const struct frame *frame,
			const struct transfer *transfer);
};

/* A keeper has one as its first member. Zero it and set `keeper`. */
struct call_stack {
	const struct stack_keeper *keeper;
	ARRAY(struct frame) frames;
	size_t long_count; /* the oldest this many are long calls */
};

void call_stack_deinit(struct call_stack *stack);
void call_stack_apply(struct call_stack *stack, const struct transfer *transfer);

/* Open a frame above the newest. */
void call_stack_push(struct call_stack *stack, struct frame frame);

/* Whether the newest frame is a long call. */
static inline bool call_stack_top_is_long(const struct call_stack *stack)
{
	return stack->frames.count <= stack->long_count;
}

#endif
