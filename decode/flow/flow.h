/* decode/flow/flow.h: what one segment of trace says. It is all that later stages know of packets.
 *
 * Instructions are numbered from 0 within the segment. The result depends on the segment alone,
 * never on what was decoded before it, so any checkpoint can be decoded again on any thread.
 */
#ifndef DECODE_FLOW_FLOW_H
#define DECODE_FLOW_FLOW_H

#include "base/text.h"
#include "decode/flow/block.h"
#include "decode/trace/segment.h"

/* Stretches are always given. */
enum flow_want {
	FLOW_NOTES = 1,
	FLOW_RUNS = 2, /* and ticks */
	FLOW_TRANSFERS = 4,
	FLOW_COVERAGE = 8, /* added to the decoder's */
	FLOW_ADDRESSES = 16,
	FLOW_TICKS = 32,     /* without the runs */
	FLOW_BY_LIBIPT = 64, /* do without the skimmer, which changes nothing but the time taken */
};

/* Faults of time. They make no gap. */
enum tsc_error {
	TSC_BACKWARDS,	 /* held at the time before */
	TSC_IMPLAUSIBLE, /* ignored */
	TSC_LOST_MTC,
	TSC_LOST_CYC,
	TSC_MISSING, /* instructions without a time were given an earlier one */
	TSC_ERROR_COUNT,
};

const char *tsc_error_name(enum tsc_error error);

/* Consecutive instructions and notes of one thread, on one CPU, between side-band events. */
struct flow_stretch {
	const struct thread *thread;
	int32_t cpu;
	uint64_t first, count;
	uint32_t first_note, note_count;
	size_t first_transfer, transfer_count;
	uint64_t begin_tsc;	      /* of its first instruction or note */
	uint64_t first_tsc, last_tsc; /* of its instructions */
	uint64_t translation_ticks;
	uint32_t tsc_errors[TSC_ERROR_COUNT];
};

/* An address that a packet gives in code that is missing. */
struct flow_address {
	uint64_t tsc, ip;
	struct image *image; /* NULL if nothing is mapped there */
	uint64_t offset;
};

/* Add "libc.so.6+0x2724a", with the offset in the file; or nothing, if it has no image. */
void flow_address_format(struct text *text, const struct flow_address *address);

/* An error, an event, or a run of addresses. */
struct flow_note {
	uint64_t before; /* the instruction that follows it */
	uint64_t tsc, ip;
	const char *name; /* a constant, so equal names are equal pointers */
	uint32_t detail;  /* where its string begins in `details` */
	int code;	  /* libipt's pt_error_code, or 0 */
	bool is_error, has_ip;
	bool stands_alone; /* its detail is its own, so it does not join the gap before it */
	uint32_t first_address, address_count; /* a run has no name, and the time of its last */
};

/* The first `count` instructions of a block, executed once. */
struct flow_run {
	const struct block *block;
	uint64_t first : 48;
	uint64_t count : 8;
	uint64_t class : 8; /* of the last of them, as executed */
};

/* A jump to the next instruction goes there either way, and libipt does not say which. */
static inline void flow_run_set_way(struct flow_run *run, bool is_taken)
{
	if (run->class == INSN_COND_JUMP && run->block->target != block_end(run->block))
		run->class = is_taken ? INSN_COND_TAKEN : INSN_COND_NOT_TAKEN;
}

/* The time from instruction `first` on. Before the first tick there is none. */
struct flow_tick {
	uint64_t first, tsc;
	uint64_t translation_ticks;
};

/* A zeroed one is empty. Decoding into it again reuses its memory. */
struct flow {
	uint64_t count;
	uint64_t recovered_from; /* the instructions from this one on follow an error */
	ARRAY(struct flow_stretch) stretches;
	ARRAY(struct flow_note) notes;
	struct text details;
	ARRAY(struct flow_run) runs;
	ARRAY(struct flow_tick) ticks;
	ARRAY(struct transfer) transfers;
	ARRAY(struct flow_address) addresses;
	bool was_skimmed;
};

void flow_deinit(struct flow *flow);

#endif
