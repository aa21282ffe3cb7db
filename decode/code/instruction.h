/* decode/code/instruction.h: one instruction as it stands in memory. */
#ifndef DECODE_CODE_INSTRUCTION_H
#define DECODE_CODE_INSTRUCTION_H

#include <stdbool.h>
#include <stdint.h>

struct image;

enum { MAX_INSN_SIZE = 15 };

enum insn_class {
	INSN_OTHER,
	INSN_CALL,
	INSN_RETURN,
	INSN_JUMP,
	INSN_COND_JUMP, /* in memory, or where the trace does not give the direction */
	INSN_COND_TAKEN,
	INSN_COND_NOT_TAKEN,
	INSN_FAR_CALL, /* system calls too */
	INSN_FAR_RETURN,
	INSN_FAR_JUMP,
	INSN_PTWRITE,
};

/* As in SQL: "call", "cond_not_taken". */
const char *insn_class_name(enum insn_class class);

struct instruction {
	uint64_t ip;
	struct image *image; /* lasts as long as the recording is open */
	uint64_t offset;     /* in the image */
	enum insn_class class;
	uint8_t bits; /* 16, 32 or 64 */
	uint8_t size;
	uint8_t bytes[MAX_INSN_SIZE]; /* only the first `size` are its own */
	bool is_direct;		      /* a branch that holds its `target` */
	uint64_t target;
};

#endif
