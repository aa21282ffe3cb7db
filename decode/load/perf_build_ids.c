/* decode/load/perf_build_ids.c: the table of paths and build ids that perf writes last. */
#include <xxhash.h>

#include "decode/load/perf_code.h"

enum { MISC_BUILD_ID_SIZE = 1 << 15 };

/* The path follows. */
struct perf_build_id {
	int32_t pid;
	uint8_t bytes[MAX_BUILD_ID_SIZE];
	uint8_t size, reserved[3]; /* the size counts only with MISC_BUILD_ID_SIZE */
};

/* What is known of one path. */
struct claim {
	const char *path;
	struct build_id id;
	const struct image *image; /* the first that has an inode */
	bool is_ambiguous;
};

struct claims {
	ARRAY(struct claim) all;
	struct map by_path; /* a position, plus 1 */
};

static uint64_t hash(const char *path)
{
	return XXH3_64bits(path, strlen(path));
}

static struct claim *find_claim(const struct claims *claims, const char *path)
{
	size_t position = map_get(&claims->by_path, hash(path));
	struct claim *claim = position && claims->all.at ? &claims->all.at[position - 1] : NULL;
	return claim && !strcmp(claim->path, path) ? claim : NULL;
}

static void add_claim(struct claims *claims, const char *path, struct build_id id)
{
	struct claim *known = find_claim(claims, path);
	if (known) {
		known->is_ambiguous |= !build_id_equal(&known->id, &id);
		return;
	}
	array_add(&claims->all, { path, id });
	map_put(&claims->by_path, hash(path), claims->all.count);
}

/* Before 5.11, perf padded the 16 bytes of an MD5 or a UUID without saying so. */
static size_t unstated_size(const struct perf_build_id *entry)
{
	enum { SHORT_SIZE = 16 };
	return memcmp(entry->bytes + SHORT_SIZE, &(uint32_t){ 0 }, sizeof(uint32_t))
		       ? MAX_BUILD_ID_SIZE
		       : SHORT_SIZE;
}

static void read_entry(struct claims *claims, struct perf_record *record)
{
	struct perf_build_id entry;
	const char *path =
		BYTES_TAKE(&record->body, &entry) ? bytes_take_string(&record->body) : NULL;
	unsigned mode = record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
	if (!path || mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER)
		return;
	/* Where perf found a vmlinux, it lists the kernel under that file's path. */
	if (mode == PERF_RECORD_MISC_KERNEL && strstr(basename(path), "vmlinux"))
		path = "[kernel.kallsyms]";
	size_t size = record->header.misc & MISC_BUILD_ID_SIZE ? entry.size : unstated_size(&entry);
	add_claim(claims, path, build_id_from_bytes(entry.bytes, size));
}

static void read_claims(struct claims *claims, const struct perf_file *file)
{
	struct perf_record record;
	/* The entries of the feature are records, though without a type. */
	for (struct bytes rest = file->features[PERF_FEATURE_BUILD_ID];
	     perf_record_take(&rest, &record) == PERF_READ_OK;)
		read_entry(claims, &record);
	/* A piped file has records instead, and keeps them when it is packed or inflated. */
	for (struct bytes rest = file->data; !file->features[PERF_FEATURE_BUILD_ID].size &&
					     perf_record_take(&rest, &record) == PERF_READ_OK;)
		if (record.header.type == PERF_USER_BUILD_ID)
			read_entry(claims, &record);
}

/* perf reads an id from whatever is at the path in the end. If two files had that path, in turn or
 * in two containers, there is no telling which one the id belongs to. */
static void find_shared_paths(struct claims *claims, const struct images *images)
{
	array_each(each, &images->all) {
		const struct image *image = *each;
		struct claim *claim = find_claim(claims, image->path);
		if (!claim || !image->has_inode)
			continue;
		claim->image = claim->image ?: image;
		/* The mappings that perf makes up for running processes have no generation. */
		const struct perf_file_id *a = &claim->image->file, *b = &image->file;
		claim->is_ambiguous |= a->inode != b->inode || (a->generation && b->generation &&
								a->generation != b->generation);
	}
}

void perf_apply_build_ids(struct perf_loader *loader)
{
	const struct images *images = &loader->recording->images;
	struct claims claims = { 0 };
	read_claims(&claims, &loader->file);
	find_shared_paths(&claims, images);
	array_each(each, &images->all) {
		struct image *image = *each;
		const struct claim *claim = find_claim(&claims, image->path);
		if (claim && !claim->is_ambiguous && !image->build_id.size)
			image->build_id = claim->id;
	}
	array_deinit(&claims.all);
	map_deinit(&claims.by_path);
}
