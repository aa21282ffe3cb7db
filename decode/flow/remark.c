#include "decode/flow/remark.h"

#include <inttypes.h>
#include <seccomp.h>

#include "base/signal_name.h"
#include "decode/format/own_format.h"

static void log_syscall(struct flow_log *log, uint64_t number)
{
	if (!(log->wants & FLOW_NOTES))
		return;
	CLEANUP(free)
	char *name = seccomp_syscall_resolve_num_arch(SCMP_ARCH_X86_64, number & INT32_MAX);
	if (name)
		flow_log_amend(log, EVENT_TRACE_OFF, "system call %s", name);
	else
		flow_log_amend(log, EVENT_TRACE_OFF, "system call %" PRIu64, number);
}

static void log_signal(struct flow_log *log, uint64_t value)
{
	unsigned flags = value >> 8 & 0xff;
	flow_log_event(log, EVENT_SIGNAL,
		       log->pause_is_silent || (flags & REMARK_SIGNAL_FAULT) ? &log->paused_ip
									     : NULL,
		       "%s, %s%s", signal_name(value & 0xff).text,
		       flags & REMARK_SIGNAL_FATAL ? "fatal" : "handled",
		       flags & REMARK_SIGNAL_FAULT ? ", a fault" : "");
}

static void log_wait(struct flow_log *log, const char *why)
{
	flow_log_event(log, EVENT_EMULATOR_WAIT, NULL, "%s", why);
	log->pause_is_silent = false;
}

void remark_end(struct flow_log *log)
{
	if (log->translating_since != NO_TSC)
		flow_log_translation(log, log->tsc - log->translating_since);
	log->translating_since = NO_TSC;
}

void remark_log(struct flow_log *log, uint64_t payload)
{
	remark_end(log);
	uint64_t value = payload >> 8;
	switch (payload & 0xff) {
	case REMARK_SYSCALL:
		log_syscall(log, value);
		break;
	case REMARK_TRANSLATING:
		log->translating_since = log->tsc;
		break;
	case REMARK_LOCK_WAIT:
		log_wait(log, "ready, but the emulator runs one thread at a time");
		break;
	case REMARK_RECORDER_WAIT:
		log_wait(log, "waiting for the recorder to save code or packets");
		break;
	case REMARK_SIGNAL:
		log_signal(log, value);
		break;
	case REMARK_FAULT_ADDRESS:
		flow_log_amend(log, EVENT_SIGNAL, " at address 0x%" PRIx64,
			       (uint64_t)((int64_t)payload >> 8));
		break;
	case REMARK_REDIRECT:
		flow_log_event(log, EVENT_EMULATOR_CODE, NULL,
			       "the emulator stood in for the kernel's code");
		break;
	case REMARK_MISSING_ROUNDS:
		flow_log_error(log, (struct flow_error){ FLOW_MISSING_ROUNDS, true, log->paused_ip,
							 value });
		break;
	case REMARK_STOPPED:
		flow_log_event(log, EVENT_TRACE_STOP, NULL,
			       "recording stopped here and the program ran on");
		break;
	}
}
