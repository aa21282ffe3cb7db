#include "decode/calls/stack_judge.h"

void stack_judge_deinit(struct stack_judge *judge)
{
	fibers_deinit(&judge->fibers);
	array_deinit(&judge->targets);
	map_deinit(&judge->landings);
}

/* The frame that the newest chain of tail calls began with. */
static const struct frame *chain_base(const struct call_stack *stack)
{
	return array_last(&stack->frames) + 1 -
	       stack_chain_length(stack->frames.at, stack->frames.count);
}

/* A switch with no known name enters a new fiber as if by a doubtful tail call. That it was a fiber
 * shows when the same code, now the newest frame, switches away. */
static bool begins_fiber(const struct call_stack *stack, const struct frame *frame)
{
	return frame->role == FRAME_TAIL && (frame->flags & CALL_AMBIGUOUS) &&
	       frame[-1].function == array_last(&stack->frames)->function;
}

/* These frames will go on as if their newest chain, the code that switches, had returned. */
static void suspend_frames(struct stack_judge *judge, const struct frame *frames, size_t count)
{
	size_t length = stack_chain_length(frames, count);
	if (length && length < count && frames[count - length].role == FRAME_CALLED)
		fibers_suspend(&judge->fibers, frames[count - length].return_ip,
			       path_of(judge->paths, frames, count - length));
}

/* Put aside each fiber that began above `oldest`. Returns where the frames beneath them end. */
static const struct frame *suspend_new_fibers(struct stack_judge *judge,
					      const struct call_stack *stack,
					      const struct frame *oldest)
{
	const struct frame *end = array_last(&stack->frames) + 1;
	for (const struct frame *frame = end - 1; frame > oldest; frame--) {
		if (begins_fiber(stack, frame)) {
			suspend_frames(judge, frame, end - frame);
			end = frame;
		}
	}
	return end;
}

static void suspend(struct stack_judge *judge, const struct call_stack *stack)
{
	const struct frame *frames = stack->frames.at;
	suspend_frames(judge, frames, suspend_new_fibers(judge, stack, frames) - frames);
}

/* Every lineage that a verdict begins is noted here. */
static struct verdict new_stack(struct stack_judge *judge, unsigned flags, bool is_rooted)
{
	judge->is_rooted = is_rooted;
	judge->choice.is_tie = false;
	return (struct verdict){ VERDICT_NEW_STACK, flags };
}

/* Put the stack aside, unless it is given up. Returns the flags of its frames. */
static unsigned switch_away(struct stack_judge *judge, const struct call_stack *stack,
			    const struct transfer *transfer)
{
	if (transfer->kind == TRANSFER_SET_CONTEXT)
		return CALL_UNWOUND;
	suspend(judge, stack);
	return CALL_SUSPENDED;
}

static struct verdict chosen_stack(const struct stack_judge *judge, unsigned flags, uint64_t path)
{
	return (struct verdict){ VERDICT_OLD_STACK,
				 flags | (judge->choice.is_tie ? CALL_AMBIGUOUS : 0), path };
}

static bool find_suspended(struct stack_judge *judge, const struct call_stack *stack,
			   const struct transfer *transfer, struct verdict *verdict)
{
	if (!fibers_resume(&judge->fibers, transfer->to.ip, &judge->choice))
		return false;
	judge->is_rooted = true;
	*verdict = chosen_stack(judge, switch_away(judge, stack, transfer), judge->choice.path);
	return true;
}

/* Fibers that yield in one place are a tie, until a return shows which of them is running. */
static bool settle_tie(struct stack_judge *judge, const struct call_stack *stack,
		       const struct site *to, struct verdict *verdict)
{
	const struct frame *base = chain_base(stack);
	if (!judge->choice.is_tie || !(base->flags & CALL_RESUMED))
		return false;
	uint64_t path = fibers_choose_again(&judge->fibers, judge->paths, &judge->choice,
					    base + 1 - stack->frames.at, to->ip);
	*verdict = chosen_stack(judge, CALL_SUSPENDED, path);
	return path;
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

static bool find_live(struct stack_judge *judge, const struct call_stack *stack,
		      const struct site *to, struct verdict *verdict)
{
	const struct frame *frame =
		find_frame(stack, to, lands_at) ?: find_frame(stack, to, returns_to);
	if (!frame)
		return false;
	unsigned flags = frame == chain_base(stack) && returns_to(frame, to) ? 0 : CALL_UNWOUND;
	if (flags && suspend_new_fibers(judge, stack, frame) <= array_last(&stack->frames))
		flags = CALL_SUSPENDED;
	*verdict = unwind(stack, frame, flags);
	return true;
}

static void forget_ended_targets(struct stack_judge *judge, const struct call_stack *stack)
{
	for (; judge->targets.count; judge->targets.count--) {
		const struct jump_target *target = array_last(&judge->targets);
		if (target->at < stack->frames.count &&
		    stack->frames.at[target->at].id == target->id)
			break;
	}
}

/* The newest frame, from place `least` up, that a longjmp to `ip` can go back to; or NULL. */
static const struct jump_target *
find_target(struct stack_judge *judge, const struct call_stack *stack, uint64_t ip, size_t least)
{
	forget_ended_targets(judge, stack);
	for (size_t above = 0; above < MIN(judge->targets.count, MOST_SEARCHED); above++) {
		const struct jump_target *target = array_last(&judge->targets) - above;
		if (target->at < least)
			break;
		if (target->ip == ip)
			return target;
	}
	return NULL;
}

/* setjmp returns, or jumps to the code that will. */
static struct verdict judge_setjmp(struct stack_judge *judge, const struct call_stack *stack,
				   const struct site *to)
{
	const struct frame *base = chain_base(stack);
	size_t at = base - stack->frames.at - 1;
	if (base->role == FRAME_CALLED && !find_target(judge, stack, base->return_ip, at))
		array_add(&judge->targets, { at, base[-1].id, base->return_ip });
	if (returns_to(base, to))
		return unwind(stack, base, 0);
	if (to->flags & SITE_STUB)
		return (struct verdict){ VERDICT_UNWIND };
	bool is_return = base->role == FRAME_BOTTOM && !(to->flags & SITE_ENTRY);
	return (struct verdict){ is_return ? VERDICT_CALLER : VERDICT_TAIL_CALL };
}

/* As after a longjmp. In recursion the branches do not say to which call: take the newest of those
 * that called setjmp there, or else of all. */
static struct verdict unwind_to_function(struct stack_judge *judge, const struct call_stack *stack,
					 const struct site *to, size_t open_calls)
{
	const struct jump_target *target = find_target(judge, stack, to->ip, 0);
	const struct frame *frame =
		target ? &stack->frames.at[target->at] : array_last(&stack->frames);
	while (!target && frame->function != to->function)
		frame--;
	bool is_in_doubt =
		(open_calls > 1 && frame != array_last(&stack->frames)) || (to->flags & SITE_ENTRY);
	return unwind(stack, frame + 1, CALL_UNWOUND | (is_in_doubt ? CALL_AMBIGUOUS : 0));
}

static bool is_jump(enum transfer_kind kind)
{
	return kind != TRANSFER_RETURN && kind != TRANSFER_LEAVE && kind != TRANSFER_SWAP_CONTEXT &&
	       kind != TRANSFER_SET_CONTEXT;
}

/* The function that makes the jump may have no name, but one of its callers is exported. */
static bool is_unwinding(const struct call_stack *stack)
{
	enum { MOST_UNWINDER_FRAMES = 3 };
	for (size_t above = 0; above < MIN(stack->frames.count, MOST_UNWINDER_FRAMES); above++) {
		const struct function *function = (array_last(&stack->frames) - above)->function;
		const char *symbol = function ? function_symbol(function) : NULL;
		if (symbol && (strstr(symbol, "longjmp") || !strncmp(symbol, "_Unwind_", 8)))
			return true;
	}
	return false;
}

static bool leaves_frames(const struct call_stack *stack, const struct transfer *transfer)
{
	return transfer->kind == TRANSFER_LONG_JUMP || transfer->kind == TRANSFER_SET_CONTEXT ||
	       is_unwinding(stack);
}

/* Nameless functions have no known end. Of the live ones, this starts nearest before `to`. */
static const struct frame *nearest_nameless(const struct call_stack *stack, const struct site *to)
{
	const struct frame *nearest = NULL;
	for (size_t above = 1; above < MIN(stack->frames.count, MOST_SEARCHED); above++) {
		const struct frame *frame = array_last(&stack->frames) - above;
		const struct function *function = frame->function;
		if (function && function->image == to->function->image &&
		    function->end == to->function->end &&
		    function->offset <= to->function->offset &&
		    (!nearest || function->offset > nearest->function->offset))
			nearest = frame;
	}
	return nearest;
}

/* Later jumps to `ip` go to the same frame, so that a wrong guess adds no depth. */
static void guess_target(struct stack_judge *judge, const struct call_stack *stack,
			 const struct frame *frame, uint64_t ip)
{
	size_t at = frame - stack->frames.at;
	while (judge->targets.count && array_last(&judge->targets)->at > at)
		judge->targets.count--;
	array_add(&judge->targets, { at, frame->id, ip, .is_guess = true });
}

static bool has_other_call(const struct call_stack *stack, const struct frame *frame)
{
	for (size_t above = 0; above < MIN(stack->frames.count, MOST_SEARCHED); above++) {
		const struct frame *other = array_last(&stack->frames) - above;
		if (other != frame && other->function == frame->function)
			return true;
	}
	return stack->frames.count > MOST_SEARCHED;
}

/* As unwind_to_function, where the address does not say which function it is in. */
static bool find_nameless(struct stack_judge *judge, const struct call_stack *stack,
			  const struct transfer *transfer, struct verdict *verdict)
{
	const struct site *to = &transfer->to;
	if (!(to->flags & SITE_UNKNOWN))
		return false;
	const struct jump_target *target = find_target(judge, stack, to->ip, 0);
	const struct frame *frame = target ? &stack->frames.at[target->at] : NULL;
	bool is_sure = target && !target->is_guess && !has_other_call(stack, frame);
	if (!frame && leaves_frames(stack, transfer) && (frame = nearest_nameless(stack, to)))
		guess_target(judge, stack, frame, to->ip);
	if (frame)
		*verdict = unwind(stack, frame + 1, CALL_UNWOUND | (is_sure ? 0 : CALL_AMBIGUOUS));
	return frame;
}

/* Coroutines that switch by longjmp would otherwise be taken for ever older callers. */
static bool is_first_landing(struct stack_judge *judge, uint64_t ip)
{
	bool is_first = !map_get(&judge->landings, ip);
	map_put(&judge->landings, ip, 1);
	return is_first;
}

/* Flow is in a function that is on no stack that we know. */
static struct verdict judge_stranger(struct stack_judge *judge, const struct call_stack *stack,
				     const struct transfer *transfer)
{
	unsigned flags = transfer->to.flags;
	bool unwinds = is_unwinding(stack), goes_deeper = is_jump(transfer->kind) && !unwinds;
	if (goes_deeper && (flags & (SITE_PART | SITE_STUB)))
		return (struct verdict){ VERDICT_UNWIND };
	bool is_plain = goes_deeper && transfer->kind != TRANSFER_LONG_JUMP &&
			(flags & (SITE_ENTRY | SITE_UNKNOWN));
	if (goes_deeper || (flags & SITE_ENTRY))
		return (struct verdict){ VERDICT_TAIL_CALL, is_plain ? 0 : CALL_AMBIGUOUS };
	if (unwinds && !judge->is_rooted && is_first_landing(judge, transfer->to.ip))
		return (struct verdict){ VERDICT_CALLER, CALL_UNWOUND | CALL_AMBIGUOUS };
	/* A JIT compiler changes a return address to move the caller to its new code. */
	if (transfer->kind == TRANSFER_RETURN && (flags & SITE_UNKNOWN))
		return unwind(stack, chain_base(stack), CALL_AMBIGUOUS);

	bool is_sure = transfer->kind == TRANSFER_SWAP_CONTEXT ||
		       (judge->is_rooted && transfer->kind == TRANSFER_SET_CONTEXT);
	return new_stack(
		judge, switch_away(judge, stack, transfer) | (is_sure ? 0 : CALL_AMBIGUOUS), true);
}

/* makecontext has a fiber's first function return to the start of another, which is no caller. */
static struct verdict judge_leaving_bottom(struct stack_judge *judge, const struct site *to)
{
	if (judge->is_rooted && (to->flags & SITE_ENTRY))
		return new_stack(judge, 0, true);
	judge->is_rooted = false;
	return (struct verdict){ VERDICT_CALLER };
}

/* A frame that was guessed after a gap has returned elsewhere, so its callers were not these. */
static struct verdict judge_wrong_guess(struct stack_judge *judge, const struct call_stack *stack,
					const struct site *to, size_t open_calls)
{
	const struct frame *frame = chain_base(stack);
	while (open_calls && frame > stack->frames.at && frame[-1].function != to->function)
		frame--;
	if (open_calls && frame > stack->frames.at)
		return unwind(stack, frame, CALL_CUT_END);
	return new_stack(judge, CALL_CUT_END, false);
}

/* Flow is in a live function. A nameless one is known only by its start, so flow is there. */
static bool may_recurse(const struct call_stack *stack, const struct transfer *transfer)
{
	if (transfer->to.flags & SITE_UNKNOWN)
		return is_jump(transfer->kind) && !leaves_frames(stack, transfer);
	return (transfer->to.flags & SITE_ENTRY) && transfer->kind != TRANSFER_LONG_JUMP;
}

static struct verdict judge_landing(struct stack_judge *judge, const struct call_stack *stack,
				    const struct transfer *transfer, size_t open_calls)
{
	const struct site *to = &transfer->to;
	const struct frame *base = chain_base(stack);
	bool is_switch =
		transfer->kind == TRANSFER_SWAP_CONTEXT || transfer->kind == TRANSFER_SET_CONTEXT;
	bool is_return = !is_jump(transfer->kind) && !is_switch;
	struct verdict verdict;
	if (is_switch && find_suspended(judge, stack, transfer, &verdict))
		return verdict;
	if (is_switch && (to->flags & SITE_ENTRY))
		return new_stack(judge, switch_away(judge, stack, transfer), true);
	if (is_return && settle_tie(judge, stack, to, &verdict))
		return verdict;
	if (is_return && (base->flags & CALL_GUESSED) && base->role != FRAME_BOTTOM)
		return judge_wrong_guess(judge, stack, to, open_calls);
	if (find_live(judge, stack, to, &verdict) ||
	    find_suspended(judge, stack, transfer, &verdict) ||
	    find_nameless(judge, stack, transfer, &verdict))
		return verdict;

	/* A trace that began in a signal handler goes on in the function that was interrupted. */
	bool ends_handler = transfer->kind == TRANSFER_RESUME && !judge->is_rooted && !open_calls;
	if ((is_return || ends_handler) && base->role == FRAME_BOTTOM)
		return judge_leaving_bottom(judge, to);
	if (open_calls && !may_recurse(stack, transfer))
		return unwind_to_function(judge, stack, to, open_calls);
	return judge_stranger(judge, stack, transfer);
}

/* After a gap, guess that a function which was on the stack is still the same call; or, at its
 * first instruction, a new one from the same callers. */
static struct verdict judge_beginning(struct stack_judge *judge, const struct site *to)
{
	unsigned flags = judge->is_after_gap && (to->flags & SITE_ENTRY) ? CALL_CUT_START : 0;
	struct verdict verdict = new_stack(
		judge, flags, !judge->is_after_gap && (to->flags & (SITE_ENTRY | SITE_UNKNOWN)));
	for (size_t i = 0; i < ARRAY_LEN(judge->before_gaps); i++)
		for (uint64_t path = judge->before_gaps[i].path; path;
		     path = path_at(judge->paths, path)->parent)
			if (path_at(judge->paths, path)->function == to->function)
				return (struct verdict){ VERDICT_OLD_STACK, flags, path };
	return verdict;
}

struct verdict stack_judge(struct stack_judge *judge, const struct call_stack *stack,
			   const struct transfer *transfer, size_t open_calls)
{
	if (!stack->frames.count)
		return judge_beginning(judge, &transfer->to);
	if (transfer->kind == TRANSFER_SET_JUMP)
		return judge_setjmp(judge, stack, &transfer->to);
	return judge_landing(judge, stack, transfer, open_calls);
}

void stack_judge_gap(struct stack_judge *judge, const struct call_stack *stack,
		     enum transfer_kind kind)
{
	struct cut_stack *kept = judge->before_gaps;
	judge->is_after_gap = true;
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
