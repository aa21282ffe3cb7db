#include "decode/flow/graph.h"

#include "decode/flow/site.h"
#include "decode/trace/clock.h"

enum { MOST_BLOCKS_IN_NODE = 8 };

static void harvest_node(struct graphs *graphs, struct graph *graph, uint32_t number)
{
	struct node *node = &graph->nodes.at[number];
	const struct node_code *code = &graph->code.at[number];
	for (uint32_t i = 0; node->executions && i < code->block_count; i++) {
		const struct block *block = graph->blocks.at[code->first_block + i];
		coverage_add(graphs->coverage, block, block->count, node->executions);
	}
	node->executions = 0;
}

static void harvest(struct graphs *graphs, struct graph *graph)
{
	for (size_t i = 1; i < graph->nodes.count; i++)
		harvest_node(graphs, graph, i);
}

static void forget_nodes(struct graphs *graphs, struct graph *graph)
{
	harvest(graphs, graph);
	array_deinit(&graph->nodes);
	array_deinit(&graph->sites);
	array_deinit(&graph->code);
	array_deinit(&graph->blocks);
	map_deinit(&graph->by_ip);
	heap_deinit(&graph->expiring);
	heap_deinit(&graph->predated);
	graph->serial = ++graphs->last_serial;
}

void graphs_harvest(struct graphs *graphs)
{
	array_each(graph, &graphs->all)
		harvest(graphs, *graph);
}

void graphs_clear(struct graphs *graphs)
{
	array_each(graph, &graphs->all) {
		forget_nodes(graphs, *graph);
		free(*graph);
	}
	array_deinit(&graphs->all);
	map_deinit(&graphs->by_space);
	graphs->node_count = 0;
}

/* The node holds only while the code at `address` is what it is now. */
static void depend_on(struct graph *graph, struct code_view *code, uint32_t number,
		      uint64_t address)
{
	const struct region *region = code_region(code, address);
	if (region->until_tsc != UINT64_MAX)
		heap_push(&graph->expiring, (struct heap_item){ region->until_tsc, number });
	if (region->from_tsc != NO_TSC)
		heap_push(&graph->predated,
			  (struct heap_item){ UINT64_MAX - region->from_tsc, number });
}

static bool is_due(const struct heap *heap, uint64_t key)
{
	return heap->items.count && heap_least_key(heap) <= key;
}

/* Make nodes whose code differs at this time unread. False if links to one would be wrong. */
static bool revise(struct graphs *graphs, struct graph *graph, struct code_view *code,
		   struct heap *heap, uint64_t key)
{
	while (is_due(heap, key)) {
		uint32_t number = heap_pop(heap).tie;
		struct site site = site_at(code, graph->sites.at[number].ip);
		if (memcmp(&site, &graph->sites.at[number], sizeof(site)))
			return false;
		harvest_node(graphs, graph, number);
		graph->nodes.at[number].kind = NODE_UNREAD;
		while (heap->items.count && heap->items.at[0].tie == number && is_due(heap, key))
			heap_pop(heap);
		depend_on(graph, code, number, site.ip);
		graphs->node_count++;
	}
	return true;
}

struct graph *graphs_get(struct graphs *graphs, struct code_view *code, enum pt_exec_mode mode)
{
	uint64_t key = (uintptr_t)code->user + mode + (code->window.until_tsc ? ptem_64bit + 1 : 0);
	struct graph *graph = (struct graph *)map_get(&graphs->by_space, key);
	if (!graph) {
		graph = *array_add(&graphs->all, xcalloc(1, sizeof(*graph)));
		*graph = (struct graph){ code->user, mode, ++graphs->last_serial };
		map_put(&graphs->by_space, key, (uintptr_t)graph);
	}
	uint64_t tsc = code_time(code);
	if (!window_equals(graph->window, code->window) ||
	    !revise(graphs, graph, code, &graph->expiring, tsc) ||
	    !revise(graphs, graph, code, &graph->predated, UINT64_MAX - tsc - 1))
		forget_nodes(graphs, graph);
	graph->window = code->window;
	return graph;
}

static uint32_t add_node(struct graph *graph, struct site site)
{
	array_add(&graph->nodes, { .kind = NODE_UNREAD });
	array_add(&graph->sites, site);
	array_add(&graph->code, { 0 });
	return graph->nodes.count - 1;
}

uint32_t graph_node_at(struct graphs *graphs, struct graph *graph, struct code_view *code,
		       uint64_t ip)
{
	uint32_t number = map_get(&graph->by_ip, ip);
	if (number)
		return number;
	if (!graph->nodes.count)
		add_node(graph, (struct site){ 0 });
	number = add_node(graph, site_at(code, ip));
	map_put(&graph->by_ip, ip, number);
	depend_on(graph, code, number, ip);
	graphs->node_count++;
	return number;
}

static bool needs_no_packet(const struct block *block)
{
	return block->class == INSN_OTHER || (block->class == INSN_JUMP && block->is_direct);
}

static uint64_t direct_target(const struct block *block)
{
	return block->is_direct ? block->target : block_end(block);
}

static enum node_kind kind_of(const struct block *last)
{
	if (needs_no_packet(last))
		return last->exit == TRANSFER_JUMP ? NODE_JUMP : NODE_UNUSUAL;
	if (last->class == INSN_COND_JUMP)
		return NODE_BRANCH;
	if (last->exit == TRANSFER_CALL)
		return last->is_direct ? NODE_CALL : NODE_INDIRECT_CALL;
	if (last->exit == TRANSFER_RETURN)
		return NODE_RETURN;
	return last->exit == TRANSFER_INDIRECT_JUMP && last->class == INSN_JUMP ? NODE_INDIRECT_JUMP
										: NODE_UNUSUAL;
}

/* Add the node's blocks to the graph's list, and return how many instructions they hold. */
static unsigned gather_blocks(struct graphs *graphs, struct graph *graph, struct code_view *code,
			      uint32_t number)
{
	struct node_code *gathered = &graph->code.at[number];
	*gathered = (struct node_code){ .first_block = graph->blocks.count };
	unsigned insn_count = 0;
	for (uint64_t ip = graph->sites.at[number].ip;; ip = direct_target(gathered->last)) {
		const struct block *block = block_table_get(graphs->blocks, code, ip, graph->mode);
		if (!block || (gathered->last && is_transfer(gathered->last->exit,
							     &gathered->last->site, &block->site)))
			return insn_count;
		if (gathered->last)
			depend_on(graph, code, number, ip);
		if (code_region(code, ip)->end < block_end(block))
			depend_on(graph, code, number, block_end(block) - 1);
		gathered->last = *array_add(&graph->blocks, block);
		insn_count += block->count;
		if (++gathered->block_count == MOST_BLOCKS_IN_NODE || !needs_no_packet(block))
			return insn_count;
	}
}

void graph_read_node(struct graphs *graphs, struct graph *graph, struct code_view *code,
		     uint32_t number)
{
	struct node node = { .insn_count = gather_blocks(graphs, graph, code, number) };
	const struct block *last = graph->code.at[number].last;
	node.kind = last ? kind_of(last) : NODE_UNUSUAL;

	bool goes_on = node.kind == NODE_BRANCH || node.kind == NODE_CALL ||
		       node.kind == NODE_INDIRECT_CALL;
	bool has_target =
		node.kind == NODE_BRANCH || node.kind == NODE_CALL || node.kind == NODE_JUMP;
	for (int way = 0; way < 2; way++) {
		if (!(way ? has_target : goes_on))
			continue;
		uint32_t next = graph_node_at(graphs, graph, code,
					      way ? direct_target(last) : block_end(last));
		node.next[way] = node_link(next);
		node.transfer_ways |= is_transfer(last->exit, &last->site, &graph->sites.at[next])
				      << way;
	}
	if (node.kind == NODE_BRANCH && node.transfer_ways)
		node.kind = NODE_CROSSING_BRANCH;
	graph->nodes.at[number] = node;
}
