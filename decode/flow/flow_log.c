#include "decode/flow/flow_log.h"

/* The kernel starts a thread's tracing a little before it records the switch to that thread. */
enum { SWITCH_LEAD_TICKS = 100000 };

static bool stretch_is_empty(const struct flow_log *log)
{
	return log->count == log->stretch.first && !log->stretch.note_count &&
	       log->flow->transfers.count == log->stretch.first_transfer;
}

/* Give the present time to the instructions that ran since it last changed. */
static void settle_time(struct flow_log *log)
{
	if (log->count == log->timed_count)
		return;
	if (log->timed_count == log->stretch.first)
		log->stretch.first_tsc = log->tsc;
	log->stretch.last_tsc = log->tsc;
	log->timed_count = log->count;
}

/* End the stretch, and begin another for the same thread. */
static void cut_stretch(struct flow_log *log)
{
	settle_time(log);
	struct flow_stretch *stretch = &log->stretch;
	if (!stretch_is_empty(log)) {
		stretch->count = log->count - stretch->first;
		stretch->transfer_count = log->flow->transfers.count - stretch->first_transfer;
		array_add(&log->flow->stretches, *stretch);
		*stretch = (struct flow_stretch){ .thread = stretch->thread,
						  .cpu = stretch->cpu,
						  .first = log->count };
	}
	stretch->first_note = log->flow->notes.count;
	stretch->first_transfer = log->flow->transfers.count;
	stretch->begin_tsc = log->tsc;
	log->must_resume = true;
}

static bool follows_schedule(const struct flow_log *log)
{
	return log->turn && log->turn != &log->stream->schedule->overall;
}

/* Code changes in the kernel. Without MTC or CYC, a visit there can leave the clock behind. */
static void choose_code(struct flow_log *log)
{
	const struct recording *recording = log->recording;
	bool clock_may_lag = recording->has_coarse_time &&
			     (recording->traces_kernel || log->tsc == log->stopped_tsc);
	struct window window = { log->tsc,
				 clock_may_lag ? log->next_psb_tsc ?: UINT64_MAX : log->tsc };
	window.until_tsc = MAX(window.until_tsc, log->tsc);
	const struct thread *has_code = log->turn ? log->turn->thread : NULL;
	tasks_view_code(&recording->tasks, has_code ? has_code->process : NULL, window, &log->code);
}

static void look_ahead(struct flow_log *log)
{
	const struct thread *thread = log->stretch.thread;
	size_t next = BISECT(i, thread->events.count, thread->events.at[i].tsc > log->tsc);
	log->break_tsc = next < thread->events.count ? thread->events.at[next].tsc : UINT64_MAX;
	choose_code(log);
}

static void move_time(struct flow_log *log, uint64_t tsc)
{
	settle_time(log);
	log->tsc = log->code.tsc = tsc;
	if (stretch_is_empty(log))
		log->stretch.begin_tsc = tsc;

	struct flow *flow = log->flow;
	if (flow->ticks.count && array_last(&flow->ticks)->first == log->count)
		array_last(&flow->ticks)->tsc = tsc;
	else if (log->wants & (FLOW_RUNS | FLOW_TICKS))
		array_add(&flow->ticks, { log->count, tsc });
}

void flow_log_time(struct flow_log *log, uint64_t packet_tsc, bool may_switch)
{
	uint64_t tsc = tsc_extend(packet_tsc, log->reference_tsc);
	if (!tsc_is_plausible(tsc, log->next_psb_tsc)) {
		log->stretch.tsc_errors[TSC_IMPLAUSIBLE]++;
		return;
	}
	/* Recovery restarts libipt's clock from a little earlier, which is no fault of the trace.
	 */
	if (tsc < log->packet_tsc && log->flow->recovered_from == UINT64_MAX)
		log->stretch.tsc_errors[TSC_BACKWARDS]++;
	log->packet_tsc = tsc;
	if (!may_switch)
		tsc = MIN(tsc, log->turn_last_tsc);
	if (tsc > log->tsc)
		move_time(log, tsc);
}

uint64_t flow_log_plain_time_limit(const struct flow_log *log, uint64_t packet_tsc)
{
	if (log->tsc != log->packet_tsc || log->tsc != tsc_extend(packet_tsc, log->reference_tsc) ||
	    log->tsc == NO_TSC || log->timed_count == log->stretch.first || log->lost_cyc)
		return 0;
	return MIN(MIN(log->turn_last_tsc, log->break_tsc), log->next_psb_tsc ?: INT64_MAX);
}

void flow_log_plain_time(struct flow_log *log, uint64_t earlier_tsc, uint64_t changed_at,
			 uint64_t tsc)
{
	log->stretch.last_tsc = earlier_tsc;
	log->timed_count = changed_at;
	log->tsc = log->packet_tsc = log->code.tsc = tsc;
}

void flow_log_translation(struct flow_log *log, uint64_t ticks)
{
	log->stretch.translation_ticks += ticks;
	if (log->flow->ticks.count)
		array_last(&log->flow->ticks)->translation_ticks += ticks;
}

static void take_turn(struct flow_log *log, const struct turn *turn)
{
	cut_stretch(log);
	log->turn = turn;
	log->in_gap = false;
	log->stretch.thread =
		turn && turn->owner == OWNER_KNOWN ? turn->thread : log->recording->unknown_thread;
	log->stretch.cpu = log->stream->cpu >= 0 || !turn ? log->stream->cpu : turn->cpu;
	if (turn && log->tsc != NO_TSC && turn->tsc > log->tsc)
		move_time(log, turn->tsc);
	const struct turn *next =
		follows_schedule(log) ? schedule_next(log->stream->schedule, turn) : NULL;
	log->turn_last_tsc = next && next->tsc > log->tsc ? next->tsc - 1 : UINT64_MAX;
	look_ahead(log);
}

static const struct turn *turn_now(const struct flow_log *log, bool will_run)
{
	const struct schedule *schedule = log->stream->schedule;
	if (!schedule->turns.count)
		return NULL;
	if (log->tsc == NO_TSC || !clock_has_rate(&log->recording->clock))
		return &schedule->overall;
	/* Only at a PSB is the time then known, and only user code keeps its thread from there. */
	if (log->recording->has_blind_switches && will_run &&
	    (log->turn || log->recording->traces_kernel))
		return schedule_throughout(schedule, log->tsc, log->next_psb_tsc ?: UINT64_MAX);

	const struct turn *turn = schedule_at(schedule, log->tsc),
			  *next = schedule_next(schedule, turn);
	if (turn->owner != OWNER_NONE || !will_run)
		return turn;
	if (next && next->tsc - log->tsc <= SWITCH_LEAD_TICKS)
		return next;
	/* The kernel also goes on tracing a little after it records the switch away. */
	return log->is_tracing && log->turn ? log->turn : turn;
}

void flow_log_find_owner(struct flow_log *log, bool will_run)
{
	const struct turn *turn = turn_now(log, will_run);
	if (turn != log->turn) {
		take_turn(log, turn);
	} else if (log->tsc >= log->break_tsc) {
		cut_stretch(log);
		look_ahead(log);
	} else if (will_run && (log->tsc == log->stopped_tsc || log->code.window.until_tsc)) {
		choose_code(log);
	}
}

void flow_log_begin(struct flow_log *log, const struct recording *recording, struct segment segment,
		    unsigned wants, struct flow *flow)
{
	const struct stream *stream = &recording->streams.at[segment.stream];
	uint64_t end = segment.offset + segment.size;
	*log = (struct flow_log){
		.recording = recording,
		.header = psb_header_at(recording, stream, segment.offset),
		.wants = wants,
		.flow = flow,
		.stream = stream,
		.ends_in_loss = stream_loses_before(stream, end),
		.reference_tsc = stream_extent_at(stream, segment.offset)->reference,
		.break_tsc = UINT64_MAX,
		.coverage_sign = 1,
	};
	if (!log->ends_in_loss)
		log->next_header = psb_header_at(recording, stream, end);
	log->next_psb_tsc = log->next_header.tsc ?: stream_tsc_from(recording, stream, end);

	flow->stretches.count = flow->notes.count = flow->runs.count = flow->ticks.count = 0;
	flow->details.length = flow->transfers.count = flow->addresses.count = 0;
	array_reserve(&flow->transfers, 0);
	flow->recovered_from = UINT64_MAX;
	if (log->header.tsc != NO_TSC)
		flow_log_time(log, log->header.tsc, true);
	take_turn(log, turn_now(log, log->header.is_tracing));
	log->is_tracing = log->header.is_tracing;
}

void flow_log_end(struct flow_log *log)
{
	if (log->ends_in_loss)
		flow_log_give_up(log, (struct flow_error){ .code = FLOW_LOST_DATA });
	cut_stretch(log);
	log->flow->count = log->count;
	log->flow->recovered_from = MIN(log->flow->recovered_from, log->count);
}

/* The caller then adds the note's detail, with its NUL. NULL if notes are not wanted. */
static struct flow_note *add_note(struct flow_log *log, const char *name, const uint64_t *ip)
{
	log->stretch.note_count++;
	if (!(log->wants & FLOW_NOTES))
		return NULL;
	return array_add(&log->flow->notes, {
						    .before = log->count,
						    .tsc = log->tsc,
						    .ip = ip ? *ip : 0,
						    .has_ip = ip,
						    .name = name,
						    .detail = log->flow->details.length,
					    });
}

void flow_log_event(struct flow_log *log, enum event_kind kind, const uint64_t *ip,
		    const char *format, ...)
{
	/* Between threads, a CPU's changes of frequency and power belong to none. */
	bool is_nobodys = !log->is_tracing && log->turn && log->turn->owner == OWNER_NONE;
	if (is_nobodys || !add_note(log, event_name(kind), ip))
		return;
	va_list args;
	va_start(args, format);
	text_vprintf(&log->flow->details, format, args);
	va_end(args);
	text_add_char(&log->flow->details, '\0');
}

void flow_log_amend(struct flow_log *log, enum event_kind kind, const char *format, ...)
{
	struct flow *flow = log->flow;
	const struct flow_note *last = flow->notes.count ? array_last(&flow->notes) : NULL;
	if (!last || last->name != event_name(kind) || last->before != log->count)
		return;
	flow->details.length--;
	va_list args;
	va_start(args, format);
	text_vprintf(&flow->details, format, args);
	va_end(args);
	text_add_char(&flow->details, '\0');
}

struct flow_address flow_address_at(struct flow_log *log, uint64_t ip)
{
	const struct mapping *mapping = code_mapping(&log->code, ip);
	return (struct flow_address){ log->tsc, ip, mapping ? mapping->image : NULL,
				      mapping ? mapping->offset + (ip - mapping->start) : 0 };
}

void flow_log_address(struct flow_log *log, uint64_t ip)
{
	struct flow *flow = log->flow;
	if (log->wants & FLOW_ADDRESSES)
		array_add(&flow->addresses, flow_address_at(log, ip));
	bool goes_on = flow->notes.count > log->stretch.first_note &&
		       array_last(&flow->notes)->address_count;
	struct flow_note *run = goes_on ? array_last(&flow->notes) : add_note(log, NULL, NULL);
	if (run) {
		run->first_address = log->address_count - run->address_count++;
		run->tsc = log->tsc;
	}
	log->address_count++;
}

void flow_log_error(struct flow_log *log, struct flow_error error)
{
	log->in_gap = true;
	log->departed = NULL;
	log->must_resume = true;
	flow_log_transfer(log, error.code == FLOW_LOST_DATA ? TRANSFER_LOSS : TRANSFER_GAP, 0,
			  NULL);
	struct flow_note *note =
		add_note(log, flow_error_name(error.code), error.has_ip ? &error.ip : NULL);
	if (!note)
		return;
	note->is_error = true;
	note->stands_alone = error.code == FLOW_MISSING_ROUNDS;
	note->code = error.code < FLOW_OVERFLOW ? error.code : 0;
	flow_error_describe(&log->flow->details, error, &log->code);
	text_add_char(&log->flow->details, '\0');
}

void flow_log_give_up(struct flow_log *log, struct flow_error error)
{
	flow_log_error(log, error);
	log->is_tracing = false;
	if (log->stream->cpu < 0 || !follows_schedule(log))
		return;

	error.has_ip = false;
	uint64_t until = log->next_psb_tsc ?: UINT64_MAX;
	for (const struct turn *turn;
	     (turn = schedule_next(log->stream->schedule, log->turn)) && turn->tsc < until;) {
		take_turn(log, turn);
		if (turn->owner != OWNER_NONE)
			flow_log_error(log, error);
	}
}
