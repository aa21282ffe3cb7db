/* decode/calls/call_summary.h: a flow's transfers, with every call that it holds whole added up.
 *
 * A worker does not know the stack that a stretch begins on. It makes pieces: each is a fragment of
 * call tree below whatever frame is newest, then the frames that are left open, then the transfer
 * that it could not follow alone. Nearly all transfers vanish, so little is left to do in order.
 */
#ifndef DECODE_CALLS_CALL_SUMMARY_H
#define DECODE_CALLS_CALL_SUMMARY_H

#include "decode/calls/stack_plan.h"
#include "decode/flow/flow.h"

/* The ticks and instructions of calls, and of all that they called. */
struct cost {
	uint64_t insns, ticks;
};

static inline void cost_add(struct cost *cost, struct cost more)
{
	cost->insns += more.insns;
	cost->ticks += more.ticks;
}

/* A sum may pass below zero on its way, and wraps back. */
static inline void cost_subtract(struct cost *cost, struct cost less)
{
	cost->insns -= less.insns;
	cost->ticks -= less.ticks;
}

static inline struct cost frame_cost(const struct frame *frame, const struct transfer *end)
{
	return (struct cost){ end->first - frame->first_idx,
			      MAX(end->tsc, frame->first_tsc) - frame->first_tsc };
}

/* Nodes are numbered from 1 within their piece; 0 is the frame that it stands on. A parent comes
 * before its children. One path can have several nodes. */
struct piece_node {
	const struct function *function;
	uint32_t parent;
	uint32_t function_at; /* its place among the piece's functions */
	uint64_t calls;
	struct cost cost;
};

struct piece_function {
	const struct function *function;
	uint64_t calls;
	struct cost self;
	struct cost outermost; /* of its calls that have no other below them in the piece */
};

/* It has the next so many of the summary's nodes, functions and frames. */
struct piece {
	uint32_t node_count, function_count, frame_count;
	uint32_t depth;
	struct cost cost;  /* of the calls that its frame made */
	bool ends_stretch; /* it has no transfer */
	struct transfer transfer;
};

/* A zeroed one is empty. Making another in it reuses its memory. */
struct call_summary {
	ARRAY(struct piece) pieces; /* stretch after stretch */
	ARRAY(struct piece_node) nodes;
	ARRAY(struct piece_function) functions;
	ARRAY(struct frame) frames;
};

void call_summary_deinit(struct call_summary *summary);

/* Takes a summary's pieces in order. Zero it and set `summary`. */
struct piece_reader {
	const struct call_summary *summary;
	size_t pieces_read, nodes_read, functions_read, frames_read;
};

struct piece_parts {
	const struct piece *piece;
	const struct piece_node *nodes;
	const struct piece_function *functions;
	const struct frame *frames;
};

struct piece_parts piece_reader_next(struct piece_reader *reader);

/* Use one from one thread at a time. */
struct summarizer;

struct summarizer *summarizer_create(void);
void summarizer_destroy(struct summarizer *summarizer);

/* `flow` was decoded with FLOW_TRANSFERS. */
void summarize(struct summarizer *summarizer, const struct flow *flow, struct call_summary *out);

#endif
