#include "decode/names/units.h"

#include <dwarf.h>
#include <xxhash.h>

#include "base/text.h"
#include "decode/code/image.h"

struct units *units_create(struct image *image, const struct binary *code)
{
	struct units *units = xmalloc(sizeof(*units));
	*units = (struct units){ image, code, PTHREAD_MUTEX_INITIALIZER };
	return units;
}

void units_destroy(struct units *units)
{
	if (!units)
		return;
	array_each(unit, &units->all) {
		free(unit->files);
		array_deinit(&unit->rows);
		array_deinit(&unit->scopes);
		spans_deinit(&unit->scope_spans);
	}
	array_each(allocation, &units->owned)
		free(*allocation);
	array_deinit(&units->owned);
	array_deinit(&units->all);
	spans_deinit(&units->spans);
	map_deinit(&units->files_by_path);
	dwarf_file_deinit(&units->file);
	free(units);
}

void *units_own(struct units *units, void *allocation)
{
	return *array_add(&units->owned, allocation);
}

bool units_add_spans(const struct units *units, Dwarf_Die *entry, struct spans *spans,
		     uint32_t number)
{
	size_t before = spans->all.count;
	Dwarf_Addr base, start, end;
	uint64_t offset;
	/* Linkers put the code that they discard at address 0 or 1. */
	for (ptrdiff_t next = 0; (next = dwarf_ranges(entry, next, &base, &start, &end)) > 0;)
		if (start > 1 && start < end && binary_offset(units->code, start, &offset))
			spans_add(spans, extent_sized(offset, end - start), number);
	return spans->all.count > before;
}

/* Several units can claim an inline function. The linker kept the first, so that one must win. */
static uint32_t reversed(uint32_t number)
{
	return UINT32_MAX - number;
}

/* Early clangs gave ranges only to a unit's functions. */
static bool add_unit_spans(struct units *units, Dwarf_Die *entry)
{
	uint32_t number = reversed(units->all.count);
	if (units_add_spans(units, entry, &units->spans, number))
		return true;
	bool has_spans = false;
	Dwarf_Die child;
	bool is_rangeless = dwarf_tag(entry) == DW_TAG_compile_unit &&
			    !dwarf_hasattr(entry, DW_AT_high_pc) &&
			    !dwarf_hasattr(entry, DW_AT_ranges);
	for (bool more = is_rangeless && !dwarf_child(entry, &child); more;
	     more = !dwarf_siblingof(&child, &child))
		has_spans |= units_add_spans(units, &child, &units->spans, number);
	return has_spans;
}

/* From the units themselves, since clang writes no .debug_aranges. */
static void list_units(struct units *units)
{
	Dwarf_Die entry;
	for (Dwarf_CU *each = NULL;
	     !dwarf_get_units(units->file.dwarf, each, &each, NULL, NULL, &entry, NULL);)
		if (entry.addr && add_unit_spans(units, &entry))
			array_add(&units->all, { entry, entry_number(&entry, DW_AT_stmt_list) });
	spans_freeze(&units->spans);
}

struct units *units_lock(struct units *units)
{
	pthread_mutex_lock(&units->lock);
	if (!units->is_open && units->code->elf &&
	    (dwarf_file_init(&units->file, units->code->file) ||
	     dwarf_file_init(&units->file, image_debug_bytes(units->image))))
		list_units(units);
	units->is_open = true;
	return units;
}

void units_unlock(struct units *units)
{
	pthread_mutex_unlock(&units->lock);
}

struct unit *units_find(const struct units *units, uint64_t offset, uint64_t *end)
{
	const struct numbered_span *span = spans_find(&units->spans, offset);
	if (!span)
		return NULL;
	*end = span->extent.end;
	return &units->all.at[reversed(span->number)];
}

size_t unit_file_count(struct unit *unit)
{
	if (!unit->files) {
		if (dwarf_getsrcfiles(&unit->entry, &unit->listed_files, &unit->file_count))
			unit->file_count = 0;
		unit->files = xcalloc(unit->file_count, sizeof(*unit->files));
	}
	return unit->file_count;
}

/* By spelling alone: the file may be on another machine. */
static char *tidy_path(const char *path)
{
	struct text tidy = { 0 };
	text_add(&tidy, *path == '/' ? "/" : "");
	size_t fixed = tidy.length; /* no ".." takes these bytes away */
	for (size_t length; *path; path += length + (path[length] == '/')) {
		length = strcspn(path, "/");
		bool goes_up = length == 2 && !memcmp(path, "..", 2);
		if (goes_up && tidy.length > fixed) {
			do
				tidy.length--;
			while (tidy.length > fixed && tidy.at[tidy.length - 1] != '/');
		} else if (length > 1 || (length && *path != '.')) {
			text_add_bytes(&tidy, path, length + (path[length] == '/'));
			fixed = goes_up ? tidy.length : fixed;
		}
	}
	return text_take(&tidy);
}

/* libdw has put the compilation's folder before some names, and not before others. */
static char *spell_path(const char *folder, const char *name)
{
	size_t length = strlen(folder);
	if (*name == '/' || !length || (!strncmp(name, folder, length) && name[length] == '/'))
		return xstrdup(name);
	return xasprintf("%s/%s", folder, name);
}

static const struct source_file *intern_file(struct units *units, struct unit *unit, size_t number)
{
	const char *folder = entry_string(&units->file, &unit->entry, DW_AT_comp_dir) ?: "";
	CLEANUP(free)
	char *spelling = spell_path(folder, dwarf_filesrc(unit->listed_files, number, NULL, NULL));
	CLEANUP(free) char *path = tidy_path(spelling);
	uint64_t key = XXH3_64bits(path, strlen(path));
	struct named_file *named;
	for (; (named = (struct named_file *)map_get(&units->files_by_path, key)); key++)
		if (!strcmp(named->file.path, path))
			return &named->file;

	named = units_own(units, xmalloc(sizeof(*named)));
	*named = (struct named_file){
		.file = { units->image, units_own(units, TAKE(path)) },
		.spelling = units_own(units, TAKE(spelling)),
		.unit = unit,
		.number = number,
	};
	map_put(&units->files_by_path, key, (uintptr_t)named);
	return &named->file;
}

const struct source_file *unit_file(struct units *units, struct unit *unit, size_t number)
{
	if (number >= unit_file_count(unit))
		return NULL;
	return unit->files[number] = unit->files[number] ?: intern_file(units, unit, number);
}
