/* decode/load/perf_code.c: what perf.data says of where code was, and which files held it. */
#include "decode/load/perf_code.h"

#include <libgen.h>
#include <sys/utsname.h>

static bool is_anonymous(const char *path)
{
	static const char *const prefixes[] = {
		"//anon", "/anon_hugepage", "/dev/zero", "/memfd:",
		"/SYSV",  "[anon",	    "[heap",	 "[stack",
	};
	for (size_t i = 0; i < ARRAY_LEN(prefixes); i++)
		if (!strncmp(path, prefixes[i], strlen(prefixes[i])))
			return true;
	return false;
}

/* One image for each process, since each has a perf map of its own. */
static void describe_anonymous(struct images *images, const char *path, int32_t pid,
			       struct mapping *mapping)
{
	mapping->image = images_get(images, path, &(struct perf_file_id){ .inode = pid });
	mapping->image->kind = IMAGE_ANONYMOUS;
	mapping->is_anonymous = true;
	mapping->image->pid = pid;
	mapping->offset = mapping->start;
}

static void describe_user_part(struct images *images, const char *path,
			       const struct perf_mmap2 *mmap, struct mapping *mapping)
{
	const struct image *known = images_find(images, path, &mmap->file);
	bool is_carried = known && (known->packed.count || known->named_file);
	if (!is_carried && is_anonymous(path)) {
		describe_anonymous(images, path, mmap->range.pid, mapping);
	} else if (!is_carried && !strcmp(path, "[vdso]")) {
		/* A 32-bit process has another vdso, which only its address gives away. */
		mapping->image =
			images_get(images, mapping->start >> 32 ? path : "[vdso32]", &mmap->file);
		mapping->image->kind = IMAGE_VDSO;
		mapping->offset = 0;
	}
}

static void describe_file(struct image *image, const struct perf_mmap2 *mmap, uint16_t misc)
{
	if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
		image->build_id = build_id_from_bytes(mmap->build_id.bytes, mmap->build_id.size);
	else
		image->has_inode = mmap->file.inode;
	if (image->kind == IMAGE_FILE && perf_is_jitdump(image))
		image->kind = IMAGE_JITDUMP;
}

static void add_mapping(struct sideband *record, const struct perf_mmap2 *mmap)
{
	const struct perf_mmap *range = &mmap->range;
	const char *path = bytes_take_string(&record->body);
	if (!path || record->misc & PERF_RECORD_MISC_MMAP_DATA)
		return;
	struct images *images = &record->recording->images;
	struct mapping mapping = {
		.start = range->address,
		.end = range->address + MIN(range->size, UINT64_MAX - range->address),
		.tsc = record->tsc,
		.offset = range->file_offset,
	};
	bool in_kernel = (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
	if (in_kernel)
		perf_describe_kernel_part(images, path, &mmap->file, &mapping);
	else
		describe_user_part(images, path, mmap, &mapping);
	mapping.image = mapping.image ?: images_get(images, path, &mmap->file);
	describe_file(mapping.image, mmap, record->misc);
	space_add(tasks_space(record->tasks, in_kernel ? -1 : (int32_t)range->pid), &mapping);
}

static void on_mmap(struct sideband *record)
{
	struct perf_mmap2 mmap = { 0 };
	if (BYTES_TAKE(&record->body, &mmap.range))
		add_mapping(record, &mmap);
}

static void on_mmap2(struct sideband *record)
{
	struct perf_mmap2 mmap;
	if (BYTES_TAKE(&record->body, &mmap))
		add_mapping(record, &mmap);
}

sideband_handler perf_code_handler(uint32_t type)
{
	static const sideband_handler handlers[] = {
		[PERF_RECORD_MMAP] = on_mmap,
		[PERF_RECORD_MMAP2] = on_mmap2,
		[PERF_RECORD_KSYMBOL] = perf_on_ksymbol,
		[PERF_RECORD_TEXT_POKE] = perf_on_text_poke,
	};
	return type < ARRAY_LEN(handlers) ? handlers[type] : NULL;
}

/* The user names either the folder that `perf record --kcore` made, or the file `data` in it. */
static void find_neighbours(struct image_origin *origin, const char *path)
{
	CLEANUP(free) char *whole = realpath(path, NULL) ?: xstrdup(path);
	struct stat status;
	bool is_folder = !stat(whole, &status) && S_ISDIR(status.st_mode);
	bool is_inside = !is_folder && !strcmp(strrchr(whole, '/') ?: "", "/data");
	origin->archive = xasprintf("%s.tar.bz2", is_folder ? whole : path);
	if (is_folder || is_inside)
		origin->kcore_folder =
			xasprintf("%s/kcore_dir", is_inside ? dirname(whole) : whole);
}

/* perf states it in a feature, and ptscope in its own records. */
static const char *read_fact(struct perf_loader *loader, enum perf_feature feature, const char *key)
{
	const char *value = perf_feature_string(&loader->file, feature);
	if (value)
		recording_set_meta(loader->recording, key, value);
	return recording_meta(loader->recording, key);
}

static void describe_origin(struct perf_loader *loader)
{
	struct recording *recording = loader->recording;
	struct image_origin *origin = &recording->images.origin;
	const char *host = read_fact(loader, PERF_FEATURE_HOSTNAME, "host");
	struct utsname here;
	if (host && (uname(&here) || strcmp(host, here.nodename)))
		origin->other_host = xstrdup(host);
	const char *release = read_fact(loader, PERF_FEATURE_OSRELEASE, "kernel");
	if (release && !strchr(release, '/'))
		origin->release = xstrdup(release);
	origin->written = recording->file.status.st_mtim;
	find_neighbours(origin, recording->path);
}

void perf_finish_code(struct perf_loader *loader)
{
	describe_origin(loader);
	perf_apply_build_ids(loader);
	perf_place_kernel(loader);
	perf_apply_jitdumps(loader);
}
