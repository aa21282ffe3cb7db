/* decode/flow/skim_quick.c: the loop in which indexing spends its time.
 *
 * It secures the packet that a node needs before it counts the node, so it can stop before any
 * node and leave that to the careful walk. Mispredicted branches are most of its cost.
 */
#include "decode/flow/skim_state.h"

#define INLINE static inline __attribute__((always_inline))

/* Transfers come in batches of this many, between which counts and loops are looked after. */
enum { BATCH = 4096 };

/* What the loop keeps in registers. Its address never leaves this file's inline functions. */
struct hot {
	struct skim *skim;
	const uint8_t *at;
	uint64_t branches;
	uint64_t count;
	struct node *nodes;
	const struct site *sites;
	size_t link; /* to the node that is next */
	unsigned return_top;
	int32_t sign;
	struct transfer *out;
	bool wants_runs; /* a constant in each copy of the loop */
};

/* Unlike ||, it has no branch to mispredict. */
INLINE bool either(bool a, bool b)
{
	return a | b;
}

/* As a comparison with NO_BRANCHES, but it needs no register for that. */
INLINE bool has_branches(const struct hot *hot)
{
	return hot->branches << 1;
}

/* True if the clock's time could be taken, for the instructions from `count` on. */
INLINE bool take_time(struct skim *skim, uint64_t count)
{
	struct quick *quick = &skim->quick;
	uint64_t tsc = skim->clock.tsc + quick->tsc_offset;
	if (unlikely(tsc - quick->tsc >= quick->time_left))
		return false;
	if (likely(tsc != quick->tsc)) {
		quick->time_left -= tsc - quick->tsc;
		quick->earlier_tsc = quick->tsc;
		quick->changed_at = count;
		quick->tsc = tsc;
		if (unlikely(quick->ticks_to))
			array_add(&quick->ticks_to->ticks, { count, tsc });
	}
	return true;
}

static __attribute__((noinline)) bool pass_any_time(struct skim *skim, bool needs_tip,
						    uint64_t count)
{
	skim->at = skim_past_time(&skim->clock, skim->at);
	return (needs_tip ? is_tip(*skim->at) : is_branch_packet(skim->at)) &&
	       !skim->clock.lost_cyc && take_time(skim, count);
}

/* Pass over timing packets to a branch packet, which the node is about to use. */
INLINE bool pass_time(struct hot *hot, const struct node *node, bool needs_tip)
{
	struct skim *skim = hot->skim;
	const uint8_t *at = hot->at;
	uint64_t count = hot->count + node->insn_count;
	if (is_short_cyc(at[0]) && either(is_tip(at[1]), !needs_tip && is_short_tnt(at[1])) &&
	    packet_clock_counts_plainly(&skim->clock)) {
		packet_clock_add_plain_cycles(&skim->clock, *hot->at++ >> 3);
		return take_time(skim, count);
	}
	skim->at = at;
	bool is_passed = pass_any_time(skim, needs_tip, count);
	hot->at = skim->at;
	return is_passed;
}

INLINE bool load_branches(struct hot *hot)
{
	if (likely(is_short_tnt(*hot->at))) {
		hot->branches = short_tnt_branches(*hot->at++);
	} else if (is_long_tnt(hot->at)) {
		hot->branches = long_tnt_branches(hot->at);
		hot->at += LONG_TNT_SIZE;
	} else {
		return false;
	}
	return true;
}

INLINE bool secure_branches(struct hot *hot, const struct node *node)
{
	return has_branches(hot) ||
	       (is_short_tnt(*hot->at) ? load_branches(hot)
				       : pass_time(hot, node, false) && load_branches(hot));
}

INLINE bool take_branch(struct hot *hot)
{
	bool taken = (int64_t)hot->branches < 0;
	hot->branches <<= 1;
	return taken;
}

/* Before a node that needs no packet: no event may be waiting to happen inside it. */
INLINE bool is_clear_of_events(const struct hot *hot)
{
	const uint8_t *at = hot->at;
	if (either(has_branches(hot), either(is_short_tnt(*at), is_tip(*at))))
		return true;
	for (unsigned size; !is_branch_packet(at); at += size) {
		uint64_t cycles;
		size = is_cyc(*at)	   ? read_cyc(at, &cycles)
		       : *at == OPCODE_MTC ? 2
					   : *at == OPCODE_PAD;
		if (!size)
			return false;
	}
	return true;
}

static __attribute__((noinline)) uint32_t look_up(struct skim *skim, uint64_t ip)
{
	struct quick *quick = &skim->quick;
	skim->log->code.tsc = quick->tsc;
	uint32_t number = graph_node_at(&skim->skimmer->graphs, quick->graph, &skim->log->code, ip);
	uint64_t expiry = graph_expiry(quick->graph);
	quick->time_left = MIN(quick->time_left, expiry > quick->tsc ? expiry - quick->tsc : 1);
	return node_link(number);
}

/* Adding nodes moves them. */
INLINE void find_nodes(struct hot *hot)
{
	hot->nodes = hot->skim->quick.graph->nodes.at;
	hot->sites = hot->skim->quick.graph->sites.at;
}

INLINE uint32_t node_at(struct hot *hot, uint64_t ip)
{
	struct skim *skim = hot->skim;
	struct known_target *known =
		&skim->skimmer->targets[ip * 0x9e3779b97f4a7c15u >> (64 - KNOWN_TARGET_BITS)];
	if (unlikely(known->ip != ip || known->serial != skim->quick.serial)) {
		*known = (struct known_target){ ip, look_up(skim, ip), skim->quick.serial };
		find_nodes(hot);
	}
	return known->link;
}

/* A TIP that is held back behind a TNT packet not yet loaded is left to the careful walk. */
INLINE bool secure_tip(struct hot *hot, const struct node *node)
{
	return is_tip(*hot->at) || pass_time(hot, node, true);
}

INLINE void add_runs(const struct hot *hot)
{
	const struct graph *graph = hot->skim->quick.graph;
	const struct node_code *code = &graph->code.at[linked_number(hot->link)];
	struct flow *flow = hot->skim->log->flow;
	array_reserve(&flow->runs, code->block_count);
	uint64_t first = hot->count;
	for (uint32_t i = 0; i < code->block_count; i++) {
		const struct block *block = graph->blocks.at[code->first_block + i];
		flow->runs.at[flow->runs.count++] =
			(struct flow_run){ block, first, block->count, block->class };
		first += block->count;
	}
}

INLINE void count_node(struct hot *hot, struct node *node)
{
	if (hot->wants_runs)
		add_runs(hot);
	node->executions += hot->sign;
	hot->count += node->insn_count;
}

INLINE void go_way(struct hot *hot, struct node *node, bool way)
{
	count_node(hot, node);
	/* Left to itself, the compiler adds the link first, and each step takes a cycle longer. */
	const char *links = (const char *)&hot->nodes->next[way];
	__asm__ volatile("" : "+r"(links));
	hot->link = *(const uint32_t *)(links + hot->link);
	if (hot->wants_runs)
		flow_run_set_way(array_last(&hot->skim->log->flow->runs), way);
}

INLINE void take_tip(struct hot *hot)
{
	hot->at += read_tip(hot->at, &hot->skim->last_ip);
	hot->link = node_at(hot, hot->skim->last_ip);
}

INLINE const struct site *site_of(const struct hot *hot, size_t link)
{
	return &hot->sites[linked_number(link)];
}

/* To the node that is next. False once the batch is full. */
INLINE bool add_transfer(struct hot *hot, enum transfer_kind kind, uint64_t back_ip)
{
	struct quick *quick = &hot->skim->quick;
	*hot->out++ = (struct transfer){ hot->count, kind, quick->tsc, back_ip,
					 *site_of(hot, hot->link) };
	return hot->out != quick->batch_end;
}

INLINE bool add_call(struct hot *hot, uint32_t back)
{
	uint64_t back_ip = site_of(hot, back)->ip;
	push_return(hot->skim, &hot->return_top, (struct return_site){ back_ip, back });
	return add_transfer(hot, TRANSFER_CALL, back_ip);
}

/* Each of these takes one node of its kind, and returns false to stop the loop. */

/* A real branch does better than arithmetic here: it tells the CPU's predictor where flow went. */
INLINE bool take_plain_branch(struct hot *hot, struct node *node)
{
	if (!secure_branches(hot, node))
		return false;
	if (take_branch(hot))
		go_way(hot, node, true);
	else
		go_way(hot, node, false);
	return true;
}

INLINE bool take_return(struct hot *hot, struct node *node)
{
	struct skim *skim = hot->skim;
	if (!has_branches(hot) && !is_short_tnt(*hot->at) && !pass_time(hot, node, false))
		return false;
	if (!has_branches(hot) && !load_branches(hot)) {
		count_node(hot, node);
		take_tip(hot);
		return add_transfer(hot, TRANSFER_RETURN, 0);
	}

	if (unlikely(!(hot->branches >> 63) || !skim->returns[hot->return_top % RETURNS_KEPT].ip))
		return false;
	take_branch(hot);
	count_node(hot, node);
	struct return_site site = pop_return(skim, &hot->return_top);
	hot->link = likely(site.link) ? site.link : node_at(hot, site.ip);
	return add_transfer(hot, TRANSFER_RETURN, 0);
}

INLINE bool take_call(struct hot *hot, struct node *node)
{
	if (!is_clear_of_events(hot))
		return false;
	count_node(hot, node);
	hot->link = node->next[1];
	return add_call(hot, node->next[0]);
}

INLINE bool take_indirect_call(struct hot *hot, struct node *node)
{
	if (!secure_tip(hot, node))
		return false;
	uint32_t back = node->next[0];
	count_node(hot, node);
	take_tip(hot);
	return add_call(hot, back);
}

INLINE bool take_indirect_jump(struct hot *hot, struct node *node)
{
	if (!secure_tip(hot, node))
		return false;
	const struct block *from = hot->skim->quick.graph->code.at[linked_number(hot->link)].last;
	count_node(hot, node);
	take_tip(hot);
	return !is_transfer(TRANSFER_INDIRECT_JUMP, &from->site, site_of(hot, hot->link)) ||
	       add_transfer(hot, TRANSFER_INDIRECT_JUMP, 0);
}

INLINE bool take_way(struct hot *hot, struct node *node, bool way)
{
	go_way(hot, node, way);
	return !(node->transfer_ways >> way & 1) || add_transfer(hot, TRANSFER_JUMP, 0);
}

static __attribute__((noinline)) void read_node(struct skim *skim, uint32_t number)
{
	struct graph *graph = skim->quick.graph;
	skim->log->code.tsc = skim->quick.tsc;
	graph_read_node(&skim->skimmer->graphs, graph, &skim->log->code, number);
	look_up(skim, graph->sites.at[number].ip);
}

INLINE bool take_other(struct hot *hot, struct node *node)
{
	/* Tests are predicted better than a switch's table. */
	if (node->kind == NODE_INDIRECT_JUMP)
		return take_indirect_jump(hot, node);
	if (node->kind == NODE_INDIRECT_CALL)
		return take_indirect_call(hot, node);
	switch (node->kind) {

	case NODE_JUMP:
		return --hot->skim->quick.jumps_left && is_clear_of_events(hot) &&
		       take_way(hot, node, true);
	case NODE_CROSSING_BRANCH:
		return secure_branches(hot, node) && take_way(hot, node, take_branch(hot));
	case NODE_UNREAD:
		read_node(hot->skim, linked_number(hot->link));
		find_nodes(hot);
		return true;
	default:
		return false;
	}
}

INLINE void take_nodes(struct hot *hot)
{
	for (;;) {
		struct node *node = (struct node *)((char *)hot->nodes + hot->link);
		if (likely(node->kind == NODE_BRANCH)) {
			if (!take_plain_branch(hot, node))
				return;
		} else if (!(node->kind == NODE_RETURN ? take_return(hot, node)
			     : node->kind == NODE_CALL ? take_call(hot, node)
						       : take_other(hot, node))) {
			return;
		}
	}
}

static void begin(struct skim *skim)
{
	struct flow_log *log = skim->log;
	struct graph *graph = graphs_get(&skim->skimmer->graphs, &log->code, skim->mode);
	if (graph->serial != skim->quick.serial)
		for (size_t i = 0; i < RETURNS_KEPT; i++)
			skim->returns[i].link = 0;

	array_reserve(&log->flow->transfers, BATCH);
	uint64_t limit = skim->clock.has_tsc ? flow_log_plain_time_limit(log, skim->clock.tsc) : 0;
	skim->quick = (struct quick){
		.graph = graph,
		.serial = graph->serial,
		.batch_end = log->flow->transfers.at + log->flow->transfers.count + BATCH,
		.jumps_left = BATCH,
		.ticks_to = log->wants & (FLOW_RUNS | FLOW_TICKS) ? log->flow : NULL,
		.tsc = log->tsc,
		.tsc_offset = log->tsc - skim->clock.tsc,
		.time_left = limit > log->tsc ? limit - log->tsc : 1,
	};
}

static void end(struct skim *skim)
{
	const struct quick *quick = &skim->quick;
	if (!quick->changed_at)
		return;
	flow_log_plain_time(skim->log, quick->earlier_tsc, quick->changed_at, quick->tsc);
	skim->reported_tsc = quick->tsc - quick->tsc_offset;
}

INLINE void run_loop(struct skim *skim, bool wants_runs)
{
	struct flow_log *log = skim->log;
	begin(skim);
	uint32_t link = look_up(skim, skim->ip);
	struct hot hot = {
		.skim = skim,
		.at = skim->at,
		.branches = skim->branches,
		.count = log->count,
		.return_top = skim->return_top,
		.link = link,
		.sign = log->wants & FLOW_COVERAGE ? log->coverage_sign : 0,
		.out = skim->quick.batch_end - BATCH,
		.wants_runs = wants_runs,
	};
	const uint8_t *start = skim->at;
	find_nodes(&hot);
	take_nodes(&hot);

	bool used_packets = hot.at != start || hot.branches != skim->branches;
	skim->without_packets =
		used_packets ? 0 : skim->without_packets + (hot.count > log->count ? BATCH : 0);
	skim->at = hot.at;
	skim->branches = hot.branches;
	skim->return_top = hot.return_top;
	skim->ip = site_of(&hot, hot.link)->ip;
	if (log->wants & FLOW_TRANSFERS)
		log->flow->transfers.count = hot.out - log->flow->transfers.at;
	log->in_gap &= hot.count == log->count;
	log->count = hot.count;
	end(skim);
}

static __attribute__((noinline)) void run_loop_with_runs(struct skim *skim)
{
	run_loop(skim, true);
}

void skim_quickly(struct skim *skim)
{
	if (skim->log->wants & FLOW_RUNS)
		run_loop_with_runs(skim);
	else
		run_loop(skim, false);
}
