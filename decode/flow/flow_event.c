/* decode/flow/flow_event.c: libipt's events, as the state and notes of a flow. */
#include <inttypes.h>

#include "decode/flow/flow_log.h"
#include "decode/flow/remark.h"
#include "decode/format/packets.h"

/* Where the code is missing, no instruction beside the event will say where it was. */
static void log_at(struct flow_log *log, enum event_kind kind, uint64_t ip)
{
	DEINIT(text_deinit) struct text place = { 0 };
	if ((log->wants & FLOW_NOTES) && !code_at(&log->code, ip).size) {
		struct flow_address address = flow_address_at(log, ip);
		flow_address_format(&place, &address);
	}
	flow_log_event(log, kind, &ip, "%s", place.length ? text_string(&place) : "");
}

static void on_enabled(struct flow_log *log, uint64_t ip)
{
	flow_log_find_owner(log, true);
	remark_end(log);
	log->is_tracing = log->must_resume = true;
	if (!log->pause_is_silent)
		log_at(log, EVENT_TRACE_ON, ip);
	log->pause_is_silent = false;
}

static void on_disabled(struct flow_log *log, const struct pt_event *event)
{
	const uint64_t *ip = event->ip_suppressed ? NULL : &event->variant.disabled.ip;
	uint64_t back_ip = log->departed ? block_end(TAKE(log->departed)) : 0;
	flow_log_transfer(log, TRANSFER_PAUSE, ip ? *ip : back_ip, NULL);
	flow_log_event(log, EVENT_TRACE_OFF, ip, "%s", ip ? "left the traced code" : "");
	log->is_tracing = false;
	log->stopped_tsc = log->tsc;
}

static void on_async_disabled(struct flow_log *log, uint64_t ip)
{
	flow_log_transfer(log, TRANSFER_PAUSE, ip, NULL);
	log->paused_ip = ip;
	log->stopped_tsc = log->tsc;
	/* The emulator has no interrupts. Its remarks say what this is. */
	log->pause_is_silent = log->recording->is_emulated;
	if (!log->pause_is_silent) {
		log_at(log, EVENT_INTERRUPT, ip);
		flow_log_event(log, EVENT_TRACE_OFF, NULL, "%s", "");
	}
	log->is_tracing = false;
}

static void on_async_branch(struct flow_log *log, uint64_t from, uint64_t to)
{
	flow_log_transfer(log, log->is_aborting ? TRANSFER_INDIRECT_JUMP : TRANSFER_ENTER, from,
			  &to);
	if (!log->is_aborting)
		flow_log_event(log, EVENT_INTERRUPT, &from, "to %" PRIx64, to);
}

static void on_overflow(struct flow_log *log, const struct pt_event *event)
{
	const uint64_t *ip = event->ip_suppressed ? NULL : &event->variant.overflow.ip;
	const struct turn *turn = log->turn;
	flow_log_error(log, (struct flow_error){ .code = FLOW_OVERFLOW });
	flow_log_find_owner(log, ip);
	log->is_tracing = ip;
	if (log->turn != turn && ip)
		flow_log_error(log, (struct flow_error){ .code = FLOW_OVERFLOW });
	flow_log_event(log, EVENT_OVERFLOW, ip, "%s", "");
}

static void on_mode(struct flow_log *log, enum pt_exec_mode mode)
{
	if (log->mode != ptem_unknown && log->mode != mode)
		flow_log_event(log, EVENT_MODE_CHANGE, NULL, "%u-bit", mode_bits(mode));
	log->mode = mode;
}

static void on_transaction(struct flow_log *log, const struct pt_event *event)
{
	if (event->status_update || event->ip_suppressed)
		return;
	flow_log_event(log, EVENT_TRANSACTION, &event->variant.tsx.ip, "%s",
		       event->variant.tsx.aborted ? "aborted: what ran since it began was undone"
		       : event->variant.tsx.speculative ? "begins"
							: "commits");
}

static void on_frequency(struct flow_log *log, unsigned ratio)
{
	if (log->core_ratio && log->core_ratio != ratio)
		flow_log_event(log, EVENT_FREQUENCY, NULL, "%u MHz", ratio * 100);
	log->core_ratio = ratio;
}

static void on_power(struct flow_log *log, const struct pt_event *event)
{
	/* C-states are numbered from 0 for C1, as MWAIT's hints are. */
	if (event->type == ptev_exstop)
		flow_log_event(log, EVENT_POWER, NULL, "execution stopped");
	else if (event->type == ptev_mwait)
		flow_log_event(log, EVENT_POWER, NULL, "mwait, hints 0x%" PRIx32,
			       event->variant.mwait.hints);
	else if (event->type == ptev_pwre)
		flow_log_event(log, EVENT_POWER, NULL, "entered C%d",
			       (event->variant.pwre.state + 1) & 15);
	else
		flow_log_event(log, EVENT_POWER, NULL, "woke from C%d%s",
			       (event->variant.pwrx.deepest + 1) & 15,
			       event->variant.pwrx.interrupt ? " by an interrupt"
			       : event->variant.pwrx.store   ? " by a store"
							     : "");
}

/* libipt counts from the last packet that put the clock right. */
static void count_losses(struct flow_log *log, enum tsc_error error, uint32_t *seen, uint32_t now)
{
	log->stretch.tsc_errors[error] += now >= *seen ? now - *seen : now;
	*seen = now;
}

static void take_time(struct flow_log *log, const struct pt_event *event)
{
	/* A thread in user code keeps its CPU until it is seen to leave, or until packets are lost.
	 */
	bool in_kernel = event->type == ptev_tick && is_kernel_address(event->variant.tick.ip);
	/* A MODE packet comes before the TIP that it is reported after. */
	if (event->has_tsc && event->type != ptev_exec_mode) {
		flow_log_time(log, event->tsc,
			      in_kernel || !log->is_tracing || event->type == ptev_overflow);
		count_losses(log, TSC_LOST_MTC, &log->lost_mtc, event->lost_mtc);
		count_losses(log, TSC_LOST_CYC, &log->lost_cyc, event->lost_cyc);
	}
	if (in_kernel)
		log->must_find_owner = log->tsc > log->turn_last_tsc || log->tsc >= log->break_tsc;
	else if (!log->is_tracing && event->type != ptev_enabled)
		flow_log_find_owner(log, false);
}

const uint64_t *diversion_ip(const struct pt_event *event)
{
	if (event->type == ptev_async_branch)
		return &event->variant.async_branch.from;
	if (event->type == ptev_async_disabled)
		return &event->variant.async_disabled.at;
	return event->type == ptev_disabled && !event->ip_suppressed ? &event->variant.disabled.ip
								     : NULL;
}

void flow_log_pt_event(struct flow_log *log, const struct pt_event *event)
{
	if (diversion_ip(event))
		flow_log_arrive(log, *diversion_ip(event));
	take_time(log, event);
	log->diversions += is_diversion(event);
	switch (event->type) {
	case ptev_enabled:
		on_enabled(log, event->variant.enabled.ip);
		break;
	case ptev_disabled:
		on_disabled(log, event);
		break;
	case ptev_async_disabled:
		on_async_disabled(log, event->variant.async_disabled.at);
		break;
	case ptev_async_branch:
		on_async_branch(log, event->variant.async_branch.from,
				event->variant.async_branch.to);
		break;
	case ptev_overflow:
		on_overflow(log, event);
		break;
	case ptev_exec_mode:
		on_mode(log, event->variant.exec_mode.mode);
		break;
	case ptev_tsx:
		on_transaction(log, event);
		break;
	case ptev_stop:
		flow_log_event(log, EVENT_TRACE_STOP, NULL, "a stop filter matched");
		break;
	case ptev_vmcs:
	case ptev_async_vmcs:
		if (!event->status_update)
			flow_log_event(log, EVENT_VM_CHANGE, NULL, "VMCS 0x%" PRIx64,
				       event->variant.vmcs.base);
		break;
	case ptev_exstop:
	case ptev_mwait:
	case ptev_pwre:
	case ptev_pwrx:
		on_power(log, event);
		break;
	case ptev_ptwrite:
		flow_log_event(log, EVENT_PTWRITE,
			       event->ip_suppressed ? NULL : &event->variant.ptwrite.ip,
			       "0x%" PRIx64, event->variant.ptwrite.payload);
		break;
	case ptev_cbr:
		on_frequency(log, event->variant.cbr.ratio);
		break;
	case ptev_mnt:
		if (log->recording->is_emulated)
			remark_log(log, event->variant.mnt.payload);
		break;
	default:
		break;
	}
	log->is_aborting = event->type == ptev_tsx && event->variant.tsx.aborted;
}
