#include "decode/flow_ipt.h"

#include "decode/packets.h"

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
};

/* The walk ended where the next segment begins. */
enum { REACHED_NEXT = INT32_MIN };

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

static void add_to_runs(struct walk *walk)
{
	struct flow_log *log = walk->log;
	struct flow_run *run = log->flow->runs.count ? array_last(&log->flow->runs) : NULL;
	uint64_t ip = walk->insn.ip;
	if (!run || run->count == run->block->count || !walk->at_insn) {
		const struct block *block =
			block_table_get(walk->blocks, &log->code, ip, walk->insn.mode);
		run = array_add(&log->flow->runs, { block, log->count });
	}
	if (++run->count == run->block->count)
		run->class = run->block->class;
}

static int take_event(struct walk *walk)
{
	/* libipt can deliver an event and then fail on what follows it. */
	struct pt_event event = { .type = (enum pt_event_type) - 1 };
	int status = pt_insn_event(walk->decoder, &event, sizeof(event));
	if (event.type != (enum pt_event_type) - 1)
		flow_log_pt_event(walk->log, &event);
	walk->at_insn = false;
	walk->guard.next_mark = 0;
	return status;
}

static int take_instruction(struct walk *walk, bool packets_are_used_up)
{
	struct flow_log *log = walk->log;
	struct pt_insn *insn = &walk->insn;
	if (!log->is_tracing) {
		walk->at_insn = false;
		return packets_are_used_up ? -pte_eos : -pte_no_enable;
	}

	insn->iclass = ptic_error;
	int status = pt_insn_next(walk->decoder, insn, sizeof(*insn));
	if (log->wants & FLOW_RUNS)
		flow_log_arrive(log, insn->ip);
	if (packets_are_used_up && log->next_header.is_tracing && insn->ip == log->next_header.ip)
		return REACHED_NEXT;

	/* The trace led here, so the instruction counts even if it cannot say what came next. */
	if (insn->iclass != ptic_error && status != -pte_eos) {
		if (log->wants & FLOW_RUNS)
			add_to_runs(walk);
		log->count++;
		log->in_gap = false;
	}
	walk->at_insn = true;
	bool goes_on = status >= 0 && !(status & pts_event_pending) && insn->iclass != ptic_other;
	return goes_on && goes_round_for_ever(walk) ? -FLOW_ENDLESS_LOOP : status;
}

/* Returns the negative status that ended the walk. */
static int walk_packets(struct walk *walk)
{
	int status = pt_insn_sync_set(walk->decoder, 0);
	while (status >= 0)
		status = status & pts_event_pending ? take_event(walk)
						    : take_instruction(walk, status & pts_eos);
	return status;
}

static void log_end_of_packets(const struct walk *walk)
{
	struct flow_log *log = walk->log;
	if (!log->is_tracing || log->ends_in_loss)
		return;
	if (log->next_header.is_tracing)
		flow_log_error(log,
			       (struct flow_error){ FLOW_MISMATCH, walk->at_insn, walk->insn.ip });
	else
		flow_log_event(log, EVENT_TRACE_END, walk->at_insn ? &walk->insn.ip : NULL,
			       "no packet says what came next");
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

void flow_ipt_decode(struct flow_log *log, struct block_table *blocks, uint8_t *packets,
		     size_t size)
{
	DEINIT(recovery_deinit) struct recovery recovery;
	recovery_init(&recovery, log, packets, size);
	for (const uint8_t *psb = packets; psb;) {
		const uint8_t *unread =
			walk_from_psb(log, blocks, (struct bytes){ psb, packets + size - psb });
		psb = unread ? recovery_resume(&recovery, unread) : NULL;
	}
}
