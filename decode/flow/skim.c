/* decode/flow/skim.c: the careful walk, a block at a time, which binds events as libipt does.
 *
 * libipt reads one event ahead whenever its branch outcomes are used up, and a packet's time
 * holds from the branch that first uses it. Each function here returns false to give up.
 */
#include "decode/flow/skim_state.h"
#include "decode/format/packets.h"

enum { MOST_HEADER_EVENTS = 7 };

static const uint8_t *end_of(const struct skim *skim)
{
	return skim->packets.at + skim->packets.size;
}

/* An event with the time now. */
static struct pt_event event_now(const struct skim *skim, enum pt_event_type type)
{
	return (struct pt_event){ type, .has_tsc = skim->clock.has_tsc, .tsc = skim->clock.tsc,
				  .lost_cyc = skim->clock.lost_cyc };
}

static void report(struct skim *skim, const struct pt_event *event)
{
	skim->reported_tsc = event->tsc;
	flow_log_pt_event(skim->log, event);
}

/* libipt reads the packets that are rare enough for its speed not to matter. */
static bool read_packet(struct skim *skim, struct pt_packet *packet)
{
	if (skim->at >= end_of(skim) ||
	    pt_pkt_sync_set(skim->decoder, skim->at - skim->packets.at) < 0 ||
	    pt_pkt_next(skim->decoder, packet, sizeof(*packet)) < 0)
		return false;
	skim->at += packet->size;
	return packet_clock_apply(&skim->clock, packet);
}

static bool says_nothing(const struct pt_packet *packet)
{
	enum pt_packet_type type = packet->type;
	return type == ppt_pad || type == ppt_tsc || type == ppt_tma || type == ppt_mtc ||
	       type == ppt_cyc || type == ppt_pip || type == ppt_unknown;
}

/* Pass over time. At a branch packet or the end, the type is ppt_invalid and nothing is taken. */
static bool read_ahead(struct skim *skim, struct pt_packet *packet)
{
	for (;;) {
		skim->at = skim_past_time(&skim->clock, skim->at);
		packet->type = ppt_invalid;
		if (skim->at == end_of(skim) || is_branch_packet(skim->at))
			return skim->at <= end_of(skim);
		if (!read_packet(skim, packet))
			return false;
		if (!says_nothing(packet))
			return true;
	}
}

/* An event that binds to no instruction. */
static bool read_plain_event(const struct skim *skim, const struct pt_packet *packet,
			     struct pt_event *event)
{
	const struct pt_packet_mode *mode = &packet->payload.mode;
	if (packet->type == ppt_cbr) {
		*event = event_now(skim, ptev_cbr);
		event->variant.cbr.ratio = packet->payload.cbr.ratio;
	} else if (packet->type == ppt_mnt) {
		*event = event_now(skim, ptev_mnt);
		event->variant.mnt.payload = packet->payload.mnt.payload;
	} else if (packet->type == ppt_mode && mode->leaf == pt_mol_exec) {
		*event = event_now(skim, ptev_exec_mode);
		event->variant.exec_mode.mode = pt_get_exec_mode(&mode->bits.exec);
	} else if (packet->type == ppt_mode && !mode->bits.tsx.abrt) {
		*event = event_now(skim, ptev_tsx);
		event->ip_suppressed = true;
	} else {
		return false;
	}
	return true;
}

static void report_plain_event(struct skim *skim, const struct pt_event *event)
{
	if (event->type == ptev_exec_mode)
		skim->mode = event->variant.exec_mode.mode;
	report(skim, event);
}

static bool read_psb(struct skim *skim)
{
	struct pt_event events[MOST_HEADER_EVENTS];
	size_t count = 0, modes = 0;
	struct pt_packet packet = { 0 };
	for (read_packet(skim, &packet); read_packet(skim, &packet) && packet.type != ppt_psbend;) {
		if (packet.type != ppt_fup && !says_nothing(&packet) &&
		    (count == MOST_HEADER_EVENTS ||
		     !read_plain_event(skim, &packet, &events[count++])))
			return false;
		modes += packet.type == ppt_mode && packet.payload.mode.leaf == pt_mol_exec;
	}
	if (packet.type != ppt_psbend || modes > 1)
		return false;

	skim->ip = skim->last_ip = skim->log->is_tracing ? skim->log->header.ip : 0;
	for (size_t i = 0; i < count; i++) {
		struct pt_event event = event_now(skim, events[i].type);
		event.variant = events[i].variant;
		event.status_update = true;
		report_plain_event(skim, &event);
	}
	return true;
}

/* Read until tracing comes on, or the segment ends. */
static bool wait_for_tracing(struct skim *skim)
{
	struct pt_event mode = { 0 }, event;
	struct pt_packet packet;
	while (read_ahead(skim, &packet)) {
		if (packet.type == ppt_invalid)
			return skim->at == end_of(skim);
		if (packet.type == ppt_tip_pge)
			break;
		if (!read_plain_event(skim, &packet, &event) ||
		    (event.type == ptev_exec_mode && mode.type == ptev_exec_mode))
			return false;
		if (event.type == ptev_exec_mode)
			mode = event;
		else
			report(skim, &event);
	}
	if (packet.type != ppt_tip_pge || !last_ip_update(&skim->last_ip, &packet.payload.ip))
		return false;

	event = event_now(skim, ptev_enabled);
	skim->ip = event.variant.enabled.ip = skim->last_ip;
	report(skim, &event);
	if (mode.type == ptev_exec_mode)
		report_plain_event(skim, &mode);
	return true;
}

/* A FUP has been read. Its event has the FUP's time. */
static bool read_interrupt(struct skim *skim)
{
	struct pt_event *event = &skim->pending;
	uint64_t from = skim->last_ip;
	*event = event_now(skim, ptev_async_branch);
	struct pt_packet packet;
	if (!read_ahead(skim, &packet))
		return false;

	if (packet.type == ppt_tip_pgd) {
		event->type = ptev_async_disabled;
		event->variant.async_disabled.at = from;
		last_ip_update(&skim->last_ip, &packet.payload.ip);
		return true;
	}
	if (packet.type != ppt_invalid || !is_tip(*skim->at))
		return false;
	skim->at += read_tip(skim->at, &skim->last_ip);
	event->variant.async_branch.from = from;
	event->variant.async_branch.to = skim->last_ip;
	return true;
}

/* While tracing: find the next branch packet, or the event or the end that comes first. */
static bool look_for_event(struct skim *skim)
{
	struct pt_packet packet;
	struct pt_event event;
	for (;;) {
		if (!read_ahead(skim, &packet))
			return false;
		if (packet.type != ppt_cbr)
			break;
		read_plain_event(skim, &packet, &event);
		report(skim, &event);
	}

	skim->has_pending = packet.type != ppt_invalid;
	if (packet.type == ppt_fup)
		return last_ip_update(&skim->last_ip, &packet.payload.ip) && read_interrupt(skim);
	if (packet.type == ppt_tip_pgd) {
		skim->pending = event_now(skim, ptev_disabled);
		skim->pending.ip_suppressed = !last_ip_update(&skim->last_ip, &packet.payload.ip);
		skim->pending.variant.disabled.ip = skim->last_ip;
	}
	return packet.type == ppt_invalid || packet.type == ppt_tip_pgd;
}

/* The branch that ends `block` has used a new packet. */
static void tick(struct skim *skim, const struct block *block)
{
	skim->without_packets = 0;
	if (skim->clock.tsc == skim->reported_tsc)
		return;
	struct pt_event event = event_now(skim, ptev_tick);
	event.variant.tick.ip = block->ip + block->starts[block->count - 1];
	report(skim, &event);
}

static bool load_branches(struct skim *skim)
{
	bool is_short = is_short_tnt(*skim->at);
	if (!is_short && !is_long_tnt(skim->at))
		return false;
	skim->branches = is_short ? short_tnt_branches(*skim->at) : long_tnt_branches(skim->at);
	skim->at += is_short ? 1 : LONG_TNT_SIZE;
	return true;
}

static bool take_branch(struct skim *skim, const struct block *block, bool *taken)
{
	if (skim->branches == NO_BRANCHES) {
		if (!load_branches(skim))
			return false;
		tick(skim, block);
	}
	*taken = skim->branches >> 63;
	skim->branches <<= 1;
	return true;
}

/* A CPU may hold a TIP back until it has filled one TNT packet with later branches. */
static bool take_target(struct skim *skim, const struct block *block)
{
	struct pt_packet packet;
	if (skim->branches == NO_BRANCHES)
		load_branches(skim);
	if (!read_ahead(skim, &packet) || packet.type != ppt_invalid || !is_tip(*skim->at))
		return false;
	skim->at += read_tip(skim->at, &skim->last_ip);
	skim->ip = skim->last_ip;
	tick(skim, block);
	return true;
}

static bool take_return(struct skim *skim, const struct block *block)
{
	if (skim->branches == NO_BRANCHES && is_tip(*skim->at))
		return take_target(skim, block);
	bool taken;
	if (!take_branch(skim, block, &taken) || !taken)
		return false;
	skim->ip = pop_return(skim, &skim->return_top).ip;
	return skim->ip;
}

static bool run_block(struct skim *skim, const struct block *block)
{
	bool needs_packet = block->class != INSN_OTHER && block->class != INSN_PTWRITE &&
			    (!block->is_direct || block->class == INSN_COND_JUMP);
	if (needs_packet ? skim->has_pending : ++skim->without_packets > MOST_WITHOUT_PACKETS)
		return false;
	flow_log_run(skim->log, block, block->count);
	skim->ip = block->is_direct ? block->target : block_end(block);
	if (block->class == INSN_CALL && (!block->is_direct || block->target != block_end(block)))
		push_return(skim, &skim->return_top, (struct return_site){ block_end(block) });
	if (!needs_packet)
		return true;

	if (block->class != INSN_COND_JUMP)
		return block->class == INSN_RETURN ? take_return(skim, block)
						   : take_target(skim, block);
	bool taken = false;
	bool is_known = take_branch(skim, block, &taken);
	skim->ip = taken ? block->target : block_end(block);
	return is_known;
}

static bool is_far(const struct block *block)
{
	return block->class == INSN_FAR_CALL || block->class == INSN_FAR_RETURN ||
	       block->class == INSN_FAR_JUMP;
}

static bool disables_tracing(const struct pt_event *event, const struct block *block)
{
	if (event->ip_suppressed)
		return is_far(block);
	if (block->is_direct && block->class != INSN_COND_JUMP)
		return block->target == event->variant.disabled.ip;
	return block->class != INSN_OTHER && block->class != INSN_PTWRITE;
}

/* libipt takes a move to CR3 for the end of tracing, and has an erratum about VM entries. */
static bool binds_unusually(const struct pt_event *event, const struct block *block)
{
	const char *opcode = event->type == ptev_disabled ? "\x0f\x22"
			     : is_far(block)		  ? "\x0f\x01"
							  : NULL;
	return opcode && memmem(block->bytes, block->starts[block->count], opcode, 2);
}

static void report_pending(struct skim *skim)
{
	skim->has_pending = false;
	skim->without_packets = 0;
	report(skim, &skim->pending);
	skim->ip = skim->pending.variant.async_branch.to;
}

enum progress_made { GAVE_UP, WENT_ON, REACHED_END };

/* The address before which something happens: an interrupt, or the next segment. */
static const uint64_t *next_stop(const struct skim *skim)
{
	if (skim->has_pending && skim->pending.type == ptev_async_branch)
		return &skim->pending.variant.async_branch.from;
	if (skim->has_pending)
		return skim->pending.type == ptev_async_disabled
			       ? &skim->pending.variant.async_disabled.at
			       : NULL;
	bool is_used_up = skim->branches == NO_BRANCHES && skim->at == end_of(skim);
	return is_used_up && skim->log->next_header.is_tracing ? &skim->log->next_header.ip : NULL;
}

static enum progress_made stop_here(struct skim *skim)
{
	if (!skim->has_pending)
		return REACHED_END;
	report_pending(skim);
	return WENT_ON;
}

static enum progress_made step(struct skim *skim)
{
	struct flow_log *log = skim->log;
	if (!skim->has_pending && skim->branches == NO_BRANCHES && !look_for_event(skim))
		return GAVE_UP;
	const uint64_t *stop = next_stop(skim);
	const struct block *block =
		block_table_get(skim->skimmer->graphs.blocks, &log->code, skim->ip, skim->mode);
	if (block && skim->has_pending && binds_unusually(&skim->pending, block))
		return GAVE_UP;
	if (stop && *stop == skim->ip)
		return stop_here(skim);
	if (!block)
		return GAVE_UP;

	for (unsigned i = 1; stop && i < block->count; i++) {
		if (block->ip + block->starts[i] == *stop) {
			flow_log_run(log, block, i);
			return stop_here(skim);
		}
	}
	if (skim->has_pending && !stop && disables_tracing(&skim->pending, block)) {
		flow_log_run(log, block, block->count);
		return stop_here(skim);
	}
	return run_block(skim, block) ? WENT_ON : GAVE_UP;
}

static bool walk(struct skim *skim)
{
	struct flow_log *log = skim->log;
	enum progress_made made = read_psb(skim) ? WENT_ON : GAVE_UP;
	while (made == WENT_ON) {
		if (!log->is_tracing && !wait_for_tracing(skim))
			return false;
		if (!log->is_tracing)
			return true;
		if (skim->mode == ptem_unknown)
			return false;
		flow_log_arrive(log, skim->ip);
		if (!skim->has_pending && skim->clock.tsc == skim->reported_tsc)
			skim_quickly(skim);
		made = step(skim);
	}
	return made == REACHED_END;
}

bool skim(struct skimmer *skimmer, struct flow_log *log, struct bytes packets)
{
	const struct pt_config *config = &log->recording->pt;
	if (config->addr_filter.config.addr_cfg && config->errata.skl014)
		return false;
	CLEANUP(pt_pkt_free_decoder)
	struct pt_packet_decoder *decoder = packet_decoder_create(config, packets);
	struct skim state = {
		.skimmer = skimmer,
		.log = log,
		.packets = packets,
		.at = packets.at,
		.branches = NO_BRANCHES,
		.clock.config = config,
		.decoder = decoder,
	};
	bool is_whole = walk(&state) && state.at == end_of(&state);

	/* A node runs at most once for each instruction, so its count cannot wrap before this. */
	skimmer->unharvested += log->count;
	if (skimmer->unharvested > INT32_MAX / 2) {
		graphs_harvest(&skimmer->graphs);
		skimmer->unharvested = 0;
	}
	return is_whole;
}
