/* decode/code/image_kernel.c: the kernel's code and names, from perf's copies of files in /proc. */
#include <inttypes.h>
#include <libgen.h>

#include "decode/code/image_search.h"
#include "decode/code/symbol_list.h"
#include "decode/format/elf_file.h"

/* A line of kallsyms. */
struct kernel_symbol {
	uint64_t address;
	bool is_code;
	struct bytes name, module; /* in brackets, or empty */
};

static bool take_symbol(struct bytes *kallsyms, struct kernel_symbol *out)
{
	for (struct bytes line; line_take(kallsyms, &line);) {
		if (!word_to_hex(word_take(&line), &out->address))
			continue;
		struct bytes type = word_take(&line);
		out->is_code = type.size == 1 && strchr("tTwW", *type.at);
		out->name = word_take(&line);
		out->module = line;
		return true;
	}
	return false;
}

/* The address of the first symbol called `name` that is at `wanted`, or anywhere if that is 0. */
static uint64_t find_symbol(struct bytes kallsyms, const char *name, uint64_t wanted)
{
	for (struct kernel_symbol symbol; take_symbol(&kallsyms, &symbol);)
		if ((!wanted || symbol.address == wanted) && word_is(symbol.name, name))
			return symbol.address;
	return 0;
}

/* As the kernel spells it: "snd_pcm" for ".../snd-pcm.ko.xz" and for "[snd_pcm]". */
static char *module_name(const struct image *image)
{
	const char *start = image_name(image) + (*image->path == '[');
	char *name = xstrndup(start, strcspn(start, ".]"));
	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

static bool lists_module(struct bytes modules, const struct image *image)
{
	enum { WORDS_BEFORE_ADDRESS = 4 };
	CLEANUP(free) char *name = module_name(image);
	for (struct bytes line; line_take(&modules, &line);) {
		if (!word_is(word_take(&line), name))
			continue;
		for (int i = 0; i < WORDS_BEFORE_ADDRESS; i++)
			word_take(&line);
		uint64_t address;
		return word_to_hex(word_take(&line), &address) && address == image->address;
	}
	return false;
}

static struct candidates list_copies(const struct image *image, const char *name)
{
	const struct image_origin *origin = &image->owner->origin;
	struct candidates list = { image->owner };
	if (!origin->kernel)
		return list;
	list.id = origin->kernel->build_id;
	if (origin->kcore_folder)
		candidates_add(&list, CANDIDATE_NAMED, "%s/%s", origin->kcore_folder, name);
	candidates_add_cached_kcore(&list, name);
	if (!strcmp(name, "kallsyms"))
		candidates_add_cached(&list, name);
	return list;
}

static struct error *map_beside(const char *path, const char *name, struct mapped_file *out)
{
	CLEANUP(free) char *copy = xstrdup(path);
	CLEANUP(free) char *sibling = xasprintf("%s/%s", dirname(copy), name);
	return mapped_file_init(out, sibling);
}

/* The kernel and its modules move at each boot, and BPF programs come and go. */
static struct error *check_layout(const struct image *image, const char *kcore)
{
	const struct image_origin *origin = &image->owner->origin;
	DEINIT(mapped_file_deinit) struct mapped_file kallsyms = { 0 }, modules = { 0 };
	TRY(map_beside(kcore, "kallsyms", &kallsyms));
	if (find_symbol(kallsyms.bytes, origin->reference, 0) != origin->kernel->address)
		return error_new(ERROR_FAILED, "'%s' is from another boot: %s is not at 0x%" PRIx64,
				 kcore, origin->reference, origin->kernel->address);
	if (image->kind == IMAGE_KERNEL)
		return NULL;

	if (image->kind == IMAGE_MODULE)
		TRY(map_beside(kcore, "modules", &modules));
	if (image->kind == IMAGE_MODULE ? lists_module(modules.bytes, image)
					: find_symbol(kallsyms.bytes, image->path, image->address))
		return NULL;
	return error_new(ERROR_FAILED, "it was not loaded there when '%s' was copied", kcore);
}

static struct error *check_kcore(const struct candidate *candidate, struct image_source *source,
				 void *context)
{
	const struct image *image = context;
	TRY(check_layout(image, source->origin));
	source->bytes =
		bytes_slice(elf_file_at_address(source->bytes, image->address), 0, image->size);
	if (!source->bytes.size)
		return error_new(ERROR_FAILED, "'%s' does not cover it", source->origin);
	if (candidate->kind != CANDIDATE_NAMED)
		source->doubt = xstrdup("kcore was not copied with this recording, and the kernel "
					"may have patched itself in between");
	return NULL;
}

struct error *image_find_kcore(struct image *image)
{
	DEINIT(candidates_deinit) struct candidates list = list_copies(image, "kcore");
	return candidates_search(&list, check_kcore, image, &image->code);
}

/* The kernel moves as a whole, so any boot's names serve it. Modules move apart. */
static struct error *read_kallsyms(const struct candidate *candidate, struct image_source *source,
				   void *context)
{
	struct image *image = context;
	const struct image_origin *origin = &image->owner->origin;
	uint64_t start = find_symbol(source->bytes, origin->reference, 0);
	bool is_module = image->kind == IMAGE_MODULE;
	if (!start ||
	    ((is_module || candidate->kind == CANDIDATE_NAMED) && start != origin->kernel->address))
		return candidate_absent();

	CLEANUP(free) char *name = module_name(image);
	CLEANUP(free) char *module = is_module ? xasprintf("[%s]", name) : xstrdup("");
	start = is_module ? image->address : start;
	struct bytes rest = source->bytes;
	for (struct kernel_symbol symbol; take_symbol(&rest, &symbol);) {
		if (!symbol.is_code || !word_is(symbol.module, module))
			continue;
		if (symbol.address - start < image->size)
			symbol_list_add(&image->listed, source->bytes, symbol.name,
					symbol.address - start + image->first_offset, 0);
	}
	return image->listed.count ? NULL : candidate_absent();
}

void image_find_kallsyms(struct image *image)
{
	DEINIT(candidates_deinit) struct candidates list = list_copies(image, "kallsyms");
	DEINIT(image_source_deinit) struct image_source source = { 0 };
	error_destroy(candidates_search(&list, read_kallsyms, image, &source));
}

uint64_t image_kernel_stamp(struct image *image)
{
	static const char *const names[] = { "kcore", "kallsyms", "modules" };
	uint64_t stamp = 0;
	for (size_t i = 0; i < ARRAY_LEN(names); i++) {
		DEINIT(candidates_deinit) struct candidates list = list_copies(image, names[i]);
		stamp += candidates_stamp(&list);
	}
	return stamp;
}
