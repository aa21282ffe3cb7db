/* storage/instructions.h: the instructions that a thread ran, by index.
 *
 * Each call decodes at most one chunk, whatever the length of the recording. The index keeps the
 * latest few, so going through neighbours in either direction costs nanoseconds each.
 */
#ifndef STORAGE_INSTRUCTIONS_H
#define STORAGE_INSTRUCTIONS_H

#include "decode/flow/block.h"
#include "storage/index.h"

enum { NO_CPU = -1 };

/* One execution of an instruction. */
struct executed {
	struct instruction insn;    /* its class says which way a conditional jump went */
	uint64_t tsc;		    /* the last timestamp before it, so a lower bound; or NO_TSC */
	uint64_t translation_ticks; /* spent by the emulator, just before it, on translating code */
	uint64_t code_id;	    /* never 0; executions that share one are of the same code */
	int32_t cpu;
	bool recovered;
	/* So many neighbours on each side are *alike*: their code_id goes up by one with their idx,
	 * and they have the same tsc, cpu and `recovered`. */
	uint8_t alike_before, alike_after;
};

/* `idx` is below the thread's insn_count, here and below. */
MUST_CHECK struct error *instruction_at(struct index *index, uint32_t thread, uint64_t idx,
					struct executed *out);

/* As in struct executed. */
struct insn_time {
	uint64_t tsc, translation_ticks;
};

/* The index keeps the times of hundreds of chunks, so this suits a timeline better. */
MUST_CHECK struct error *insn_time_at(struct index *index, uint32_t thread, uint64_t idx,
				      struct insn_time *out);

/* One execution of the first `count` instructions of a block. */
struct run {
	const struct block *block; /* valid until the next call on the index */
	uint64_t first_idx;
	unsigned count;
};

/* The run that holds `idx`: the quick way through many instructions. */
MUST_CHECK struct error *run_at(struct index *index, uint32_t thread, uint64_t idx,
				struct run *out);

/* All the consecutive instructions that share a TSC. Its neighbours hold first_idx - 1 and
 * end_idx. */
struct tsc_range {
	uint64_t first_idx, end_idx;
	uint64_t tsc;
};

/* The functions below need a thread with timestamps. */

MUST_CHECK struct error *tsc_range_at(struct index *index, uint32_t thread, uint64_t idx,
				      struct tsc_range *out);

/* How many of the thread's instructions are at or before `tsc`. */
MUST_CHECK struct error *instructions_until(struct index *index, uint32_t thread, uint64_t tsc,
					    uint64_t *count);

/* An estimate of the same that decodes nothing, for overviews. It never falls as `tsc` rises. */
MUST_CHECK struct error *instructions_until_roughly(struct index *index, uint32_t thread,
						    uint64_t tsc, uint64_t *count);

#endif
