#include "decode/names/symbol_table.h"

#include <xxhash.h>

#include "base/cleanup.h"

enum { VERSION_HIDDEN = 0x8000 };

/* One of an ELF file's symbol tables, while it is read. */
struct reading {
	struct symbol_table *table;
	const struct binary *holder, *code;
	struct bytes names, versions;
	uint32_t source_file;
};

static bool is_obsolete(const struct reading *reading, size_t number)
{
	uint16_t version;
	struct bytes bytes = bytes_slice(reading->versions, number * sizeof(version), UINT64_MAX);
	return BYTES_TAKE(&bytes, &version) && version & VERSION_HIDDEN;
}

static void add_elf_symbol(struct reading *reading, const GElf_Sym *symbol, size_t number)
{
	int type = GELF_ST_TYPE(symbol->st_info), binding = GELF_ST_BIND(symbol->st_info);
	bool has_name = symbol->st_name && symbol->st_name < reading->names.size;
	/* The linker lists the symbols that it made local under a file with no name. */
	if (type == STT_FILE)
		reading->source_file = has_name ? ++reading->table->source_files : 0;

	GElf_Shdr section;
	uint64_t offset;
	if (!has_name || (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) ||
	    !gelf_getshdr(elf_getscn(reading->holder->elf, symbol->st_shndx), &section) ||
	    !(section.sh_flags & SHF_EXECINSTR) ||
	    symbol->st_value - section.sh_addr >= section.sh_size ||
	    !binary_offset(reading->code, symbol->st_value, &offset))
		return;

	uint64_t size = symbol->st_size ?: section.sh_addr + section.sh_size - symbol->st_value;
	bool is_static =
		binding == STB_LOCAL && GELF_ST_VISIBILITY(symbol->st_other) == STV_DEFAULT;
	struct symbol added = {
		.code = extent_sized(offset, size),
		.name = (const char *)reading->names.at + symbol->st_name,
		.source_file = is_static ? reading->source_file : 0,
		.binding = binding,
		.is_label = !symbol->st_size,
		.is_ifunc = type == STT_GNU_IFUNC,
		.is_obsolete = is_obsolete(reading, number),
	};
	array_add(&reading->table->symbols, added);
}

static bool add_section(struct reading reading, GElf_Word type)
{
	struct section section = { 0 }, versions;
	do {
		if (!binary_next_section(reading.holder, &section))
			return false;
	} while (section.header.sh_type != type);

	reading.names = binary_strings(reading.holder, section.header.sh_link);
	if (type == SHT_DYNSYM && binary_section_named(reading.holder, ".gnu.version", &versions))
		reading.versions = binary_section_bytes(reading.holder, &versions);
	Elf_Data *data = elf_getdata(section.handle, NULL);
	GElf_Sym symbol;
	for (int i = 0; gelf_getsym(data, i, &symbol); i++)
		add_elf_symbol(&reading, &symbol, i);
	return true;
}

bool symbol_table_add_elf(struct symbol_table *table, const struct binary *holder,
			  const struct binary *code)
{
	struct reading reading = { table, holder, code };
	add_section(reading, SHT_DYNSYM);
	return add_section(reading, SHT_SYMTAB);
}

void symbol_table_add(struct symbol_table *table, uint64_t offset, uint64_t size, const char *name)
{
	array_add(&table->symbols, { extent_sized(offset, size ?: UINT64_MAX), name,
				     .binding = STB_GLOBAL, .is_label = !size });
}

/* A radix sort, over just the bits that differ: several times as quick as qsort here. */
static void sort_by_start(struct symbol_table *table)
{
	enum { BITS = 11, DIGITS = 1 << BITS };
	size_t count = table->symbols.count;
	uint64_t differing = 0;
	array_each(symbol, &table->symbols)
		differing |= symbol->code.start ^ table->symbols.at->code.start;

	CLEANUP(free) struct symbol *spare = xreallocarray(NULL, count, sizeof(*spare));
	for (unsigned shift = 0; shift < 64 && differing >> shift; shift += BITS) {
		size_t places[DIGITS + 1] = { 0 };
		array_each(symbol, &table->symbols)
			places[(symbol->code.start >> shift) % DIGITS + 1]++;
		for (size_t digit = 1; digit < DIGITS; digit++)
			places[digit] += places[digit - 1];
		array_each(symbol, &table->symbols)
			spare[places[(symbol->code.start >> shift) % DIGITS]++] = *symbol;

		struct symbol *sorted = spare;
		spare = table->symbols.at;
		table->symbols.at = sorted;
		table->symbols.capacity = count;
	}
}

static size_t count_aliases(const struct symbol_table *table, const struct symbol *first)
{
	size_t count = 1, most = table->symbols.at + table->symbols.count - first;
	while (count < most && first[count].code.start == first->code.start)
		count++;
	return count;
}

/* Give aliases the greatest size that any states. Labels among them drop out, unless all are. */
static size_t unite_aliases(struct symbol *aliases, size_t count)
{
	bool all_labels = true;
	for (size_t i = 0; i < count; i++)
		all_labels &= aliases[i].is_label;

	size_t kept = 0;
	uint64_t end = 0;
	for (size_t i = 0; i < count; i++)
		if (aliases[i].is_label == all_labels) {
			end = MAX(end, aliases[i].code.end);
			aliases[kept++] = aliases[i];
		}
	for (size_t i = 0; i < kept; i++)
		aliases[i].code.end = end;
	return kept;
}

static bool lies_inside(const struct symbol *inner, const struct symbol *outer)
{
	return !outer->is_label && inner->code.start < outer->code.end &&
	       (inner->is_label || inner->code.end <= outer->code.end);
}

void symbol_table_freeze(struct symbol_table *table)
{
	sort_by_start(table);
	struct symbol *symbols = table->symbols.at;
	size_t kept = 0;
	for (size_t at = 0, count; at < table->symbols.count; at += count) {
		count = count_aliases(table, &symbols[at]);
		size_t united = unite_aliases(&symbols[at], count);
		if (kept && lies_inside(&symbols[at], &symbols[kept - 1]))
			continue;
		for (size_t i = kept; i && symbols[i - 1].code.end > symbols[at].code.start; i--)
			symbols[i - 1].code.end = symbols[at].code.start;
		for (size_t i = 0; i < united; i++)
			symbols[kept++] = symbols[at + i];
	}
	table->symbols.count = kept;
}

void symbol_table_deinit(struct symbol_table *table)
{
	array_deinit(&table->symbols);
	map_deinit(&table->by_name);
	free(TAKE(table->next_by_name));
}

const struct symbol *symbol_table_before(const struct symbol_table *table, uint64_t offset,
					 struct extent *window)
{
	const struct symbol *symbols = table->symbols.at;
	size_t at = BISECT(i, table->symbols.count, symbols[i].code.start > offset);
	if (at < table->symbols.count)
		window->end = MIN(window->end, symbols[at].code.start);
	if (!at--)
		return NULL;
	while (at && symbols[at - 1].code.start == symbols[at].code.start)
		at--;
	window->start = MAX(window->start, symbols[at].code.start);
	return &symbols[at];
}

size_t symbol_name_length(const char *name)
{
	/* A JIT's names are free text, where an '@' may mean anything. */
	size_t length = strcspn(name, "@");
	return length && !strpbrk(name, " /:") ? length : strlen(name);
}

/* Libraries export the documented name beside internal ones with more underscores, and make
 * historical ones, such as index for strchr, weak. */
static uint64_t obscurity(const struct symbol *symbol, bool wants_ifunc)
{
	const char *name = symbol->name;
	size_t length = symbol_name_length(name);
	bool has_old_version = symbol->is_obsolete || (name[length] && name[length + 1] != '@');
	uint64_t marks[] = {
		!length,
		symbol->is_ifunc != wants_ifunc,
		symbol->binding == STB_LOCAL,
		has_old_version,
		strspn(name, "_"),
		symbol->binding == STB_WEAK,
		length,
	};
	uint64_t rank = 0;
	for (size_t i = 0; i < ARRAY_LEN(marks); i++)
		rank = rank << 8 | MIN(marks[i], UINT8_MAX);
	return rank;
}

const struct symbol *symbol_table_best(const struct symbol_table *table, const struct symbol *first,
				       bool wants_ifunc)
{
	const struct symbol *best = first, *end = first + count_aliases(table, first);
	for (const struct symbol *alias = first + 1; alias < end; alias++) {
		uint64_t its = obscurity(alias, wants_ifunc), least = obscurity(best, wants_ifunc);
		if (its < least || (its == least && strcmp(alias->name, best->name) < 0))
			best = alias;
	}
	return best;
}

static void index_names(struct symbol_table *table)
{
	table->next_by_name = xcalloc(table->symbols.count, sizeof(*table->next_by_name));
	for (size_t i = 0; i < table->symbols.count; i++) {
		const char *name = table->symbols.at[i].name;
		uint64_t hash = XXH3_64bits(name, strchrnul(name, '@') - name);
		table->next_by_name[i] = map_get(&table->by_name, hash);
		map_put(&table->by_name, hash, i + 1);
	}
}

const struct symbol *symbol_table_parent(struct symbol_table *table, const struct symbol *from,
					 size_t length)
{
	if (!table->next_by_name)
		index_names(table);

	const struct symbol *found = NULL;
	bool is_ambiguous = false;
	for (size_t link = map_get(&table->by_name, XXH3_64bits(from->name, length)); link;
	     link = table->next_by_name[link - 1]) {
		const struct symbol *symbol = &table->symbols.at[link - 1];
		if (strncmp(symbol->name, from->name, length))
			continue;
		if (symbol->source_file && symbol->source_file == from->source_file)
			return symbol;
		if (symbol->source_file)
			continue;
		is_ambiguous |= found && found->code.start != symbol->code.start;
		found = symbol;
	}
	return is_ambiguous ? NULL : found;
}
