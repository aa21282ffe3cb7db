/* decode/names/dwarf_file.h: open a file's DWARF without writing to it, or trusting its links. */
#ifndef DECODE_NAMES_DWARF_FILE_H
#define DECODE_NAMES_DWARF_FILE_H

#include <elfutils/libdw.h>

#include "decode/names/binary.h"

/* Use one from one thread at a time. A zeroed one has no DWARF. */
struct dwarf_file {
	Dwarf *dwarf;
	struct bytes entries, lines, line_strings; /* .debug_info, _line and _line_str, unpacked */

	struct binary binary;
	ARRAY(void *) owned;
};

/* Borrows `bytes`. False, and `file` is zeroed, if they hold no DWARF that can be used. */
bool dwarf_file_init(struct dwarf_file *file, struct bytes bytes);
void dwarf_file_deinit(struct dwarf_file *file);

/* The root of a unit's entries: `unit` itself, or the one in its .dwo file. */
Dwarf_Die dwarf_file_root(const struct dwarf_file *file, Dwarf_Die *unit);

/* An attribute of `entry` or of what it is an instance of; NULL or 0 if there is none. */
const char *entry_string(const struct dwarf_file *file, Dwarf_Die *entry, unsigned attribute);
uint64_t entry_number(Dwarf_Die *entry, unsigned attribute);

#endif
