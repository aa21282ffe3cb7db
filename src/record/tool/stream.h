/* src/record/tool/stream.h: a software PT unit, which writes one thread's packets at a time. */
#ifndef SRC_RECORD_TOOL_STREAM_H
#define SRC_RECORD_TOOL_STREAM_H

#include "decode/format/own_format.h"
#include "decode/format/pt_writer.h"
#include "src/record/tool/valgrind.h"

enum { RETURN_STACK_DEPTH = 64 }; /* as in the hardware, so decoders hold as many */

/* Translated code updates the next two by itself. */

extern struct return_stack {
	uint64_t top; /* the place of the newest address */
	uint64_t addresses[RETURN_STACK_DEPTH];
} return_stack;

/* A thread's registers, and the start of the shadow copy that Valgrind keeps for tools. That is
 * the cheapest memory for translated code to reach. */
struct guest {
	VexGuestAMD64State registers;
	uint64_t history; /* outcomes that are not yet written, as pt_write_branches takes them */
};

/* A zeroed one with its two ids is a new stream, with tracing off. */
struct stream {
	ThreadId id;
	uint32_t tid;
	bool begun, on, mode_known;
	enum own_remark last_remark; /* since tracing went off */
	uint64_t last_ip, last_tsc;
	uint64_t segment_bytes, segment_blocks; /* since the last PSB */

	/* Of cycles without packets; see cycles.h. */
	uint64_t written_rounds;
	uint64_t round_ip;	 /* if not 0, the packets end here, and rounds are only counted */
	uint64_t missing_rounds; /* since then */
};

/* Direct all that follows to `stream`. Tracing must be off in the one before. */
void stream_select(struct stream *stream);

/* The instruction at `ip` runs next: turn tracing on, unless it is on. */
void stream_resume(Addr ip);

/* Turn tracing off before the instruction at `ip`, unless it is off. */
void stream_interrupt(Addr ip, uint64_t tsc);

/* Turn tracing off after the instruction that entered the kernel, unless it is off. */
void stream_enter_kernel(uint64_t tsc);

/* Say why tracing is off from `tsc` on. */
void stream_remark(enum own_remark remark, uint64_t value, uint64_t tsc);

/* `count` blocks have run since the last stream_resume. */
void stream_ran(uint64_t count);

/* Translated code calls the rest, when the instruction at `ip` can no longer fault. */

/* The history has no room for the outcome of `ip`. */
void trace_full_history(struct guest *guest, Addr ip);
void trace_indirect_jump(struct guest *guest, Addr ip, Addr target);
void trace_indirect_call(struct guest *guest, Addr ip, Addr target, Addr return_address);
void trace_return(struct guest *guest, Addr ip, Addr target);
void trace_trap(void);

/* Before and after the branch at `ip` that stands for a cycle without packets. */
void trace_round_ends(struct guest *guest, Addr ip);
void trace_round_begins(struct guest *guest, Addr ip, Addr target);

/* Valgrind goes to `target` where a processor would go to `expected`. */
void trace_detour(Addr expected, Addr target);

#endif
