#include "decode/format/elf_file.h"

#include <elfutils/libdwelf.h>
#include <gelf.h>

#include "base/cleanup.h"

DEFINE_CLEANUP(Elf *, elf_end)

static Elf *open_elf(struct bytes file)
{
	elf_version(EV_CURRENT);
	bool is_elf = file.size >= sizeof(Elf32_Ehdr) && !memcmp(file.at, ELFMAG, SELFMAG);
	return is_elf ? elf_memory((char *)file.at, file.size) : NULL;
}

static void note_section(struct elf_facts *facts, const GElf_Shdr *header, const char *name,
			 struct bytes contents)
{
	if (header->sh_type == SHT_NOBITS) {
		facts->is_debug_only |= !strcmp(name, ".text");
	} else if (!strcmp(name, ".gnu_debuglink")) {
		const char *link = bytes_take_string(&contents);
		if (link && bytes_skip(&contents, contents.size % sizeof(uint32_t)) &&
		    BYTES_TAKE(&contents, &facts->debuglink_crc) && !strchr(link, '/'))
			facts->debuglink = link;
	} else {
		facts->has_dwarf |= !strcmp(name, ".debug_info") || !strcmp(name, ".zdebug_info");
		facts->has_symtab |= header->sh_type == SHT_SYMTAB;
	}
}

struct elf_facts elf_file_facts(struct bytes file)
{
	CLEANUP(elf_end) Elf *elf = open_elf(file);
	struct elf_facts facts = { .is_elf = elf };
	if (!elf)
		return facts;

	const void *id;
	ssize_t id_size = dwelf_elf_gnu_build_id(elf, &id);
	if (id_size > 0)
		facts.build_id = build_id_from_bytes(id, id_size);

	size_t names;
	if (elf_getshdrstrndx(elf, &names))
		return facts;
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header))
			note_section(&facts, &header, elf_strptr(elf, names, header.sh_name) ?: "",
				     bytes_slice(file, header.sh_offset, header.sh_size));
	return facts;
}

struct bytes elf_file_at_address(struct bytes file, uint64_t address)
{
	CLEANUP(elf_end) Elf *elf = open_elf(file);
	GElf_Phdr header;
	for (int i = 0; gelf_getphdr(elf, i, &header); i++)
		if (header.p_type == PT_LOAD && address - header.p_vaddr < header.p_filesz)
			return bytes_slice(bytes_slice(file, header.p_offset, header.p_filesz),
					   address - header.p_vaddr, UINT64_MAX);
	return (struct bytes){ 0 };
}

struct bytes elf_file_at_symbol(struct bytes file, const char *name)
{
	CLEANUP(elf_end) Elf *elf = open_elf(file);
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_SYMTAB)
			continue;
		Elf_Data *table = elf_getdata(section, NULL);
		GElf_Sym symbol;
		for (int i = 0; gelf_getsym(table, i, &symbol); i++)
			if (!strcmp(elf_strptr(elf, header.sh_link, symbol.st_name) ?: "", name))
				return elf_file_at_address(file, symbol.st_value);
	}
	return (struct bytes){ 0 };
}
