/* decode/flow/graph.h: the code of one address space, as the skimmer's quick loop walks it.
 *
 * A node is blocks in a row, joined by direct jumps that change no stack. It links to the nodes
 * that follow it, which stay unread until flow reaches them. Nodes are numbered from 1.
 */
#ifndef DECODE_FLOW_GRAPH_H
#define DECODE_FLOW_GRAPH_H

#include "base/heap.h"
#include "decode/flow/block_table.h"
#include "decode/flow/coverage.h"

/* How a node ends. Which of `next` it uses is given in brackets. */
enum node_kind {
	NODE_BRANCH,	      /* [not taken, taken] */
	NODE_RETURN,	      /* [] */
	NODE_CALL,	      /* [where it returns, the callee] */
	NODE_INDIRECT_CALL,   /* [where it returns] */
	NODE_INDIRECT_JUMP,   /* [] */
	NODE_JUMP,	      /* [-, the target] */
	NODE_CROSSING_BRANCH, /* as NODE_BRANCH, but one way or both are transfers */
	NODE_UNUSUAL,	      /* the quick loop leaves it to the careful one */
	NODE_UNREAD,
};

/* Four to a cache line: a branch needs nothing else. */
struct node {
	uint32_t next[2];   /* links */
	int32_t executions; /* since the last harvest */
	uint16_t insn_count;
	uint8_t kind;
	uint8_t transfer_ways; /* bit i: going to next[i] is a transfer */
};

/* A link is a node's distance in bytes from the first, so that following one takes a single load.
 */
static inline uint32_t node_link(uint32_t number)
{
	return number * sizeof(struct node);
}

static inline size_t linked_number(size_t link)
{
	return link / sizeof(struct node);
}

struct node_code {
	const struct block *last;
	uint32_t first_block, block_count;
};

struct graph {
	const struct space *space;
	enum pt_exec_mode mode;
	uint32_t serial; /* changes when its nodes are forgotten; no other graph has it */
	struct window window;

	/* By node. Adding a node moves them. */
	ARRAY(struct node) nodes;
	ARRAY(struct site) sites;
	ARRAY(struct node_code) code;

	ARRAY(const struct block *) blocks;
	struct map by_ip;
	struct heap expiring, predated; /* nodes whose code changes later, or was other before */
};

/* The graphs of one decoder. A zeroed one, with `blocks` and `coverage` set, is empty. */
struct graphs {
	struct block_table *blocks;
	struct coverage *coverage;
	ARRAY(struct graph *) all;
	struct map by_space;
	uint32_t last_serial;
	size_t node_count;
};

/* The graph for the view's spaces, brought to its time. */
struct graph *graphs_get(struct graphs *graphs, struct code_view *code, enum pt_exec_mode mode);

/* Move the nodes' executions to the coverage. */
void graphs_harvest(struct graphs *graphs);

/* Harvest, and forget everything. */
void graphs_clear(struct graphs *graphs);

/* It holds for times before this. */
static inline uint64_t graph_expiry(const struct graph *graph)
{
	return heap_least_key(&graph->expiring);
}

uint32_t graph_node_at(struct graphs *graphs, struct graph *graph, struct code_view *code,
		       uint64_t ip);

/* Give an unread node its kind. */
void graph_read_node(struct graphs *graphs, struct graph *graph, struct code_view *code,
		     uint32_t number);

#endif
