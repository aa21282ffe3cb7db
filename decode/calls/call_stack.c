#include "decode/calls/call_stack.h"

void call_stack_deinit(struct call_stack *stack)
{
	array_deinit(&stack->frames);
	stack->long_count = 0;
}

static bool load_older(struct call_stack *stack)
{
	return stack->frames.count && stack->frames.at[0].role != FRAME_BOTTOM &&
	       stack->keeper->load_older && stack->keeper->load_older(stack);
}

void call_stack_push(struct call_stack *stack, struct frame frame)
{
	const struct frame *top = stack->frames.count ? array_last(&stack->frames) : NULL;
	frame.caller = top ? top->function ?: top->caller : NULL;
	frame.depth = top ? top->depth + (frame.function != NULL) : 0;
	stack->keeper->opened(stack, array_add(&stack->frames, frame), false);
}

/* Stops early only at the bottom. Unless that has closed too, a frame is left at hand. */
static void close_frames(struct call_stack *stack, size_t count, unsigned flags,
			 const struct transfer *transfer)
{
	for (; count && stack->frames.count; count--) {
		if (stack->frames.count == 1)
			load_older(stack);
		array_last(&stack->frames)->flags |= flags;
		stack->keeper->closing(stack, array_last(&stack->frames), transfer);
		stack->frames.count--;
		stack->long_count = MIN(stack->long_count, stack->frames.count);
	}
}

typedef enum plan (*planner)(const struct frame *frames, size_t count,
			     const struct transfer *transfer, struct move *move);

static enum plan make_move(struct call_stack *stack, planner plan_move,
			   const struct transfer *transfer)
{
	struct move move;
	enum plan plan;
	while ((plan = plan_move(stack->frames.at, stack->frames.count, transfer, &move)) ==
	       PLAN_NEEDS_OLDER)
		if (!load_older(stack))
			return plan;
	close_frames(stack, move.closes, 0, transfer);
	for (unsigned i = 0; i < move.open_count; i++)
		call_stack_push(stack, move.opens[i]);
	return plan;
}

static void add_caller(struct call_stack *stack, unsigned flags, const struct transfer *transfer)
{
	while (load_older(stack))
		continue;
	struct frame bottom = stack->frames.at[0];
	bool is_long = stack->long_count;
	stack->frames.at[0].caller = transfer->to.function;
	close_frames(stack, SIZE_MAX, flags, transfer);

	struct frame *caller = array_add(&stack->frames, {
								 transfer->to.function,
								 0,
								 bottom.first_idx,
								 bottom.first_tsc,
								 .flags = CALL_CUT_START,
								 .role = FRAME_BOTTOM,
								 .depth = bottom.depth - 1,
							 });
	stack->long_count = is_long;
	stack->keeper->opened(stack, caller, true);
}

static void begin_lineage(struct call_stack *stack, struct verdict verdict,
			  const struct transfer *transfer)
{
	unsigned flags = stack->frames.count ? CALL_RESUMED : CALL_GUESSED;
	close_frames(stack, SIZE_MAX, verdict.flags & ~CALL_AMBIGUOUS, transfer);

	size_t count = 0;
	const struct frame *path =
		verdict.kind == VERDICT_OLD_STACK
			? stack->keeper->path_frames(stack, verdict.number, &count)
			: NULL;
	for (size_t i = count; i--;) {
		struct frame frame =
			frame_at(transfer, path[i].function, path[i].role, path[i].return_ip);
		bool is_new_call = !i && (verdict.flags & CALL_CUT_START);
		frame.flags |=
			(is_new_call ? CALL_CUT_START : flags) | (verdict.flags & CALL_AMBIGUOUS);
		call_stack_push(stack, frame);
	}
	if (!count) {
		struct frame frame = frame_at(transfer, transfer->to.function, FRAME_BOTTOM, 0);
		frame.flags = transfer->to.flags & SITE_ENTRY ? verdict.flags & CALL_CUT_START
							      : CALL_CUT_START;
		call_stack_push(stack, frame);
	}
}

static void follow_verdict(struct call_stack *stack, const struct transfer *transfer)
{
	struct verdict verdict = stack->keeper->judge(stack, transfer);
	if (verdict.kind == VERDICT_UNWIND)
		close_frames(stack, verdict.number, verdict.flags, transfer);
	else if (verdict.kind == VERDICT_TAIL_CALL)
		make_move(stack, stack_plan_tail_call, transfer);
	else if (verdict.kind == VERDICT_CALLER && stack->frames.count)
		add_caller(stack, verdict.flags, transfer);
	else
		begin_lineage(stack, verdict, transfer);
	if (stack->frames.count)
		array_last(&stack->frames)->flags |= verdict.flags & CALL_AMBIGUOUS;
}

void call_stack_apply(struct call_stack *stack, const struct transfer *transfer)
{
	if (transfer->kind == TRANSFER_GAP || transfer->kind == TRANSFER_LOSS) {
		close_frames(stack, SIZE_MAX, CALL_CUT_END, transfer);
		return;
	}
	bool needs_verdict = stack->frames.count
				     ? make_move(stack, stack_plan, transfer) == PLAN_NEEDS_VERDICT
				     : transfer->kind == TRANSFER_RESUME;
	/* Where there is no code, a gap or the thread's death comes next. */
	if (needs_verdict && transfer->to.function)
		follow_verdict(stack, transfer);
}
