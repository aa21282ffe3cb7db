#include "decode/symbols.h"

#include <gelf.h>
#include <libiberty/demangle.h>
#include <stdatomic.h>

#include "base/array.h"

struct symbol {
	uint64_t start, end;
	const char *raw_name;
	const char *_Atomic name; /* demangled on first use */
	unsigned rank;		  /* among aliases, the least is the name that people know */
};

struct load_segment {
	uint64_t offset, size, address;
};

struct symbols {
	Elf *elf;
	ARRAY(struct load_segment) segments;
	ARRAY(struct symbol) functions; /* by start; they do not overlap */
};

static void read_segments(struct symbols *symbols)
{
	GElf_Phdr header;
	for (int i = 0; gelf_getphdr(symbols->elf, i, &header); i++)
		if (header.p_type == PT_LOAD)
			array_add(&symbols->segments,
				  { header.p_offset, header.p_filesz, header.p_vaddr });
}

static unsigned rank_of(const GElf_Sym *symbol, const char *name)
{
	int binding = GELF_ST_BIND(symbol->st_info);
	unsigned obscurity = binding == STB_GLOBAL ? 0 : binding == STB_WEAK ? 1 : 2;
	return !symbol->st_size << 24 | MIN(strspn(name, "_"), 15) << 20 | obscurity << 16 |
	       MIN(strlen(name), 0xffff);
}

static void add_symbol(struct symbols *symbols, const GElf_Sym *symbol, const char *name)
{
	int type = GELF_ST_TYPE(symbol->st_info);
	GElf_Shdr section;
	if (!name || !*name || (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) ||
	    !gelf_getshdr(elf_getscn(symbols->elf, symbol->st_shndx), &section) ||
	    !(section.sh_flags & SHF_EXECINSTR))
		return;

	/* A label of hand-written assembly has no size: it lasts until the next one. */
	uint64_t end = symbol->st_size ? symbol->st_value + symbol->st_size
				       : section.sh_addr + section.sh_size;
	if (end > symbol->st_value)
		array_add(&symbols->functions,
			  { symbol->st_value, end, name, .rank = rank_of(symbol, name) });
}

static void read_tables(struct symbols *symbols)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(symbols->elf, section));) {
		GElf_Shdr header;
		if (!gelf_getshdr(section, &header) ||
		    (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
			continue;
		Elf_Data *table = elf_getdata(section, NULL);
		GElf_Sym symbol;
		for (int i = 0; gelf_getsym(table, i, &symbol); i++)
			add_symbol(symbols, &symbol,
				   elf_strptr(symbols->elf, header.sh_link, symbol.st_name));
	}
}

static int by_start_and_rank(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;
	return COMPARE(a->start, b->start) ?: COMPARE(a->rank, b->rank) ?: strcmp(a->raw_name, b->raw_name);
}

static bool has_size(const struct symbol *symbol)
{
	return !(symbol->rank >> 24);
}

/* Drop aliases, and whatever lies inside a function that states its size. */
static void remove_overlaps(struct symbols *symbols)
{
	size_t kept = 0;
	array_each(symbol, &symbols->functions) {
		struct symbol *last = kept ? &symbols->functions.at[kept - 1] : NULL;
		if (last &&
		    (symbol->start == last->start || (has_size(last) && symbol->end <= last->end)))
			continue;
		if (last && has_size(last) && !has_size(symbol) && symbol->start < last->end)
			continue;
		if (last)
			last->end = MIN(last->end, symbol->start);
		symbols->functions.at[kept++] = *symbol;
	}
	symbols->functions.count = kept;
}

struct symbols *symbols_create(struct bytes file)
{
	struct symbols *symbols = xcalloc(1, sizeof(*symbols));
	elf_version(EV_CURRENT);
	symbols->elf = file.size ? elf_memory((char *)file.at, file.size) : NULL;
	if (!symbols->elf)
		return symbols;

	read_segments(symbols);
	read_tables(symbols);
	array_sort(&symbols->functions, by_start_and_rank);
	remove_overlaps(symbols);
	return symbols;
}

void symbols_destroy(struct symbols *symbols)
{
	if (!symbols)
		return;
	array_each(symbol, &symbols->functions)
		if (symbol->name != symbol->raw_name)
			free((char *)symbol->name);
	array_deinit(&symbols->functions);
	array_deinit(&symbols->segments);
	elf_end(symbols->elf);
	free(symbols);
}

uint64_t symbols_address(const struct symbols *symbols, uint64_t offset)
{
	array_each(segment, &symbols->segments)
		if (offset - segment->offset < segment->size)
			return offset - segment->offset + segment->address;
	return offset;
}

static const char *name_of(struct symbol *symbol)
{
	const char *name = symbol->name;
	if (name)
		return name;

	char *demangled = cplus_demangle(symbol->raw_name, DMGL_AUTO);
	if (!atomic_compare_exchange_strong(&symbol->name, &name, demangled ?: symbol->raw_name))
		free(demangled);
	return symbol->name;
}

const char *symbols_find(struct symbols *symbols, uint64_t address, uint64_t *start)
{
	struct symbol *functions = symbols->functions.at;
	size_t after = BISECT(i, symbols->functions.count, functions[i].start > address);
	if (!after || address >= functions[after - 1].end)
		return NULL;
	*start = functions[after - 1].start;
	return name_of(&functions[after - 1]);
}
