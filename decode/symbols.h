/* decode/symbols.h: the functions of one ELF file. */
#ifndef DECODE_SYMBOLS_H
#define DECODE_SYMBOLS_H

#include "base/reader.h"

struct symbols;

/* Borrows `file`. One that is not ELF, or is damaged, has no symbols. */
struct symbols *symbols_create(struct bytes file);
void symbols_destroy(struct symbols *symbols);

/* The address that the file's own headers give to a file offset; the offset, if they give none. */
uint64_t symbols_address(const struct symbols *symbols, uint64_t offset);

/* The demangled name of the function at `address`, or NULL. Any thread may call. */
const char *symbols_find(struct symbols *symbols, uint64_t address, uint64_t *start);

#endif
