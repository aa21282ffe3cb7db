/* decode/format/elf_file.h: just enough ELF to find the right file. Any bytes will do. */
#ifndef DECODE_FORMAT_ELF_FILE_H
#define DECODE_FORMAT_ELF_FILE_H

#include "decode/format/build_id.h"

struct elf_facts {
	bool is_elf;
	bool is_debug_only; /* its code has been left out */
	bool has_dwarf, has_symtab;
	struct build_id build_id;
	const char *debuglink; /* points into the file; NULL unless it is a plain file name */
	uint32_t debuglink_crc;
};

struct elf_facts elf_file_facts(struct bytes file);

/* What the file loads at `address`, to the end of that segment. */
struct bytes elf_file_at_address(struct bytes file, uint64_t address);

/* The same from the symbol called `name`. */
struct bytes elf_file_at_symbol(struct bytes file, const char *name);

#endif
