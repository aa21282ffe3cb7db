#include "decode/flow/flow_ipt.h"

#include "decode/flow/recovery.h"
#include "decode/format/packets.h"

enum { PIP_SIZE = 8 };

/* Brent's method, over the branches since a packet was last used: coming back to one of them
 * means going round for ever. */
struct loop_guard {
	uint64_t offset;
	uint64_t marked_ip;
	uint64_t steps, next_mark;
};

struct walk {
	struct flow_log *log;
	struct block_table *blocks;
	struct pt_insn_decoder *decoder;
	struct loop_guard guard;
	struct pt_insn insn;
	bool at_insn; /* an error came from reading `insn` */

	const struct block *block; /* of the run so far, or NULL */
	unsigned run_count;
	ARRAY(struct pt_event) held; /* until the next instruction tells where a branch went */

	/* See HAS_EARLY_TICKS. */
	uint64_t offset; /* after the last event, or branch that used a packet */
	bool has_read_on;
	struct pt_event early_tick; /* if has_tsc */
};

/* The walk ended where the next segment begins. */
enum { REACHED_NEXT = INT32_MIN };

/* When a branch uses up a packet and a TNT is next, version 2.2 gives that TNT's time at once,
 * although it may be later than the instructions up to its own first branch. */
enum { HAS_EARLY_TICKS = LIBIPT_VERSION >= 0x202 };

static void note_offset(struct walk *walk, bool may_be_early)
{
	uint64_t before = walk->offset;
	pt_insn_get_offset(walk->decoder, &walk->offset);
	walk->has_read_on = may_be_early && walk->offset != before;
}

static bool goes_round_for_ever(struct walk *walk)
{
	struct loop_guard *guard = &walk->guard;
	if (walk->insn.iclass != ptic_jump && walk->insn.iclass != ptic_call) {
		guard->next_mark = 0;
		return false;
	}

	uint64_t offset = 0;
	pt_insn_get_offset(walk->decoder, &offset);
	if (!guard->next_mark || offset != guard->offset)
		*guard = (struct loop_guard){ .offset = offset, .next_mark = 1 };
	else if (walk->insn.ip == guard->marked_ip)
		return true;
	if (++guard->steps == guard->next_mark) {
		guard->marked_ip = walk->insn.ip;
		guard->next_mark *= 2;
	}
	return false;
}

static void end_run(struct walk *walk)
{
	if (walk->block)
		flow_log_run(walk->log, TAKE(walk->block), walk->run_count);
}

/* Log the events that were held back. */
static void release_events(struct walk *walk)
{
	array_each(event, &walk->held)
		flow_log_pt_event(walk->log, event);
	walk->held.count = 0;
}

static void arrive(struct walk *walk, uint64_t ip)
{
	flow_log_arrive(walk->log, ip);
	release_events(walk);
}

static void log_event(struct walk *walk, const struct pt_event *event)
{
	end_run(walk);
	if (walk->log->departed && event->type != ptev_tick && !is_diversion(event)) {
		array_add(&walk->held, *event);
		return;
	}
	if (diversion_ip(event))
		arrive(walk, *diversion_ip(event));
	release_events(walk);
	flow_log_pt_event(walk->log, event);
}

static int take_event(struct walk *walk)
{
	/* libipt can deliver an event and then fail on what follows it. */
	enum { NOT_DELIVERED = 255 };
	struct pt_event event = { .type = (enum pt_event_type)NOT_DELIVERED };
	int status = pt_insn_event(walk->decoder, &event, sizeof(event));
	/* From version 2.1 it also repeats at each PSB whether tracing is on. */
	bool is_repeat =
		event.status_update && (event.type == ptev_enabled || event.type == ptev_disabled);
	if (event.type == ptev_tick && walk->has_read_on)
		walk->early_tick = event;
	else if ((int)event.type != NOT_DELIVERED && !is_repeat)
		log_event(walk, &event);
	note_offset(walk, false);
	walk->at_insn = false;
	walk->guard.next_mark = 0;
	return status;
}

static void place_early_tick(struct walk *walk, const struct block *block)
{
	bool may_use_tnt = block->class == INSN_COND_JUMP || block->class == INSN_RETURN;
	if (!may_use_tnt && (block->is_direct || block->class == INSN_OTHER))
		return;
	if (walk->early_tick.has_tsc)
		log_event(walk, &walk->early_tick);
	walk->early_tick.has_tsc = false;
	note_offset(walk, may_use_tnt);
}

static bool add_to_run(struct walk *walk)
{
	if (!walk->block) {
		walk->block = block_table_get(walk->blocks, &walk->log->code, walk->insn.ip,
					      walk->insn.mode);
		walk->run_count = 0;
	}
	if (!walk->block)
		return false;
	const struct block *block = walk->block;
	if (++walk->run_count < block->count)
		return true;
	end_run(walk);
	if (HAS_EARLY_TICKS)
		place_early_tick(walk, block);
	return true;
}

static int take_instruction(struct walk *walk, bool packets_are_used_up)
{
	struct flow_log *log = walk->log;
	struct pt_insn *insn = &walk->insn;
	walk->at_insn = log->is_tracing;
	if (!log->is_tracing)
		return packets_are_used_up ? -pte_eos : -pte_no_enable;

	insn->iclass = ptic_error;
	int status = pt_insn_next(walk->decoder, insn, sizeof(*insn));
	if (!walk->block)
		arrive(walk, insn->ip);
	/* Only the next PSB can show that anything ran after the last packet. */
	if (packets_are_used_up && !log->next_header.is_tracing)
		return -pte_eos;
	if (packets_are_used_up && insn->ip == log->next_header.ip)
		return REACHED_NEXT;
	if (packets_are_used_up && status == -pte_bad_query) /* as version 2.2 puts it */
		status = -pte_eos;

	/* The trace led here, so the instruction counts even if it cannot say what came next. */
	if (insn->iclass != ptic_error && status != -pte_eos && !add_to_run(walk))
		return -pte_nomap;
	bool goes_on = status >= 0 && !(status & pts_event_pending) && insn->iclass != ptic_other;
	return goes_on && goes_round_for_ever(walk) ? -FLOW_ENDLESS_LOOP : status;
}

/* Returns the negative status that ended the walk. */
static int walk_packets(struct walk *walk)
{
	int status = pt_insn_sync_set(walk->decoder, 0);
	note_offset(walk, false);
	/* Version 2.2 says only at the start of a block that the packets are used up. */
	for (bool used_up = false; status >= 0;) {
		used_up |= status & pts_eos;
		status = status & pts_event_pending ? take_event(walk)
						    : take_instruction(walk, used_up);
	}
	end_run(walk);
	release_events(walk);
	array_deinit(&walk->held);
	return status;
}

static void log_end_of_packets(const struct walk *walk)
{
	struct flow_log *log = walk->log;
	if (!log->is_tracing || log->ends_in_loss)
		return;
	if (log->next_header.is_tracing) {
		flow_log_error(log,
			       (struct flow_error){ FLOW_MISMATCH, walk->at_insn, walk->insn.ip });
		return;
	}
	flow_log_event(log, EVENT_TRACE_END, walk->at_insn ? &walk->insn.ip : NULL,
		       "no packet says what came next");
	flow_log_transfer(log, TRANSFER_LOSS, 0, NULL);
}

/* After these, nothing says where the next packet begins. */
static bool spoils_packets(int status)
{
	return status == -pte_bad_opc || status == -pte_bad_packet;
}

/* Returns the first packet that libipt left unread at an error, or NULL if nothing is left. */
static const uint8_t *walk_from_psb(struct flow_log *log, struct block_table *blocks,
				    struct bytes packets)
{
	struct pt_config config = config_over(&log->recording->pt, packets);
	config.flags.variant.insn.enable_tick_events = 1;
	CLEANUP(pt_insn_free_decoder)
	struct pt_insn_decoder *decoder = must_allocate(pt_insn_alloc_decoder(&config));
	/* Without a block cache to lose, a callback is as quick as libipt's own file sections. */
	pt_image_set_callback(pt_insn_get_image(decoder), code_read_for_libipt, &log->code);

	struct walk walk = { .log = log, .blocks = blocks, .decoder = decoder };
	int status = walk_packets(&walk);
	if (status == -pte_eos)
		log_end_of_packets(&walk);
	if (status == -pte_eos || status == REACHED_NEXT)
		return NULL;

	uint64_t offset = 0;
	pt_insn_get_offset(decoder, &offset);
	struct flow_error error = { -status, walk.at_insn, walk.insn.ip };
	if (spoils_packets(status) || !offset) {
		flow_log_give_up(log, error);
		return NULL;
	}
	flow_log_error(log, error);
	log->flow->recovered_from = MIN(log->flow->recovered_from, log->count);
	return packets.at + offset;
}

/* Two changes spare libipt's weak points. Version 2.0 forgets the core's speed at an overflow and
 * then drops every CYC, so the last CBR is said again. And a PIP, which tells us nothing that the
 * side band does not, would bring its time forward; it stays only where it helps with an overflow.
 */
static void add_prepared_packets(struct text *out, const struct pt_config *config,
				 struct bytes rest)
{
	bool has_overflow = memmem(rest.at, rest.size, "\x02\xf3", 2),
	     has_pip = memmem(rest.at, rest.size, "\x02\x43", 2);
	CLEANUP(pt_pkt_free_decoder)
	struct pt_packet_decoder *decoder = packet_decoder_create(config, rest);
	ARRAY(size_t) pips = { 0 };
	struct pt_packet packet, cbr = { 0 };
	bool overflows = false;
	while ((has_overflow || has_pip) && pt_pkt_next(decoder, &packet, sizeof(packet)) > 0) {
		if (packet.type == ppt_pip)
			array_add(&pips, out->length);
		if (packet.type == ppt_cbr)
			cbr = packet;
		text_add_bytes(out, rest.at, packet.size);
		bytes_skip(&rest, packet.size);
		overflows |= packet.type == ppt_ovf;
		if (packet.type == ppt_ovf && cbr.size)
			out->length += packets_encode((uint8_t *)text_room(out, cbr.size), cbr.size,
						      &cbr, 1);
	}
	text_add_bytes(out, rest.at, rest.size);
	for (size_t i = 0; !overflows && i < pips.count; i++)
		memset(out->at + pips.at[i], 0, PIP_SIZE);
	array_deinit(&pips);
}

void flow_ipt_decode(struct flow_log *log, struct block_table *blocks, struct bytes segment)
{
	DEINIT(text_deinit) struct text copy = { 0 };
	text_add_spaces(&copy, RECOVERY_MAX_PSB_SIZE);
	add_prepared_packets(&copy, &log->recording->pt, segment);
	/* libipt 2.0.5 reads a little past the end. */
	memset(text_room(&copy, PSB_SIZE), 0, PSB_SIZE);
	uint8_t *packets = (uint8_t *)copy.at + RECOVERY_MAX_PSB_SIZE,
		*end = (uint8_t *)copy.at + copy.length;

	DEINIT(recovery_deinit) struct recovery recovery;
	recovery_init(&recovery, log, packets, end - packets);
	for (const uint8_t *psb = packets; psb;) {
		const uint8_t *unread =
			walk_from_psb(log, blocks, (struct bytes){ psb, end - psb });
		psb = unread ? recovery_resume(&recovery, unread) : NULL;
	}
}
