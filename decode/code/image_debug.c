/* decode/code/image_debug.c: find an image's separate debug file, where gdb and perf would look. */
#include <libgen.h>
#include <zlib.h>

#include "decode/code/image_search.h"
#include "decode/format/elf_file.h"
#include "decode/format/own_format.h"

static void list_beside(struct candidates *list, enum candidate_kind kind, const char *path,
			const char *link)
{
	CLEANUP(free) char *copy = xstrdup(path);
	const char *folder = dirname(copy);
	candidates_add(list, kind, "%s/%s", folder, link);
	candidates_add(list, kind, "%s/.debug/%s", folder, link);
}

static void list_linked(const struct image *image, struct candidates *list, const char *link)
{
	CLEANUP(free) char *path = image_plain_path(image);
	if (image->named_file)
		list_beside(list, CANDIDATE_NAMED, image->named_file, link);
	if (*path != '/')
		return;
	list_beside(list, CANDIDATE_SYSROOT, path, link);
	list_beside(list, CANDIDATE_LOCAL, path, link);
	CLEANUP(free) char *under = xasprintf("%s/%s", dirname(path), link);
	candidates_add_debug_dirs(list, under);
}

static struct candidates list_candidates(struct image *image, const struct debug_key *key)
{
	struct candidates list = { image->owner, key->build_id };
	candidates_add_by_id(&list, ".debug");
	candidates_add_cached(&list, "debug");
	if (key->link)
		list_linked(image, &list, key->link);
	/* The copy in a recording or a cache may be stripped where the original is not. */
	if (list.id.size)
		image_list_files(image, &list);
	candidates_add_server(&list, SERVED_DEBUGINFO);
	return list;
}

static struct error *check_debug(const struct candidate *candidate, struct image_source *source,
				 void *context)
{
	(void)candidate;
	const struct elf_facts *code = context, debug = elf_file_facts(source->bytes);
	bool adds_something = debug.has_dwarf || (debug.has_symtab && !code->has_symtab);
	bool belongs =
		adds_something &&
		(code->build_id.size && debug.build_id.size
			 ? build_id_equal(&code->build_id, &debug.build_id)
			 : code->debuglink && crc32_z(0, source->bytes.at, source->bytes.size) ==
						      code->debuglink_crc);
	return belongs ? NULL : candidate_absent();
}

struct debug_key image_debug_key(struct image *image)
{
	struct elf_facts facts = elf_file_facts(image_peek(image));
	return (struct debug_key){ image->build_id.size ? image->build_id : facts.build_id,
				   facts.debuglink };
}

void image_find_debug(struct image *image)
{
	/* Without the image's program headers, no offset leads to an address of the debug file. */
	struct elf_facts code = elf_file_facts(image->code.bytes);
	if (!code.is_elf || code.has_dwarf)
		return;
	struct image *carried = image_companion(image, OWN_DEBUG_PREFIX);
	if (carried) {
		struct image_source source = { .bytes = image_peek(carried) };
		CLEANUP(error_destroy) struct error *err = check_debug(NULL, &source, &code);
		if (!err) {
			image->debug = source;
			return;
		}
	}
	struct debug_key key = image_debug_key(image);
	DEINIT(candidates_deinit) struct candidates list = list_candidates(image, &key);
	error_destroy(candidates_search(&list, check_debug, &code, &image->debug));
}

uint64_t image_debug_stamp(struct image *image, const struct debug_key *key)
{
	DEINIT(candidates_deinit) struct candidates list = list_candidates(image, key);
	return candidates_stamp(&list);
}
