/* decode/flow/flow_log.h: where a walk over packets reports, and which turns that into a flow.
 *
 * It keeps the time and knows whose instructions these are, so it also tells the walk what code
 * to read. Every way of walking reports here, which is what keeps their results equal.
 */
#ifndef DECODE_FLOW_FLOW_LOG_H
#define DECODE_FLOW_FLOW_LOG_H

#include "decode/code/code.h"
#include "decode/flow/coverage.h"
#include "decode/flow/flow.h"

struct flow_log {
	/* For the walk. */
	const struct recording *recording;
	struct psb_header header, next_header;
	unsigned wants;
	struct flow *flow;
	struct coverage *coverage;
	int coverage_sign; /* -1 to take back what an earlier walk added */
	struct code_view code;
	const struct block *departed; /* it has run, and where it led is not yet known */
	uint64_t count;
	bool is_tracing;
	uint64_t diversions; /* how many events have stopped or redirected the flow */
	bool in_gap;	     /* an error has been noted, and no instruction has followed */

	const struct stream *stream;
	struct flow_stretch stretch;
	const struct turn *turn;
	bool ends_in_loss;
	uint32_t address_count;
	bool must_resume;     /* the stack has not yet been told where flow is */
	bool must_find_owner; /* at the next arrival */

	uint64_t tsc, packet_tsc;
	uint64_t timed_count;	/* instructions before the latest change of time */
	uint64_t reference_tsc; /* for the top byte */
	uint64_t next_psb_tsc, turn_last_tsc;
	uint64_t break_tsc;   /* of the thread's next side-band event */
	uint64_t stopped_tsc; /* when tracing last went off */

	/* For flow_event.c. */
	uint32_t lost_mtc, lost_cyc;
	uint64_t paused_ip;	    /* where tracing last stopped asynchronously */
	uint64_t translating_since; /* or NO_TSC */
	bool pause_is_silent;	    /* no event says that tracing is off */
	enum pt_exec_mode mode;
	unsigned core_ratio;
	bool is_aborting; /* a transaction */
};

void flow_log_begin(struct flow_log *log, const struct recording *recording, struct segment segment,
		    unsigned wants, struct flow *flow);
void flow_log_end(struct flow_log *log);

/* Packets give this time for what follows. Unless the thread `may_switch` here, an estimate that
 * overshoots is held to the end of its turn, so that it cannot disorder the threads. */
void flow_log_time(struct flow_log *log, uint64_t packet_tsc, bool may_switch);

/* Catch up with the side band, which can only happen while tracing is off or in the kernel. */
void flow_log_find_owner(struct flow_log *log, bool will_run);

/* The emulator spent this long on translating the next instruction. */
void flow_log_translation(struct flow_log *log, uint64_t ticks);

/* The first `count` instructions of the block ran. */
void flow_log_run(struct flow_log *log, const struct block *block, unsigned count);

/* The next instruction is at `ip`, which tells where the branch before it went. Call it before
 * each run, once the branch's tick has been given and before any other event. */
void flow_log_arrive(struct flow_log *log, uint64_t ip);

/* `to` may be NULL. */
void flow_log_transfer(struct flow_log *log, enum transfer_kind kind, uint64_t back_ip,
		       const uint64_t *to);

/* Times that rise from the packets' present one, and stay below this, change nothing but the time.
 * A walk may pass them by itself, noting any ticks, and afterwards give only the last two. */
uint64_t flow_log_plain_time_limit(const struct flow_log *log, uint64_t packet_tsc);

/* The time was `earlier_tsc` up to instruction `changed_at`, and is `tsc` since. */
void flow_log_plain_time(struct flow_log *log, uint64_t earlier_tsc, uint64_t changed_at,
			 uint64_t tsc);

/* `ip` may be NULL. */
PRINTF(4, 5)
void flow_log_event(struct flow_log *log, enum event_kind kind, const uint64_t *ip,
		    const char *format, ...);

/* Add to the detail of the latest note, if it is of this kind and no instruction has followed. */
PRINTF(3, 4)
void flow_log_amend(struct flow_log *log, enum event_kind kind, const char *format, ...);

struct flow_address flow_address_at(struct flow_log *log, uint64_t ip);

/* In a gap, a packet gives this address. */
void flow_log_address(struct flow_log *log, uint64_t ip);

/* Errors that libipt has no code for follow its own. */
enum {
	FLOW_OVERFLOW = 1000,
	FLOW_LOST_DATA,
	FLOW_ENDLESS_LOOP,
	FLOW_MISMATCH,
	FLOW_MISSING_ROUNDS,
};

struct flow_error {
	int code; /* a pt_error_code, or one of the above */
	bool has_ip;
	uint64_t ip;
	uint64_t rounds; /* for FLOW_MISSING_ROUNDS */
};

/* Instructions are missing here. */
void flow_log_error(struct flow_log *log, struct flow_error error);

/* The rest of the segment cannot be read: also mark a gap in each thread that ran meanwhile. */
void flow_log_give_up(struct flow_log *log, struct flow_error error);

static inline bool is_diversion(const struct pt_event *event)
{
	return event->type == ptev_disabled || event->type == ptev_async_disabled ||
	       event->type == ptev_async_branch || event->type == ptev_overflow;
}

/* Where flow was, if the event says. */
const uint64_t *diversion_ip(const struct pt_event *event);

/* flow_event.c: libipt's events, in our terms. */
void flow_log_pt_event(struct flow_log *log, const struct pt_event *event);

/* flow_error.c: the name of an error, and a sentence for it. */
const char *flow_error_name(int code);
void flow_error_describe(struct text *text, struct flow_error error, struct code_view *code);

#endif
