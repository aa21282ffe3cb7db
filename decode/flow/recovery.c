#include "decode/flow/recovery.h"

#include "decode/format/packets.h"

void recovery_init(struct recovery *recovery, struct flow_log *log, uint8_t *packets, size_t size)
{
	*recovery = (struct recovery){
		.log = log, .packets = packets, .size = size, .clock.config = &log->recording->pt
	};
}

void recovery_deinit(struct recovery *recovery)
{
	pt_pkt_free_decoder(recovery->decoder);
}

/* Read a packet into the state that the next ones depend on. Returns a libipt status. */
static int read_packet(struct recovery *recovery, struct pt_packet *packet)
{
	int size = pt_pkt_next(recovery->decoder, packet, sizeof(*packet));
	if (size < 0)
		return size;
	recovery->offset += size;

	enum pt_packet_type type = packet->type;
	if (type == ppt_tip || type == ppt_tip_pge || type == ppt_tip_pgd || type == ppt_fup)
		last_ip_update(&recovery->last_ip, &packet->payload.ip);
	else if (type == ppt_mode && packet->payload.mode.leaf == pt_mol_exec)
		recovery->mode = pt_get_exec_mode(&packet->payload.mode.bits.exec);
	return packet_clock_apply(&recovery->clock, packet) ? 0 : -pte_bad_packet;
}

static void report(struct recovery *recovery, struct pt_event event)
{
	recovery->diversions += is_diversion(&event);
	if (recovery->is_catching_up)
		return;
	event.has_tsc = recovery->clock.has_tsc;
	event.tsc = recovery->clock.tsc;
	flow_log_pt_event(recovery->log, &event);
}

/* Flow is at the last address, which an event may have given already. True if it has code. */
static bool reach(struct recovery *recovery, bool is_told)
{
	struct flow_log *log = recovery->log;
	uint64_t ip = recovery->last_ip;
	if (recovery->is_catching_up)
		return false;
	report(recovery, (struct pt_event){ ptev_tick, .variant.tick.ip = ip });
	log->is_tracing = true;
	flow_log_arrive(log, ip);
	if (code_at(&log->code, ip).size)
		return recovery->mode != ptem_unknown;
	if (!log->in_gap)
		flow_log_error(log, (struct flow_error){ pte_nomap, true, ip });
	else if (!is_told)
		flow_log_address(log, ip);
	return false;
}

static bool on_fup(struct recovery *recovery)
{
	bool resumes = recovery->next_fup == FUP_RESUMES;
	recovery->in_async = recovery->next_fup == FUP_IS_ASYNC;
	recovery->async_ip = recovery->last_ip;
	recovery->next_fup = FUP_IS_ASYNC;
	return resumes && reach(recovery, false);
}

static bool on_tip(struct recovery *recovery, const struct pt_packet *packet)
{
	uint64_t ip = recovery->last_ip, from = recovery->async_ip;
	bool has_ip = packet->payload.ip.ipc != pt_ipc_suppressed, is_async = recovery->in_async;
	recovery->in_async = false;
	recovery->next_fup = FUP_IS_ASYNC;

	if (packet->type == ppt_tip_pgd && is_async)
		report(recovery,
		       (struct pt_event){ ptev_async_disabled, .variant.async_disabled.at = from });
	else if (packet->type == ppt_tip_pgd)
		report(recovery,
		       (struct pt_event){ ptev_disabled, !has_ip, .variant.disabled.ip = ip });
	else if (packet->type == ppt_tip_pge && has_ip)
		report(recovery, (struct pt_event){ ptev_enabled, .variant.enabled.ip = ip });
	else if (is_async && has_ip)
		report(recovery, (struct pt_event){ ptev_async_branch,
						    .variant.async_branch = { from, ip } });
	return packet->type != ppt_tip_pgd && has_ip &&
	       reach(recovery, packet->type == ppt_tip_pge);
}

/* True if libipt can take over after this packet. */
static bool follow(struct recovery *recovery, const struct pt_packet *packet)
{
	switch (packet->type) {
	case ppt_tip:
	case ppt_tip_pge:
	case ppt_tip_pgd:
		return on_tip(recovery, packet);
	case ppt_fup:
		return on_fup(recovery);
	case ppt_psb:
		recovery->next_fup = FUP_IS_BOUND;
		break;
	case ppt_psbend:
		recovery->next_fup = FUP_IS_ASYNC;
		break;
	case ppt_ovf:
		report(recovery, (struct pt_event){ ptev_overflow, .ip_suppressed = 1 });
		recovery->next_fup = FUP_RESUMES;
		break;
	case ppt_mode:
		if (packet->payload.mode.leaf == pt_mol_tsx && !packet->payload.mode.bits.tsx.abrt)
			recovery->next_fup = FUP_RESUMES;
		break;
	case ppt_ptw:
		report(recovery,
		       (struct pt_event){ ptev_ptwrite, .ip_suppressed = 1,
					  .variant.ptwrite.payload = packet->payload.ptw.payload });
		recovery->next_fup = packet->payload.ptw.ip ? FUP_IS_BOUND : FUP_IS_ASYNC;
		break;
	case ppt_exstop:
		recovery->next_fup = packet->payload.exstop.ip ? FUP_IS_BOUND : FUP_IS_ASYNC;
		break;
	case ppt_mnt:
		report(recovery,
		       (struct pt_event){ ptev_mnt,
					  .variant.mnt.payload = packet->payload.mnt.payload });
		break;
	default:
		break;
	}
	return false;
}

/* Write a PSB+ that ends where the next packet begins, over packets that have been read. */
static uint8_t *forge_psb(const struct recovery *recovery)
{
	const struct packet_clock *clock = &recovery->clock;
	const struct pt_packet none = PACKET(pad);
	const struct pt_packet packets[] = {
		PACKET(psb),
		clock->has_tsc ? PACKET(tsc, .tsc = { clock->has_tma ? clock->base : clock->tsc })
			       : none,
		clock->has_tma ? PACKET(tma, .tma = { .ctc = clock->ctc }) : none,
		clock->core_ratio ? PACKET(cbr, .cbr = { clock->core_ratio }) : none,
		PACKET_MODE(recovery->mode),
		PACKET_IP(fup, recovery->last_ip),
		PACKET(psbend),
	};
	uint8_t psb[RECOVERY_MAX_PSB_SIZE];
	size_t size = packets_encode(psb, sizeof(psb), packets, ARRAY_LEN(packets));
	return memcpy(recovery->packets + recovery->offset - size, psb, size);
}

/* libipt reads one event ahead, so it may have failed with a diversion read but not reported. */
static void catch_up(struct recovery *recovery, const uint8_t *unread)
{
	struct recovery before_diversion = { 0 };
	recovery->is_catching_up = true;
	while (recovery->packets + recovery->offset < unread) {
		struct recovery before = *recovery;
		struct pt_packet packet;
		if (read_packet(recovery, &packet) < 0)
			break;
		follow(recovery, &packet);
		if (recovery->diversions > before.diversions)
			before_diversion = before;
		else if (packet.type == ppt_tip || packet.type == ppt_tip_pge ||
			 packet.type == ppt_tnt_8 || packet.type == ppt_tnt_64)
			before_diversion.decoder = NULL;
	}
	if (before_diversion.decoder && recovery->diversions > recovery->log->diversions) {
		*recovery = before_diversion;
		pt_pkt_sync_set(recovery->decoder, recovery->offset);
	}
	recovery->diversions = recovery->log->diversions;
	recovery->is_catching_up = false;
}

uint8_t *recovery_resume(struct recovery *recovery, const uint8_t *unread)
{
	if (!recovery->decoder)
		recovery->decoder =
			packet_decoder_create(&recovery->log->recording->pt,
					      (struct bytes){ recovery->packets, recovery->size });
	catch_up(recovery, unread);

	struct pt_packet packet;
	int status;
	while ((status = read_packet(recovery, &packet)) >= 0)
		if (follow(recovery, &packet))
			return forge_psb(recovery);
	if (status != -pte_eos)
		flow_log_give_up(recovery->log, (struct flow_error){ .code = -status });
	return NULL;
}
