/* Linkers differ in the order and layout of stubs, so each is named from what it does: it jumps
 * through a slot of the GOT, or pushes the number of a relocation for the lazy resolver. */
#include "decode/names/plt.h"

#include "base/map.h"

struct stub_section {
	struct extent offsets;
	unsigned stub_size;
};

struct plt {
	const struct binary *binary;
	ARRAY(struct stub_section) sections;

	bool has_relocations;
	uint64_t got; /* what %ebx holds in 32-bit stubs */
	ARRAY(struct plt_target) targets;
	struct map by_slot, by_number; /* indices of targets, plus 1 */
};

#define SKIP(code, opcode) skip(code, opcode, sizeof(opcode) - 1)

static bool skip(struct bytes *code, const char *opcode, size_t size)
{
	return code->size >= size && !memcmp(code->at, opcode, size) && bytes_skip(code, size);
}

/* A bare jump is padded to 8 bytes; with anything else a stub takes 16. */
static unsigned stub_size(struct bytes code)
{
	bool has_bnd = SKIP(&code, "\xf2");
	bool is_bare = (SKIP(&code, "\xff\x25") || SKIP(&code, "\xff\xa3")) &&
		       bytes_skip(&code, 4) && (has_bnd || SKIP(&code, "\x66\x90"));
	return is_bare ? 8 : 16;
}

static bool holds_stubs(const struct section *section)
{
	const char *name = section->name;
	return section->header.sh_flags & SHF_EXECINSTR &&
	       (!strcmp(name, ".plt") || !strncmp(name, ".plt.", 5) || !strcmp(name, ".iplt"));
}

struct plt *plt_create(const struct binary *binary)
{
	struct plt *plt = xcalloc(1, sizeof(*plt));
	plt->binary = binary;
	for (struct section section = { 0 }; binary_next_section(binary, &section);) {
		struct bytes code = binary_section_bytes(binary, &section);
		if (holds_stubs(&section) && code.size)
			array_add(&plt->sections,
				  { extent_sized(section.header.sh_offset, code.size),
				    stub_size(code) });
	}
	return plt;
}

void plt_destroy(struct plt *plt)
{
	if (!plt)
		return;
	array_deinit(&plt->sections);
	array_deinit(&plt->targets);
	map_deinit(&plt->by_slot);
	map_deinit(&plt->by_number);
	free(plt);
}

bool plt_find(const struct plt *plt, uint64_t offset, struct extent *window)
{
	array_each(section, &plt->sections)
		if (extent_narrow(window, offset, section->offsets)) {
			uint64_t start =
				offset - (offset - section->offsets.start) % section->stub_size;
			return extent_narrow(window, offset,
					     extent_sized(start, section->stub_size));
		}
	return false;
}

/* A REL relocation keeps its addend in the slot. */
static bool get_relocation(const struct binary *binary, Elf_Data *data, int i, GElf_Rela *out)
{
	if (data->d_type == ELF_T_RELA)
		return gelf_getrela(data, i, out);
	GElf_Rel bare;
	if (!gelf_getrel(data, i, &bare))
		return false;
	uint32_t addend = 0;
	if (GELF_R_TYPE(bare.r_info) == R_386_IRELATIVE) {
		struct bytes slot = binary_bytes_at(binary, bare.r_offset);
		BYTES_TAKE(&slot, &addend);
	}
	*out = (GElf_Rela){ bare.r_offset, bare.r_info, addend };
	return true;
}

static void read_relocation_section(struct plt *plt, const struct section *section)
{
	const struct binary *binary = plt->binary;
	struct section table = { 0 };
	binary_section_at(binary, section->header.sh_link, &table);
	struct bytes names = binary_strings(binary, table.header.sh_link);
	Elf_Data *symbols = elf_getdata(table.handle, NULL);
	Elf_Data *data = elf_getdata(section->handle, NULL);
	bool is_rela = section->header.sh_type == SHT_RELA;
	bool is_lazy = !strcmp(section->name, is_rela ? ".rela.plt" : ".rel.plt");

	GElf_Rela relocation;
	for (int i = 0; data && get_relocation(binary, data, i, &relocation); i++) {
		uint64_t type = GELF_R_TYPE(relocation.r_info);
		GElf_Sym symbol;
		struct plt_target target = { 0 };
		if (type == (is_rela ? R_X86_64_IRELATIVE : R_386_IRELATIVE))
			target.ifunc_address = relocation.r_addend;
		else if ((type == R_X86_64_JUMP_SLOT ||
			  type == R_X86_64_GLOB_DAT) && /* as i386's */
			 gelf_getsym(symbols, GELF_R_SYM(relocation.r_info), &symbol))
			target.symbol = (const char *)bytes_slice(names, symbol.st_name, 1).at;
		else
			continue;
		array_add(&plt->targets, target);
		map_put(&plt->by_slot, relocation.r_offset, plt->targets.count);
		if (is_lazy)
			map_put(&plt->by_number, is_rela ? (uint64_t)i : i * sizeof(Elf32_Rel),
				plt->targets.count);
	}
}

static void read_relocations(struct plt *plt)
{
	struct section section = { 0 };
	while (binary_next_section(plt->binary, &section))
		if ((section.header.sh_type == SHT_RELA || section.header.sh_type == SHT_REL) &&
		    section.header.sh_flags & SHF_ALLOC)
			read_relocation_section(plt, &section);
	if (binary_section_named(plt->binary, ".got.plt", &section) ||
	    binary_section_named(plt->binary, ".got", &section))
		plt->got = section.header.sh_addr;
	plt->has_relocations = true;
}

/* The index of the target of the stub's first instruction, plus 1. */
static size_t follow(const struct plt *plt, struct bytes code)
{
	const struct binary *binary = plt->binary;
	int32_t operand;
	if (SKIP(&code, "\x68") && BYTES_TAKE(&code, &operand)) /* push imm32 */
		return map_get(&plt->by_number, operand);
	if (SKIP(&code, "\xff\xa3") && BYTES_TAKE(&code, &operand)) /* jmp [ebx+disp32] */
		return map_get(&plt->by_slot, (uint32_t)(plt->got + operand));
	if (!SKIP(&code, "\xff\x25") || !BYTES_TAKE(&code, &operand) ||
	    !code.size) /* jmp [disp32] */
		return 0;
	if (binary->word_size == 4)
		return map_get(&plt->by_slot, (uint32_t)operand);
	return map_get(&plt->by_slot, binary_address(binary, code.at - binary->file.at) + operand);
}

struct plt_target plt_target(struct plt *plt, uint64_t offset)
{
	struct bytes code = bytes_slice(plt->binary->file, offset, 16);
	if (!SKIP(&code, "\xf3\x0f\x1e\xfa")) /* endbr64 */
		SKIP(&code, "\xf3\x0f\x1e\xfb");
	SKIP(&code, "\xf2");					/* bnd */
	if (SKIP(&code, "\xff\x35") || SKIP(&code, "\xff\xb3")) /* push the link map */
		return (struct plt_target){ .is_binder = true };

	if (!plt->has_relocations)
		read_relocations(plt);
	size_t found = follow(plt, code);
	return found ? plt->targets.at[found - 1] : (struct plt_target){ 0 };
}
