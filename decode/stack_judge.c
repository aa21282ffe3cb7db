#include "decode/stack_judge.h"

#include <xxhash.h>

/* A search that may find nothing stops here, so that it cannot make deep recursion quadratic. */
enum { MOST_SEARCHED = 4096 };

void paths_deinit(struct paths *paths)
{
	array_deinit(&paths->all);
	map_deinit(&paths->by_content);
}

void stack_judge_deinit(struct stack_judge *judge)
{
	array_each(queue, &judge->queues)
		array_deinit(&queue->paths);
	array_deinit(&judge->queues);
	map_deinit(&judge->queue_by_ip);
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

static uint64_t path_of(struct paths *paths, const struct frame *frames, size_t count)
{
	uint64_t path = 0;
	for (size_t i = 0; i < count; i++)
		path = extend_path(paths, path, &frames[i]);
	return path;
}

/* The frame that the newest chain of tail calls began with. */
static const struct frame *chain_base(const struct call_stack *stack)
{
	return array_last(&stack->frames) + 1 -
	       stack_chain_length(stack->frames.at, stack->frames.count);
}

/* The stack will go on as if its newest chain, the code that switches, had returned. */
static void suspend(struct stack_judge *judge, const struct call_stack *stack)
{
	const struct frame *base = chain_base(stack);
	if (base->role != FRAME_CALLED)
		return;
	size_t number = map_get(&judge->queue_by_ip, base->return_ip);
	if (!number) {
		array_add(&judge->queues, { 0 });
		map_put(&judge->queue_by_ip, base->return_ip, number = judge->queues.count);
	}
	struct fiber_queue *queue = &judge->queues.at[number - 1];
	uint64_t path = path_of(judge->paths, stack->frames.at, base - stack->frames.at);
	queue->changes += queue->paths.count > queue->taken && *array_last(&queue->paths) != path;
	array_add(&queue->paths, path);
}

/* Of stacks that wait at one address, schedulers mostly take the one that has waited longest. */
static bool find_suspended(struct stack_judge *judge, uint64_t ip, struct verdict *verdict)
{
	size_t number = map_get(&judge->queue_by_ip, ip);
	struct fiber_queue *queue = number ? &judge->queues.at[number - 1] : NULL;
	if (!queue || queue->taken == queue->paths.count)
		return false;
	uint64_t path = queue->paths.at[queue->taken++];
	*verdict = (struct verdict){ VERDICT_OLD_STACK, queue->changes ? CALL_AMBIGUOUS : 0, path };

	size_t left = queue->paths.count - queue->taken;
	queue->changes -= left && queue->paths.at[queue->taken] != path;
	if (left <= queue->taken) {
		memmove(queue->paths.at, queue->paths.at + queue->taken, left * sizeof(path));
		queue->paths.count = left;
		queue->taken = 0;
	}
	return true;
}

static struct verdict unwind(const struct call_stack *stack, const struct frame *oldest_closed,
			     unsigned flags)
{
	return (struct verdict){ VERDICT_UNWIND, flags,
				 array_last(&stack->frames) + 1 - oldest_closed };
}

/* Whether an exception that is thrown through this call lands at `to`. */
static bool lands_at(const struct frame *frame, const struct site *to)
{
	/* A cold part of a stripped function does not say whose it is. */
	bool is_unowned = to->function->kind == FUNCTION_PART;
	if (!frame->caller || (is_unowned ? frame->caller->image != to->function->image
					  : frame->caller != to->function))
		return false;
	uint64_t offset = to->function->offset + to->past_start, pad;
	/* The unwinder takes an interrupted instruction as if it were a call that had been made. */
	uint64_t return_ip = frame->return_ip + (frame->role == FRAME_INTERRUPTED);
	return function_landing_pad(to->function->image, offset + (return_ip - to->ip), &pad) &&
	       pad == offset;
}

static bool returns_to(const struct frame *frame, const struct site *to)
{
	return frame->role == FRAME_CALLED && frame->return_ip == to->ip;
}

static const struct frame *find_frame(const struct call_stack *stack, const struct site *to,
				      bool (*matches)(const struct frame *frame,
						      const struct site *to))
{
	for (size_t above = 0; above < MIN(stack->frames.count, MOST_SEARCHED); above++) {
		const struct frame *frame = array_last(&stack->frames) - above;
		if (frame->return_ip && matches(frame, to))
			return frame;
	}
	return NULL;
}

static bool find_live(const struct call_stack *stack, const struct site *to,
		      struct verdict *verdict)
{
	const struct frame *frame =
		find_frame(stack, to, lands_at) ?: find_frame(stack, to, returns_to);
	if (frame)
		*verdict = unwind(
			stack, frame,
			frame == chain_base(stack) && returns_to(frame, to) ? 0 : CALL_UNWOUND);
	return frame;
}

/* As after a longjmp. In recursion, the branches do not say which call it was: take the newest. */
static struct verdict unwind_to_function(const struct call_stack *stack,
					 const struct function *function, size_t open_calls)
{
	const struct frame *frame = array_last(&stack->frames);
	while (frame->function != function)
		frame--;
	bool is_in_doubt = open_calls > 1 && frame != array_last(&stack->frames);
	return unwind(stack, frame + 1, CALL_UNWOUND | (is_in_doubt ? CALL_AMBIGUOUS : 0));
}

static bool is_jump(enum transfer_kind kind)
{
	return kind != TRANSFER_RETURN && kind != TRANSFER_LEAVE && kind != TRANSFER_SWAP_CONTEXT &&
	       kind != TRANSFER_SET_CONTEXT;
}

/* Flow is in the middle of a function that is on no stack that we know. */
static struct verdict judge_stranger(const struct stack_judge *judge,
				     const struct transfer *transfer)
{
	unsigned flags = transfer->to.flags;
	if (is_jump(transfer->kind) && (flags & (SITE_PART | SITE_STUB)))
		return (struct verdict){ VERDICT_UNWIND };
	if (is_jump(transfer->kind) || (flags & SITE_ENTRY))
		return (struct verdict){ VERDICT_TAIL_CALL,
					 flags & (SITE_ENTRY | SITE_UNKNOWN) ? 0 : CALL_AMBIGUOUS };
	if (judge->is_rooted || transfer->kind == TRANSFER_SWAP_CONTEXT)
		return (struct verdict){ VERDICT_NEW_STACK };
	return (struct verdict){ VERDICT_CALLER, CALL_UNWOUND | CALL_AMBIGUOUS };
}

static struct verdict judge_landing(struct stack_judge *judge, const struct call_stack *stack,
				    const struct transfer *transfer, size_t open_calls)
{
	const struct site *to = &transfer->to;
	bool is_switch =
		transfer->kind == TRANSFER_SWAP_CONTEXT || transfer->kind == TRANSFER_SET_CONTEXT;
	struct verdict verdict;
	if (is_switch && find_suspended(judge, to->ip, &verdict))
		return verdict;
	if (is_switch && (to->flags & SITE_ENTRY))
		return (struct verdict){ VERDICT_NEW_STACK };
	if (find_live(stack, to, &verdict) || find_suspended(judge, to->ip, &verdict))
		return verdict;

	if (!is_jump(transfer->kind) && !is_switch && chain_base(stack)->role == FRAME_BOTTOM)
		return (struct verdict){ VERDICT_CALLER };
	if (open_calls && !(to->flags & SITE_ENTRY))
		return unwind_to_function(stack, to->function, open_calls);
	return judge_stranger(judge, transfer);
}

/* After a gap, guess that a function which was on the stack is still the same call. */
static struct verdict judge_beginning(const struct stack_judge *judge, const struct site *to)
{
	for (size_t i = 0; i < ARRAY_LEN(judge->before_gaps) && !(to->flags & SITE_ENTRY); i++)
		for (uint64_t path = judge->before_gaps[i].path; path;
		     path = path_at(judge->paths, path)->parent)
			if (path_at(judge->paths, path)->function == to->function)
				return (struct verdict){ VERDICT_OLD_STACK, 0, path };
	return (struct verdict){ VERDICT_NEW_STACK };
}

struct verdict stack_judge(struct stack_judge *judge, const struct call_stack *stack,
			   const struct transfer *transfer, size_t open_calls)
{
	bool is_live = stack->frames.count;
	struct verdict verdict = is_live ? judge_landing(judge, stack, transfer, open_calls)
					 : judge_beginning(judge, &transfer->to);
	if (verdict.kind == VERDICT_CALLER)
		judge->is_rooted = false;
	if (verdict.kind != VERDICT_NEW_STACK && verdict.kind != VERDICT_OLD_STACK)
		return verdict;

	judge->is_rooted = is_live || (transfer->to.flags & (SITE_ENTRY | SITE_UNKNOWN));
	if (is_live && transfer->kind != TRANSFER_SET_CONTEXT) {
		suspend(judge, stack);
		verdict.flags |= CALL_SUSPENDED;
	} else {
		verdict.flags |= CALL_UNWOUND;
	}
	return verdict;
}

void stack_judge_gap(struct stack_judge *judge, const struct call_stack *stack,
		     enum transfer_kind kind)
{
	struct cut_stack *kept = judge->before_gaps;
	if (kind == TRANSFER_LOSS || stack->frames.count > MOST_SEARCHED) {
		memset(kept, 0, sizeof(judge->before_gaps));
	} else if (stack->frames.count) {
		/* Missing code can call back, so a stack is kept until one with its bottom replaces
		 * it. */
		const struct function *bottom = stack->frames.at[0].function;
		size_t i = 0;
		while (i + 1 < ARRAY_LEN(judge->before_gaps) && kept[i].bottom != bottom)
			i++;
		memmove(kept + 1, kept, i * sizeof(*kept));
		kept[0] = (struct cut_stack){
			path_of(judge->paths, stack->frames.at, stack->frames.count), bottom
		};
	}
}
