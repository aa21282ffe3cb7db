/* decode/load/perf_kernel.c: where the kernel and its parts lay, and how it patched itself. */
#include "decode/format/elf_file.h"
#include "decode/load/perf_code.h"

#define KERNEL_PATH "[kernel.kallsyms]"

/* The name follows. */
struct perf_ksymbol {
	uint64_t address;
	uint32_t size;
	uint16_t type, flags;
};

/* The old bytes follow, and then the new. */
struct __attribute__((packed)) perf_text_poke {
	uint64_t address;
	uint16_t old_size, new_size;
};

static void set_part(struct mapping *mapping, struct image *image, enum image_kind kind)
{
	image->kind = kind;
	image->address = mapping->start;
	image->size = mapping->end - mapping->start;
	mapping->image = image;
	mapping->offset = 0;
}

/* perf puts the name of a symbol after the path, and its address in place of the offset. */
static void describe_kernel(struct images *images, const char *reference,
			    const struct perf_file_id *file, struct mapping *mapping)
{
	struct image_origin *origin = &images->origin;
	uint64_t address = mapping->offset;
	/* kptr_restrict turns addresses into 0. */
	if (!address || address >= mapping->end || origin->kernel) {
		mapping->end = mapping->start;
		return;
	}
	mapping->start = address;
	set_part(mapping, images_get(images, KERNEL_PATH, file), IMAGE_KERNEL);
	origin->kernel = mapping->image;
	origin->reference = xstrdup(reference);
	if (images->options.vmlinux)
		image_set_file(mapping->image, images->options.vmlinux);
}

/* Two of one name are told apart by their addresses. */
static void describe_symbol(struct images *images, const char *name, enum image_kind kind,
			    struct mapping *mapping)
{
	struct perf_file_id id = { .inode = mapping->start, .generation = mapping->end };
	struct image *image = images_get(images, name, &id);
	set_part(mapping, image, kind);
	if (!image->listed.count)
		array_add(&image->listed, { 0, image->size, image->path });
}

void perf_describe_kernel_part(struct images *images, const char *path,
			       const struct perf_file_id *file, struct mapping *mapping)
{
	if (!strncmp(path, KERNEL_PATH, strlen(KERNEL_PATH))) {
		if (path[strlen(KERNEL_PATH)])
			describe_kernel(images, path + strlen(KERNEL_PATH), file, mapping);
	} else if (!strcmp(path, "__entry_SYSCALL_64_trampoline")) {
		describe_symbol(images, path, IMAGE_KERNEL_SYMBOL, mapping);
	} else if (*path == '[' || strstr(basename(path), ".ko")) {
		set_part(mapping, images_get(images, path, file), IMAGE_MODULE);
	}
}

void perf_on_ksymbol(struct sideband *record)
{
	struct perf_ksymbol symbol;
	const char *name =
		BYTES_TAKE(&record->body, &symbol) ? bytes_take_string(&record->body) : NULL;
	if (!name || symbol.flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER)
		return;
	struct mapping mapping = { symbol.address, symbol.address + symbol.size, record->tsc };
	/* The bytes of an out-of-line trampoline follow as a text poke. */
	describe_symbol(&record->recording->images, name,
			symbol.type == PERF_RECORD_KSYMBOL_TYPE_OOL ? IMAGE_GENERATED
								    : IMAGE_KERNEL_SYMBOL,
			&mapping);
	space_add(&record->tasks->kernel, &mapping);
}

static void add_patch(struct sideband *record, uint64_t address, struct bytes bytes, uint64_t tsc)
{
	space_add(&record->tasks->kernel,
		  &(struct mapping){
			  .start = address,
			  .end = address + bytes.size,
			  .tsc = tsc,
			  .image = images_get(&record->recording->images, "[generated]", NULL),
			  .offset = address,
			  .patch = bytes.at,
			  .keeps_names = true,
		  });
}

void perf_on_text_poke(struct sideband *record)
{
	struct perf_text_poke poke;
	if (!BYTES_TAKE(&record->body, &poke) || poke.old_size + poke.new_size > record->body.size)
		return;
	/* A copy of the kernel may be older or newer than the poke, which says what came before. */
	const struct image *kernel = record->recording->images.origin.kernel;
	if (kernel && poke.address - kernel->address < kernel->size && record->tsc != NO_TSC)
		add_patch(record, poke.address, bytes_slice(record->body, 0, poke.old_size),
			  NO_TSC);
	add_patch(record, poke.address, bytes_slice(record->body, poke.old_size, poke.new_size),
		  record->tsc);
}

/* Of mappings with one time the last wins, and of old bytes it must be the first poke's. */
static void reverse_old_bytes(struct space *kernel)
{
	ARRAY(struct mapping *) old = { 0 };
	bool is_timed = false;
	array_each(mapping, &kernel->mappings) {
		is_timed |= mapping->patch && mapping->tsc != NO_TSC;
		if (mapping->patch && mapping->tsc == NO_TSC)
			array_add(&old, mapping);
	}
	for (size_t i = 0; is_timed && i < old.count / 2; i++) {
		struct mapping first = *old.at[i];
		*old.at[i] = *old.at[old.count - 1 - i];
		*old.at[old.count - 1 - i] = first;
	}
	array_deinit(&old);
}

static bool observes_kernel(const struct perf_file *file)
{
	array_each(event, &file->events)
		if (!event->exclude_kernel &&
		    !(event->type == PERF_TYPE_SOFTWARE && event->config == PERF_COUNT_SW_DUMMY))
			return true;
	return false;
}

/* Offsets in vmlinux are not those in a copy of memory, so the search cannot wait. */
static void place(struct mapping *mapping, const char *reference)
{
	struct bytes file = image_peek(mapping->image);
	struct bytes text = elf_file_at_symbol(file, reference);
	if (!text.size)
		return;
	mapping->offset = mapping->image->first_offset = text.at - file.at;
	mapping->end = mapping->start + MIN(text.size, mapping->image->size);

	struct image_source *source = &mapping->image->code;
	CLEANUP(free) char *other = source->doubt;
	source->doubt = xasprintf("%s%sthe kernel patches its own code, and vmlinux does not show "
				  "that; record with --kcore",
				  other ?: "", other ? "; " : "");
}

void perf_place_kernel(struct perf_loader *loader)
{
	struct space *space = &loader->recording->tasks.kernel;
	const struct image_origin *origin = &loader->recording->images.origin;
	reverse_old_bytes(space);
	array_each(mapping, &space->mappings) {
		if (mapping->image != origin->kernel)
			continue;
		if (observes_kernel(&loader->file))
			place(mapping, origin->reference);
		else
			image_refuse(mapping->image, "the kernel was left out of the recording");
	}
}
