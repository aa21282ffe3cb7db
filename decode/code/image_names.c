/* decode/code/image_names.c: names that no ELF file holds. */
#include "decode/code/image_names.h"

#include <inttypes.h>

#include "base/text.h"
#include "decode/code/image_search.h"
#include "decode/code/symbol_list.h"
#include "decode/format/elf_file.h"

static struct candidates list_perf_maps(const struct image *image)
{
	struct candidates list = { image->owner };
	CLEANUP(free) char *path = xasprintf("/tmp/perf-%" PRId32 ".map", image->pid);
	if (image->pid)
		candidates_add_path(&list, path);
	return list;
}

/* Anyone can write in /tmp. */
static struct error *check_owner(const struct candidate *candidate, struct image_source *source,
				 void *context)
{
	(void)context;
	uid_t owner = source->file.status.st_uid;
	return candidate->kind != CANDIDATE_LOCAL || !owner || owner == geteuid()
		       ? NULL
		       : candidate_absent();
}

/* Runtimes list a function again whenever they are asked to write the map out. */
static void drop_repeats(struct listed_symbols *list)
{
	size_t kept = 0;
	array_each(symbol, list) {
		const struct listed_symbol *last = kept ? &list->at[kept - 1] : NULL;
		if (symbol->size &&
		    !(last && last->offset == symbol->offset && last->size == symbol->size &&
		      !strcmp(last->name, symbol->name)))
			list->at[kept++] = *symbol;
	}
	list->count = kept;
}

static void read_perf_map(struct image *image)
{
	DEINIT(candidates_deinit) struct candidates list = list_perf_maps(image);
	DEINIT(image_source_deinit) struct image_source map = { 0 };
	image_perf_map_stamp(image);
	error_destroy(candidates_search(&list, check_owner, NULL, &map));
	symbol_list_parse(&image->listed, map.bytes);
	symbol_list_sort(&image->listed);
	drop_repeats(&image->listed);
	/* The map has no times, so where an address was reused, any name would be a guess. */
	symbol_list_drop_overlaps(&image->listed);
}

/* A running program goes on adding to its map, which must not make a new index stale. */
uint64_t image_perf_map_stamp(struct image *image)
{
	DEINIT(candidates_deinit) struct candidates list = list_perf_maps(image);
	uint64_t none = 0;
	atomic_compare_exchange_strong(&image->perf_map_stamp, &none, candidates_stamp(&list) | 1);
	return image->perf_map_stamp;
}

void image_find_names(struct image *image)
{
	struct image *carried = image_companion(image, OWN_NAMES_PREFIX);
	if (image->listed.count)
		; /* the loader listed them */
	else if (carried)
		symbol_list_parse(&image->listed, image_peek(carried));
	else if (image->kind == IMAGE_ANONYMOUS)
		read_perf_map(image);
	else if (image_is_of_kernel(image) && !elf_file_facts(image->code.bytes).has_symtab)
		image_find_kallsyms(image);
	symbol_list_sort(&image->listed);
}

void image_write_names(struct perf_writer *writer, struct image *image, uint32_t number)
{
	size_t count;
	const struct listed_symbol *symbols = image_listed_symbols(image, &count);
	DEINIT(text_deinit) struct text text = { 0 };
	for (size_t i = 0; i < count; i++)
		text_printf(&text, "%" PRIx64 " %" PRIx64 " %.*s\n", symbols[i].offset,
			    symbols[i].size, (int)strcspn(symbols[i].name, "\n"), symbols[i].name);

	CLEANUP(free) char *path = xasprintf(OWN_NAMES_PREFIX "%s", image->path);
	if (count && strlen(path) < OWN_MAX_SIZE - sizeof(struct own_image))
		perf_write_image(writer, number, path, image->file,
				 (struct bytes){ (uint8_t *)text.at, text.length });
}
