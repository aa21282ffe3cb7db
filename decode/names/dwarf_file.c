#include "decode/names/dwarf_file.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <zstd.h>

#include "base/file.h"

enum { COMPRESSED_WITH_ZSTD = 2, MAX_COMPRESSION = 1024 };

/* "info" for .debug_info and .zdebug_info; "" for a section of anything else. */
static const char *debug_topic(const struct section *section)
{
	if (section->header.sh_type == SHT_NOBITS)
		return "";
	if (!strncmp(section->name, ".debug_", 7))
		return section->name + 7;
	return strncmp(section->name, ".zdebug_", 8) ? "" : section->name + 8;
}

static bool is_compressed(const struct section *section)
{
	return section->header.sh_flags & SHF_COMPRESSED || !strncmp(section->name, ".zdebug", 7);
}

static bool is_unused(const struct section *section)
{
	static const char *const topics[] = { "loc", "mac", "frame", "pub", "aranges", "names" };
	for (size_t i = 0; i < ARRAY_LEN(topics); i++)
		if (!strncmp(debug_topic(section), topics[i], strlen(topics[i])))
			return true;
	return false;
}

/* libelf has zstd only since 0.189, and then only if it was built so. */
static void unpack_zstd(struct dwarf_file *file, struct section *section)
{
	GElf_Chdr header;
	Elf_Data *data = elf_getdata(section->handle, NULL);
	struct bytes packed = binary_section_bytes(&file->binary, section);
	if (!data || !gelf_getchdr(section->handle, &header) ||
	    header.ch_type != COMPRESSED_WITH_ZSTD || elf_compress(section->handle, 0, 0) >= 0 ||
	    header.ch_size / MAX_COMPRESSION > packed.size)
		return;

	bytes_skip(&packed, gelf_fsize(file->binary.elf, ELF_T_CHDR, 1, EV_CURRENT));
	void *plain = *array_add(&file->owned, malloc(header.ch_size ?: 1));
	if (!plain ||
	    ZSTD_decompress(plain, header.ch_size, packed.at, packed.size) != header.ch_size)
		return;
	data->d_buf = plain;
	data->d_size = header.ch_size;
	data->d_type = ELF_T_BYTE;
	section->header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
	gelf_update_shdr(section->handle, &section->header);
}

/* Unpacking a section rewrites its header, so it needs a copy of the file. In the copy, sections
 * that say nothing of lines or calls can be hidden from libdw, which would unpack them all. */
static void prepare_for_unpacking(struct dwarf_file *file)
{
	struct bytes bytes = file->binary.file;
	bytes.at = *array_add(&file->owned, memcpy(xmalloc(bytes.size), bytes.at, bytes.size));
	binary_deinit(&file->binary);
	binary_init(&file->binary, bytes);

	for (struct section section = { 0 }; binary_next_section(&file->binary, &section);)
		if (is_unused(&section)) {
			section.header.sh_type = SHT_NOBITS;
			gelf_update_shdr(section.handle, &section.header);
		} else if (*debug_topic(&section) && section.header.sh_flags & SHF_COMPRESSED) {
			unpack_zstd(file, &section);
		}
}

static struct bytes unpacked_section(const struct dwarf_file *file, const char *topic)
{
	for (struct section section = { 0 }; binary_next_section(&file->binary, &section);) {
		Elf_Data *data = strcmp(debug_topic(&section), topic)
					 ? NULL
					 : elf_getdata(section.handle, NULL);
		if (data && data->d_buf)
			return (struct bytes){ data->d_buf, data->d_size };
	}
	return (struct bytes){ 0 };
}

/* dwz moves what several files share into one more. libdw opens that by the path that it is given,
 * whatever is there: a file from another build would give wrong names, and a pipe would hang. */
static bool has_sound_link(Dwarf *dwarf)
{
	const char *path;
	const void *wanted, *found;
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(dwarf, &path, &wanted);
	if (size <= 0 || *path != '/' || access(path, F_OK))
		return true;

	DEINIT(mapped_file_deinit) struct mapped_file shared = { 0 };
	error_destroy(mapped_file_init(&shared, path));
	DEINIT(binary_deinit) struct binary binary;
	binary_init(&binary, shared.bytes);
	return binary.elf && dwelf_elf_gnu_build_id(binary.elf, &found) == size &&
	       !memcmp(found, wanted, size);
}

/* libdw hands out strings without checking that they end. */
static bool ends_its_strings(const struct dwarf_file *file, const char *topic)
{
	struct bytes strings = unpacked_section(file, topic);
	return !strings.size || !strings.at[strings.size - 1];
}

static bool open_dwarf(struct dwarf_file *file)
{
	bool has_entries = false, needs_unpacking = false;
	for (struct section section = { 0 }; binary_next_section(&file->binary, &section);) {
		has_entries |= !strcmp(debug_topic(&section), "info");
		needs_unpacking |= is_compressed(&section);
	}
	if (!has_entries)
		return false;
	if (needs_unpacking)
		prepare_for_unpacking(file);

	file->dwarf = dwarf_begin_elf(file->binary.elf, DWARF_C_READ, NULL);
	file->entries = unpacked_section(file, "info");
	file->lines = unpacked_section(file, "line");
	file->line_strings = unpacked_section(file, "line_str");
	return file->dwarf && ends_its_strings(file, "str") && ends_its_strings(file, "line_str") &&
	       has_sound_link(file->dwarf);
}

bool dwarf_file_init(struct dwarf_file *file, struct bytes bytes)
{
	*file = (struct dwarf_file){ 0 };
	binary_init(&file->binary, bytes);
	if (!open_dwarf(file))
		dwarf_file_deinit(file);
	return file->dwarf;
}

void dwarf_file_deinit(struct dwarf_file *file)
{
	dwarf_end(file->dwarf);
	binary_deinit(&file->binary);
	array_each(allocation, &file->owned)
		free(*allocation);
	array_deinit(&file->owned);
	*file = (struct dwarf_file){ 0 };
}

Dwarf_Die dwarf_file_root(const struct dwarf_file *file, Dwarf_Die *unit)
{
	const char *name = entry_string(file, unit, DW_AT_dwo_name)
				   ?: entry_string(file, unit, DW_AT_GNU_dwo_name);
	const char *folder = entry_string(file, unit, DW_AT_comp_dir);
	if (!name || !folder)
		return *unit;

	/* libdw checks that it is the right file, but not first that it is a file. */
	CLEANUP(free) char *path = xasprintf("%s/%s", *name == '/' ? "" : folder, name);
	struct stat status;
	Dwarf_Die split = { 0 };
	if (!stat(path, &status) && S_ISREG(status.st_mode))
		dwarf_cu_info(unit->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
	return split.addr ? split : *unit;
}

const char *entry_string(const struct dwarf_file *file, Dwarf_Die *entry, unsigned attribute)
{
	Dwarf_Attribute value;
	const char *string = dwarf_formstring(dwarf_attr_integrate(entry, attribute, &value));
	struct bytes in_entry = bytes_slice(
		file->entries, (uintptr_t)string - (uintptr_t)file->entries.at, UINT64_MAX);
	return in_entry.size ? bytes_take_string(&in_entry) : string;
}

uint64_t entry_number(Dwarf_Die *entry, unsigned attribute)
{
	Dwarf_Attribute value;
	Dwarf_Word number;
	return dwarf_formudata(dwarf_attr_integrate(entry, attribute, &value), &number) ? 0
											: number;
}
