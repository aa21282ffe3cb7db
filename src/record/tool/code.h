/* src/record/tool/code.h: see that the recording has the bytes of all code before it runs.
 *
 * Tracing must be off in every thread when these are called.
 */
#ifndef SRC_RECORD_TOOL_CODE_H
#define SRC_RECORD_TOOL_CODE_H

#include "src/record/tool/valgrind.h"

enum code_kind { CODE_FIXED, CODE_MAY_CHANGE };

/* Records the program and its loader, and follows the address space from here on. */
void code_init(void);

/* The program has mapped its descriptor `fd` at `address`, with these arguments to mmap. */
void code_mapped(Addr address, SizeT size, UWord prot, UWord flags, int fd);

/* These bytes are being translated. */
enum code_kind code_record(Addr start, SizeT size);

/* Discard each translation of the instruction at `ip`, as soon as the present one is made. */
void code_retranslate(Addr ip);

#endif
