#include "decode/names/binary.h"

#include <pthread.h>

static void start_libelf(void)
{
	elf_version(EV_CURRENT);
}

static void read_segments(struct binary *binary)
{
	GElf_Phdr header;
	for (int i = 0; gelf_getphdr(binary->elf, i, &header); i++)
		if (header.p_type == PT_LOAD && header.p_filesz <= UINT64_MAX - header.p_vaddr)
			array_add(
				&binary->segments,
				{ extent_sized(header.p_offset, header.p_filesz), header.p_vaddr });
		else if (header.p_type == PT_GNU_EH_FRAME)
			binary->eh_frame_hdr = header.p_vaddr;
}

void binary_init(struct binary *binary, struct bytes file)
{
	static pthread_once_t started = PTHREAD_ONCE_INIT;
	*binary = (struct binary){ .file = file, .word_size = 8 };
	if (file.size < EI_NIDENT || memcmp(file.at, ELFMAG, SELFMAG) ||
	    file.at[EI_DATA] != ELFDATA2LSB)
		return;

	pthread_once(&started, start_libelf);
	binary->elf = elf_memory((char *)file.at, file.size);
	binary->word_size = file.at[EI_CLASS] == ELFCLASS32 ? 4 : 8;
	read_segments(binary);
}

void binary_deinit(struct binary *binary)
{
	array_deinit(&binary->segments);
	elf_end(binary->elf);
	binary->elf = NULL;
}

uint64_t binary_address(const struct binary *binary, uint64_t offset)
{
	array_each(segment, &binary->segments)
		if (extent_has(segment->offsets, offset))
			return offset - segment->offsets.start + segment->address;
	return offset;
}

/* The offsets from `address` to the end of its segment; none if it is not loaded. */
static struct extent loaded_from(const struct binary *binary, uint64_t address)
{
	array_each(segment, &binary->segments) {
		struct extent offsets = segment->offsets;
		if (address - segment->address < offsets.end - offsets.start)
			return (struct extent){ offsets.start + (address - segment->address),
						offsets.end };
	}
	return (struct extent){ 0 };
}

bool binary_offset(const struct binary *binary, uint64_t address, uint64_t *offset)
{
	struct extent offsets = loaded_from(binary, address);
	*offset = offsets.start;
	return offsets.end;
}

struct bytes binary_bytes_at(const struct binary *binary, uint64_t address)
{
	struct extent offsets = loaded_from(binary, address);
	return bytes_slice(binary->file, offsets.start, offsets.end - offsets.start);
}

static bool describe(const struct binary *binary, Elf_Scn *handle, struct section *out)
{
	size_t names;
	out->handle = handle;
	if (!handle || !gelf_getshdr(handle, &out->header) ||
	    elf_getshdrstrndx(binary->elf, &names))
		return false;
	struct bytes strings = binary_strings(binary, names);
	out->name = (const char *)bytes_slice(strings, out->header.sh_name, 1).at ?: "";
	return true;
}

bool binary_next_section(const struct binary *binary, struct section *section)
{
	return describe(binary, elf_nextscn(binary->elf, section->handle), section);
}

bool binary_section_at(const struct binary *binary, size_t number, struct section *out)
{
	return describe(binary, elf_getscn(binary->elf, number), out);
}

bool binary_section_named(const struct binary *binary, const char *name, struct section *out)
{
	for (*out = (struct section){ 0 }; binary_next_section(binary, out);)
		if (out->header.sh_type != SHT_NOBITS && !strcmp(out->name, name))
			return true;
	return false;
}

struct bytes binary_section_bytes(const struct binary *binary, const struct section *section)
{
	if (section->header.sh_type == SHT_NOBITS)
		return (struct bytes){ 0 };
	return bytes_slice(binary->file, section->header.sh_offset, section->header.sh_size);
}

struct bytes binary_strings(const struct binary *binary, size_t section_number)
{
	struct section table;
	if (!gelf_getshdr(elf_getscn(binary->elf, section_number), &table.header))
		return (struct bytes){ 0 };
	struct bytes strings = binary_section_bytes(binary, &table);
	const uint8_t *last = strings.size ? memrchr(strings.at, 0, strings.size) : NULL;
	return bytes_slice(strings, 0, last ? last + 1 - strings.at : 0);
}
