/* decode/names/disassembler.h: instructions as Intel-syntax text. Flow never depends on it. */
#ifndef DECODE_NAMES_DISASSEMBLER_H
#define DECODE_NAMES_DISASSEMBLER_H

#include "base/cleanup.h"
#include "decode/code/instruction.h"

/* Use one from one thread at a time. */
struct disassembler;

/* Valid until the next call. The operands are untrusted: a branch to another function names it. */
struct disassembly {
	const char *mnemonic; /* with its prefixes; "(bytes)" if the instruction is not known */
	const char *operands; /* then, the bytes in hex */
	const char *text;     /* both, with a space between */
};

struct disassembler *disassembler_create(void);
void disassembler_destroy(struct disassembler *disassembler);
DEFINE_CLEANUP(struct disassembler *, disassembler_destroy)

/* Takes about a microsecond. */
struct disassembly disassemble(struct disassembler *disassembler, const struct instruction *insn);

#endif
