/* decode/flow/transfer.h: the moves between functions, from which call stacks are rebuilt. */
#ifndef DECODE_FLOW_TRANSFER_H
#define DECODE_FLOW_TRANSFER_H

#include "decode/names/function.h"

enum site_flag {
	SITE_ENTRY = 1, /* a function's first instruction */
	SITE_STUB = 2,	/* a PLT entry or a retpoline, on the way to somewhere else */
	SITE_PART = 4,	/* code such as .cold; `function` is its owner, if that is known */
	SITE_UNKNOWN =
		8, /* no function is known here; `function` is the one that a call would prove */
};

/* An address, with what the code around it is. */
struct site {
	uint64_t ip;
	const struct function *function; /* NULL if there is no code */
	int32_t past_start;		 /* its image offset, less the function's */
	uint32_t flags;
};

enum transfer_kind {
	TRANSFER_CALL,
	TRANSFER_RETURN,
	TRANSFER_JUMP, /* direct, or running on into the next function */
	TRANSFER_INDIRECT_JUMP,
	TRANSFER_LONG_JUMP,    /* an indirect jump that is known to leave its frame */
	TRANSFER_RETPOLINE,    /* a return that stands for an indirect jump */
	TRANSFER_BIND,	       /* from the PLT to the dynamic linker's lazy resolver */
	TRANSFER_SET_JUMP,     /* out of setjmp, whose caller a longjmp may come back to */
	TRANSFER_SWAP_CONTEXT, /* the end of swapcontext or its like */
	TRANSFER_SET_CONTEXT,  /* the same, but the old context is given up */
	TRANSFER_ENTER,	       /* into a traced kernel */
	TRANSFER_LEAVE,	       /* and out of it */
	TRANSFER_PAUSE,	       /* tracing goes off */
	TRANSFER_RESUME,       /* tracing comes on, or decoding picks the flow up */
	TRANSFER_GAP,	       /* some instructions are missing */
	TRANSFER_LOSS,	       /* so many may be missing that no stack can be assumed to last */
};

struct transfer {
	uint64_t first; /* the first instruction after it */
	enum transfer_kind kind;
	uint64_t tsc;
	uint64_t back_ip; /* where a call, an entry or a pause is expected to come back */
	struct site to;
};

static inline bool same_function(const struct site *a, const struct site *b)
{
	return a->function == b->function ||
	       ((a->flags & b->flags & SITE_UNKNOWN) && a->function->image == b->function->image);
}

/* Whether a branch can change the stack. Most jumps cannot, and make no transfer. */
static inline bool is_transfer(enum transfer_kind kind, const struct site *from,
			       const struct site *to)
{
	if (kind != TRANSFER_JUMP && kind != TRANSFER_INDIRECT_JUMP)
		return true;
	/* An exception can land in another function's cold part, but only by an indirect jump. */
	unsigned passed_through = kind == TRANSFER_JUMP ? SITE_STUB | SITE_PART : SITE_STUB;
	return !same_function(from, to) && !(to->flags & passed_through);
}

#endif
