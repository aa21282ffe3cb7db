#include "src/record/tool/stream.h"

#include "src/record/tool/channel.h"

enum {
	/* A segment is decoded whole, so both its bytes and its work are bounded. */
	SEGMENT_BYTES = 12 << 10,
	SEGMENT_BLOCKS = 64 << 10,

	/* In each thread. A round takes 14 bytes, and this many calls overflow a stack of 8 MiB. */
	MOST_WRITTEN_ROUNDS = 1 << 20,
};

/* Marks a free place on the return stack. No code can be at this address. */
#define NO_RETURN 0x8badca11f00dca11u

struct return_stack return_stack;

static struct stream *current;
static _Alignas(8) uint8_t packets[4 * STAMP_BYTES];
static struct pt_writer pt = { .at = packets };
static bool segment_is_new; /* it began while the present blocks were running */

static void forget_returns(void)
{
	if (return_stack.addresses[return_stack.top] == NO_RETURN)
		return;
	for (int i = 0; i < RETURN_STACK_DEPTH; i++)
		return_stack.addresses[i] = NO_RETURN;
}

static void clear_history(void)
{
	uint64_t history = PT_NO_BRANCHES;
	VG_(set_shadow_regs_area)(current->id, 1, 0, sizeof(history), (UChar *)&history);
}

/* For callers that have no struct guest. */
static void write_history(void)
{
	uint64_t history;
	VG_(get_shadow_regs_area)(current->id, (UChar *)&history, 1, 0, sizeof(history));
	pt_write_branches(&pt, history);
	clear_history();
}

static void write_time(uint64_t tsc)
{
	current->last_tsc = MAX(current->last_tsc, tsc);
	pt_write_tsc(&pt, current->last_tsc);
}

static void send_packets(Addr ip)
{
	struct note note = {
		.kind = NOTE_TRACE,
		.size = pt.at - packets,
		.tid = current->tid,
		.value = current->on,
		.tsc = current->last_tsc,
		.address = ip,
	};
	send_note(note, packets);
	current->segment_bytes += note.size;
	current->round_ip = 0;
	pt.at = packets;
}

static bool segment_is_full(void)
{
	return !current->begun || current->segment_bytes >= SEGMENT_BYTES ||
	       current->segment_blocks >= SEGMENT_BLOCKS;
}

static void begin_segment(Addr ip, uint64_t tsc)
{
	pt_write_psb(&pt);
	write_time(tsc);
	if (current->on) {
		pt_write_mode_64(&pt);
		pt_write_whole_ip(&pt, PT_FUP, ip); /* perf misreads a compressed one */
	}
	pt_write_psbend(&pt);

	forget_returns();
	current->begun = segment_is_new = true;
	current->mode_known = current->on;
	current->segment_bytes = current->segment_blocks = 0;
}

static void turn_on(Addr ip)
{
	if (segment_is_full())
		begin_segment(0, now());
	write_time(now());
	if (!current->mode_known)
		pt_write_mode_64(&pt);
	pt_write_ip(&pt, PT_TIP_PGE, ip);
	current->on = current->mode_known = true;
	current->last_remark = 0;
	clear_history();
}

/* A slow disk must not pass for a slow program. */
static void await_collector(Addr ip)
{
	uint64_t tsc = now();
	stream_interrupt(ip, tsc);
	stream_remark(REMARK_RECORDER_WAIT, 0, tsc);
	channel_await();
	turn_on(ip);
}

/* Stamp the time and send the packets, with no history and `ip` about to run. */
static __attribute__((noinline)) void checkpoint(Addr ip)
{
	if (channel_is_crowded())
		await_collector(ip);
	else if (segment_is_full())
		begin_segment(ip, now());
	else
		write_time(now());
	send_packets(ip);
}

void stream_select(struct stream *stream)
{
	if (current)
		current->last_ip = pt.last_ip;
	current = stream;
	pt.last_ip = stream->last_ip;
	forget_returns();
}

void stream_resume(Addr ip)
{
	if (!current->on) {
		turn_on(ip);
	} else if (current->segment_blocks >= SEGMENT_BLOCKS && !current->missing_rounds) {
		write_history();
		checkpoint(ip);
	}
	segment_is_new = false;
}

static void turn_off(void)
{
	pt_write_disable(&pt);
	current->on = false;
	send_packets(0);
}

void stream_interrupt(Addr ip, uint64_t tsc)
{
	if (!current->on)
		return;
	write_history();
	write_time(tsc);
	pt_write_ip(&pt, PT_FUP, ip);
	turn_off();
	if (current->missing_rounds)
		stream_remark(REMARK_MISSING_ROUNDS, current->missing_rounds, tsc);
	current->missing_rounds = 0;
}

void stream_enter_kernel(uint64_t tsc)
{
	if (!current->on)
		return;
	write_history();
	write_time(tsc);
	turn_off();
}

void stream_remark(enum own_remark remark, uint64_t value, uint64_t tsc)
{
	tl_assert(!current->on);
	if (!current->begun)
		begin_segment(0, tsc);
	else if (tsc > current->last_tsc)
		write_time(tsc);
	pt_write_mnt(&pt, remark | value << 8);
	current->last_remark = remark;
	send_packets(0);
}

void stream_ran(uint64_t count)
{
	if (!segment_is_new)
		current->segment_blocks += count;
}

static inline void catch_up(struct guest *guest, Addr ip)
{
	pt_write_branches(&pt, guest->history);
	guest->history = PT_NO_BRANCHES;
	if (unlikely(pt.at >= packets + STAMP_BYTES))
		checkpoint(ip);
}

void trace_full_history(struct guest *guest, Addr ip)
{
	catch_up(guest, ip);
}

void trace_indirect_jump(struct guest *guest, Addr ip, Addr target)
{
	catch_up(guest, ip);
	pt_write_ip(&pt, PT_TIP, target);
}

void trace_indirect_call(struct guest *guest, Addr ip, Addr target, Addr return_address)
{
	trace_indirect_jump(guest, ip, target);
	return_stack.top = (return_stack.top + 1) % RETURN_STACK_DEPTH;
	return_stack.addresses[return_stack.top] = return_address;
}

void trace_return(struct guest *guest, Addr ip, Addr target)
{
	if (unlikely(guest->history >> PT_MOST_BRANCHES))
		catch_up(guest, ip);
	if (likely(return_stack.addresses[return_stack.top] == target)) {
		return_stack.addresses[return_stack.top] = NO_RETURN;
		return_stack.top = (return_stack.top - 1) % RETURN_STACK_DEPTH;
		guest->history = guest->history << 1 | 1;
	} else {
		/* Here perf pops its stack and libipt does not, so nothing older is safe to use. */
		forget_returns();
		trace_indirect_jump(guest, ip, target);
	}
}

/* Turn tracing off and on before `ip`, which makes a decoder walk as far as that. */
static void pin(struct guest *guest, Addr ip)
{
	catch_up(guest, ip);
	pt_write_ip(&pt, PT_FUP, ip);
	pt_write_disable(&pt);
	pt_write_ip(&pt, PT_TIP_PGE, ip);
}

/* Code that was rewritten may no longer be a cycle, and then there are packets to show it. */
static bool only_counts_rounds(const struct guest *guest)
{
	return current->round_ip && guest->history == PT_NO_BRANCHES && pt.at == packets;
}

static void count_missing_round(void)
{
	static bool has_warned;
	if (!has_warned)
		VG_(umsg)(LOG_ROUNDS "\n");
	has_warned = true;
	current->missing_rounds++;
}

void trace_round_ends(struct guest *guest, Addr ip)
{
	if (!only_counts_rounds(guest))
		pin(guest, ip);
}

void trace_round_begins(struct guest *guest, Addr ip, Addr target)
{
	if (only_counts_rounds(guest) && current->round_ip == target) {
		count_missing_round();
		return;
	}
	/* A decoder is at both ends of a branch to itself at once, so no packet can make it run. */
	bool is_alone = ip == target;
	if (!is_alone)
		pin(guest, target);
	if (!is_alone && current->written_rounds++ < MOST_WRITTEN_ROUNDS)
		return;
	checkpoint(target);
	current->round_ip = target;
	if (is_alone)
		count_missing_round();
}

void trace_trap(void)
{
	stream_enter_kernel(now());
}

void trace_detour(Addr expected, Addr target)
{
	uint64_t tsc = now();
	stream_interrupt(expected, tsc);
	stream_remark(REMARK_REDIRECT, 0, tsc);
	stream_resume(target);
}
