/* decode/names/line_header.h: the list of files at the head of a DWARF line table.
 *
 * libdw drops the checksums, and gives the names only after running the whole table.
 * `offset` is the table's, in .debug_line.
 */
#ifndef DECODE_NAMES_LINE_HEADER_H
#define DECODE_NAMES_LINE_HEADER_H

#include "decode/names/dwarf_file.h"

enum { MD5_SIZE = 16 };

/* False only if no file of the table has a name that ends in `name`. */
bool line_header_may_name(const struct dwarf_file *file, uint64_t offset, const char *name);

/* The MD5 of the table's file with this number, or NULL if the compiler noted none. */
const uint8_t *line_header_md5(const struct dwarf_file *file, uint64_t offset, size_t number);

#endif
