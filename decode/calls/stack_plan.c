#include "decode/calls/stack_plan.h"

/* No kernel stack is deeper, so a far return that finds no entry in this many is a plain one. */
enum { MOST_KERNEL_FRAMES = 512 };

enum { SYSCALL_SIZE = 2, MOST_INSN_SIZE = 15 };

static struct frame *open_frame(struct move *move, struct frame frame)
{
	move->opens[move->open_count] = frame;
	return &move->opens[move->open_count++];
}

size_t stack_chain_length(const struct frame *frames, size_t count)
{
	size_t length = 1;
	while (length <= count && frames[count - length].role == FRAME_TAIL)
		length++;
	return length <= count ? length : 0;
}

/* What was taken for a handler may be the interrupted call, sent on elsewhere. If so, it returns
 * as that call. Beneath the handler's chain, of `length` frames, lies the interruption. */
static enum plan plan_doubtful_return(const struct frame *frames, size_t count, size_t length,
				      const struct site *to, struct move *move)
{
	size_t older = count > length ? stack_chain_length(frames, count - length - 1) : 0;
	if (!older)
		return PLAN_NEEDS_OLDER;
	const struct frame *base = &frames[count - length - 1 - older];
	bool is_its_return = base->role == FRAME_CALLED && base->return_ip == to->ip;
	move->closes = is_its_return ? length + 1 + older : length;
	return PLAN_MADE;
}

static enum plan plan_return(const struct frame *frames, size_t count, const struct site *to,
			     struct move *move)
{
	size_t length = stack_chain_length(frames, count);
	if (!length)
		return PLAN_NEEDS_OLDER;
	const struct frame *base = &frames[count - length];
	if (base->role == FRAME_HANDLER && (to->flags & SITE_UNKNOWN))
		return plan_doubtful_return(frames, count, length, to, move);
	if (base->role != FRAME_HANDLER &&
	    (base->role != FRAME_CALLED || base->return_ip != to->ip))
		return PLAN_NEEDS_VERDICT;
	move->closes = length;
	return PLAN_MADE;
}

/* The newest `closes` frames give way to a new call in the place of the oldest of them. */
static void replace(const struct frame *frames, size_t count, size_t closes,
		    const struct transfer *transfer, struct move *move)
{
	const struct frame *old = &frames[count - closes];
	move->closes = closes;
	open_frame(move, frame_at(transfer, transfer->to.function, old->role, old->return_ip))
		->is_resolver = transfer->kind == TRANSFER_BIND;
}

enum plan stack_plan_tail_call(const struct frame *frames, size_t count,
			       const struct transfer *transfer, struct move *move)
{
	move->closes = move->open_count = 0;
	size_t length = stack_chain_length(frames, count);
	if (!length)
		return PLAN_NEEDS_OLDER;

	/* Going back to a function of the chain closes it to there, which bounds its depth. */
	for (size_t closes = 1; closes <= length; closes++) {
		const struct frame *frame = &frames[count - closes];
		if (frame->function != transfer->to.function)
			continue;
		if ((transfer->to.flags & SITE_ENTRY) && frame->role != FRAME_BOTTOM)
			replace(frames, count, closes, transfer, move);
		else
			move->closes = closes - 1;
		return PLAN_MADE;
	}
	open_frame(move, frame_at(transfer, transfer->to.function, FRAME_TAIL, 0))->is_resolver =
		transfer->kind == TRANSFER_BIND;
	return PLAN_MADE;
}

static bool is_away(const struct frame *frame)
{
	return frame->role == FRAME_PAUSED || frame->role == FRAME_INTERRUPTED;
}

static enum plan plan_jump(const struct frame *frames, size_t count,
			   const struct transfer *transfer, struct move *move)
{
	const struct site *to = &transfer->to;
	if (!callee_at(to))
		return PLAN_MADE;
	if (!count)
		return PLAN_NEEDS_OLDER;
	const struct frame *top = &frames[count - 1];
	if (transfer->kind == TRANSFER_LONG_JUMP && top->function && !top->is_resolver)
		return PLAN_NEEDS_VERDICT;
	if (is_away(top) || top->function == to->function)
		return PLAN_MADE;

	if (!top->function || top->is_resolver) {
		replace(frames, count, 1, transfer, move);
		return PLAN_MADE;
	}
	if (transfer->kind == TRANSFER_JUMP || transfer->kind == TRANSFER_BIND ||
	    (to->flags & SITE_ENTRY))
		return stack_plan_tail_call(frames, count, transfer, move);
	return PLAN_NEEDS_VERDICT;
}

/* The kernel sets a system call back to be made again. */
static bool is_back_at(const struct frame *away, const struct site *to)
{
	return to->ip == away->return_ip || to->ip == away->return_ip - SYSCALL_SIZE;
}

/* A handler has ended, and the thread goes on in nameless code, but not where it was interrupted.
 * Either the handler changed the context, or this is the handler of another signal. */
static enum plan plan_nameless_sequel(const struct frame *frames, size_t count,
				      const struct transfer *transfer, struct move *move)
{
	const struct frame *interruption = &frames[count - 2];
	if (transfer->to.ip - interruption->return_ip <= MOST_INSN_SIZE) {
		move->closes++;
		return PLAN_MADE;
	}
	if (count < 3)
		return PLAN_NEEDS_OLDER;
	/* Being sent to one place again and again adds no depth. */
	if (interruption[-1].role == FRAME_HANDLER &&
	    interruption[-1].function == transfer->to.function)
		move->closes += 2;
	open_frame(move, frame_at(transfer, callee_at(&transfer->to), FRAME_HANDLER, 0))->flags |=
		CALL_AMBIGUOUS;
	return PLAN_MADE;
}

/* frames[count - 1] is a pause or an interruption, and the thread goes on. */
static enum plan plan_coming_back(const struct frame *frames, size_t count,
				  const struct transfer *transfer, struct move *move)
{
	const struct site *to = &transfer->to;
	const struct frame *away = &frames[count - 1];
	move->closes++;
	if (is_back_at(away, to))
		return PLAN_MADE;
	if (count < 2)
		return PLAN_NEEDS_OLDER;

	/* Directly above an interruption runs only the trampoline that ends a signal handler. */
	bool ends_handler = away[-1].role == FRAME_INTERRUPTED,
	     is_back = ends_handler && is_back_at(away - 1, to);
	if (is_back || !(to->flags & (SITE_ENTRY | SITE_STUB | SITE_UNKNOWN))) {
		move->closes += ends_handler;
		return is_back ? PLAN_MADE : PLAN_NEEDS_VERDICT;
	}
	if (ends_handler && (to->flags & SITE_UNKNOWN))
		return plan_nameless_sequel(frames, count, transfer, move);
	if (!ends_handler)
		open_frame(move, frame_at(transfer, NULL, FRAME_INTERRUPTED, away->return_ip));
	open_frame(move, frame_at(transfer, callee_at(to), FRAME_HANDLER, 0));
	return PLAN_MADE;
}

static enum plan plan_leaving_kernel(const struct frame *frames, size_t count,
				     const struct transfer *transfer, struct move *move)
{
	/* Linux serialises the CPU, and lets NMIs in again, by an iret to the next instruction. */
	bool stays = count && frames[count - 1].function == transfer->to.function &&
		     transfer->to.function;
	for (size_t above = 0; above < MOST_KERNEL_FRAMES; above++) {
		if (above == count)
			return PLAN_NEEDS_OLDER;
		enum frame_role role = frames[count - 1 - above].role;
		if (role == FRAME_BOTTOM)
			break;
		if (role != FRAME_INTERRUPTED)
			continue;
		if (stays && !is_back_at(&frames[count - 1 - above], &transfer->to))
			break;
		move->closes = above;
		return plan_coming_back(frames, count - above, transfer, move);
	}
	return stays ? PLAN_MADE : plan_return(frames, count, &transfer->to, move);
}

static enum plan plan_pausing(const struct frame *frames, size_t count,
			      const struct transfer *transfer, struct move *move)
{
	if (!count)
		return PLAN_NEEDS_OLDER;
	bool is_paused = frames[count - 1].role == FRAME_PAUSED;
	if (transfer->kind == TRANSFER_RESUME)
		return is_paused ? plan_coming_back(frames, count, transfer, move) : PLAN_MADE;
	if (!is_paused)
		open_frame(move, frame_at(transfer, NULL, FRAME_PAUSED, transfer->back_ip));
	return PLAN_MADE;
}

enum plan stack_plan(const struct frame *frames, size_t count, const struct transfer *transfer,
		     struct move *move)
{
	move->closes = move->open_count = 0;
	switch (transfer->kind) {
	case TRANSFER_CALL:
		open_frame(move, frame_at(transfer, callee_at(&transfer->to), FRAME_CALLED,
					  transfer->back_ip));
		return PLAN_MADE;
	case TRANSFER_RETURN:
		return plan_return(frames, count, &transfer->to, move);
	case TRANSFER_ENTER:
		open_frame(move, frame_at(transfer, NULL, FRAME_INTERRUPTED, transfer->back_ip));
		open_frame(move, frame_at(transfer, callee_at(&transfer->to), FRAME_HANDLER, 0));
		return PLAN_MADE;
	case TRANSFER_LEAVE:
		return plan_leaving_kernel(frames, count, transfer, move);
	case TRANSFER_PAUSE:
	case TRANSFER_RESUME:
		return plan_pausing(frames, count, transfer, move);
	case TRANSFER_JUMP:
	case TRANSFER_INDIRECT_JUMP:
	case TRANSFER_LONG_JUMP:
	case TRANSFER_RETPOLINE:
	case TRANSFER_BIND:
		return plan_jump(frames, count, transfer, move);
	default:
		return PLAN_NEEDS_VERDICT;
	}
}
