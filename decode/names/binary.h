/* decode/names/binary.h: an ELF file in memory, as the readers of names see it. */
#ifndef DECODE_NAMES_BINARY_H
#define DECODE_NAMES_BINARY_H

#include <gelf.h>

#include "base/array.h"
#include "base/reader.h"
#include "decode/names/extent.h"

struct load_segment {
	struct extent offsets;
	uint64_t address;
};

/* libelf is not thread-safe: whatever uses `elf` or takes a section needs a lock. */
struct binary {
	struct bytes file;
	Elf *elf;	    /* NULL unless the file is little-endian ELF */
	unsigned word_size; /* of a pointer, in bytes */
	ARRAY(struct load_segment) segments;
	uint64_t eh_frame_hdr; /* its address, or 0 */
};

/* Borrows `file`, which may hold anything. */
void binary_init(struct binary *binary, struct bytes file);
void binary_deinit(struct binary *binary);

/* The address that the file's headers give to an offset; the offset, if they give none. */
uint64_t binary_address(const struct binary *binary, uint64_t offset);

/* False if no byte of the file is loaded at `address`. */
bool binary_offset(const struct binary *binary, uint64_t address, uint64_t *offset);

/* What is loaded from `address` to the end of its segment. */
struct bytes binary_bytes_at(const struct binary *binary, uint64_t address);

struct section {
	Elf_Scn *handle;
	GElf_Shdr header;
	const char *name; /* never NULL */
};

/* Move to the next section, or from a zeroed one to the first. False after the last. */
bool binary_next_section(const struct binary *binary, struct section *section);

/* These are false if there is no such section. */
bool binary_section_at(const struct binary *binary, size_t number, struct section *out);
bool binary_section_named(const struct binary *binary, const char *name, struct section *out);

/* As stored in the file. */
struct bytes binary_section_bytes(const struct binary *binary, const struct section *section);

/* The same for a string table, but only up to its last NUL: every offset in it starts a string. */
struct bytes binary_strings(const struct binary *binary, size_t section_number);

#endif
