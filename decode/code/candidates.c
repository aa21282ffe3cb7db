#include "decode/code/candidates.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <xxhash.h>

#include "decode/code/perf_archive.h"

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"

void candidates_deinit(struct candidates *list)
{
	array_each(candidate, &list->all)
		free(candidate->path);
	array_deinit(&list->all);
}

void image_source_deinit(struct image_source *source)
{
	mapped_file_deinit(&source->file);
	free(source->origin);
	free(source->doubt);
	*source = (struct image_source){ 0 };
}

void candidates_add(struct candidates *list, enum candidate_kind kind, const char *format, ...)
{
	if (kind == CANDIDATE_SYSROOT && !list->images->options.sysroot)
		return;
	va_list args;
	va_start(args, format);
	array_add(&list->all, { kind, xvasprintf(format, args) });
	va_end(args);
}

void candidates_add_path(struct candidates *list, const char *path)
{
	const struct images *images = list->images;
	candidates_add(list, CANDIDATE_SYSROOT, "%s", path);
	if (list->id.size || (!images->options.sysroot && !images->origin.other_host))
		candidates_add(list, CANDIDATE_LOCAL, "%s", path);
}

void candidates_add_debug_dirs(struct candidates *list, const char *under)
{
	CLEANUP(free) char *dirs = xstrdup(list->images->options.debug_dirs ?: "");
	for (char *rest = dirs, *dir; (dir = strsep(&rest, ":"));)
		if (*dir)
			candidates_add(list, CANDIDATE_CACHED, "%s%s", dir, under);
	candidates_add(list, CANDIDATE_SYSROOT, SYSTEM_DEBUG_DIR "%s", under);
	candidates_add(list, CANDIDATE_CACHED, SYSTEM_DEBUG_DIR "%s", under);
}

static char *id_path(const struct build_id *id, const char *suffix)
{
	struct build_id_text hex = build_id_format(id);
	return xasprintf("/.build-id/%.2s/%s%s", hex.text, hex.text + 2, suffix);
}

void candidates_add_by_id(struct candidates *list, const char *suffix)
{
	CLEANUP(free) char *under = id_path(&list->id, suffix);
	if (list->id.size)
		candidates_add_debug_dirs(list, under);
}

static char *perf_cache(void)
{
	const char *chosen = getenv("PERF_BUILDID_DIR");
	return chosen && *chosen ? xstrdup(chosen) : xasprintf("%s/.debug", getenv("HOME") ?: "");
}

static const char *archive_path(const struct images *images)
{
	return images->options.archive ?: images->origin.archive;
}

static void add_from_cache(struct candidates *list, const char *cache, const char *name)
{
	CLEANUP(free) char *under = id_path(&list->id, "");
	struct stat status;
	CLEANUP(free) char *entry = xasprintf("%s%s", cache, under);
	if (stat(entry, &status))
		return;
	/* Before perf 4.8, the entry was the file itself. */
	if (S_ISDIR(status.st_mode))
		candidates_add(list, CANDIDATE_CACHED, "%s/%s", entry, name);
	else
		candidates_add(list, CANDIDATE_CACHED, "%s", entry);
}

void candidates_add_cached(struct candidates *list, const char *name)
{
	if (!list->id.size)
		return;
	CLEANUP(free) char *cache = perf_cache();
	add_from_cache(list, cache, name);

	const char *archive = archive_path(list->images);
	struct stat status;
	if (!archive || stat(archive, &status))
		return;
	if (S_ISDIR(status.st_mode))
		add_from_cache(list, archive, name);
	else
		candidates_add(list, CANDIDATE_ARCHIVE, "%s", name);
}

void candidates_add_cached_kcore(struct candidates *list, const char *name)
{
	CLEANUP(free) char *cache = perf_cache();
	CLEANUP(free)
	char *folder = xasprintf("%s/[kernel.kcore]/%s", cache, build_id_format(&list->id).text);
	CLEANUP(free) struct dirent **copies = NULL;
	/* They are named by date, and the newest goes first. */
	for (int i = list->id.size ? scandir(folder, &copies, NULL, alphasort) : 0; i-- > 0;) {
		if (copies[i]->d_name[0] != '.')
			candidates_add(list, CANDIDATE_CACHED, "%s/%s/%s", folder,
				       copies[i]->d_name, name);
		free(copies[i]);
	}
}

void candidates_add_server(struct candidates *list, enum served_file served)
{
	if (list->id.size)
		array_add(&list->all, { CANDIDATE_SERVER, .served = served });
}

/* An O_PATH descriptor, which does not open the file itself. */
static int resolve_in_root(const char *root, const char *path)
{
	CLEANUP(close) int root_fd = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (root_fd < 0)
		return -1;
	struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT };
	int fd = syscall(SYS_openat2, root_fd, path, &how, sizeof(how));
	/* Before Linux 5.6, and in some sandboxes, all that can be done is to refuse "..". */
	if (fd < 0 && (errno == ENOSYS || errno == EPERM) && !strstr(path, "/../"))
		return openat(root_fd, path + strspn(path, "/"), O_PATH | O_CLOEXEC);
	return fd;
}

static struct error *map_in_root(const char *root, const char *path, struct image_source *out)
{
	out->origin = xasprintf("%s%s", strcmp(root, "/") ? root : "", path);
	CLEANUP(close) int handle = resolve_in_root(root, path);
	struct stat status;
	if (handle < 0 || fstat(handle, &status))
		return error_errno("cannot open '%s'", out->origin);
	if (!S_ISREG(status.st_mode))
		return error_new(ERROR_FAILED, "'%s' is not a regular file", out->origin);

	CLEANUP(free) char *link = xasprintf("/proc/self/fd/%d", handle);
	CLEANUP(close) int fd = open(link, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0)
		return error_errno("cannot open '%s'", out->origin);
	return mapped_file_init_fd(&out->file, fd, out->origin);
}

static struct error *find_member(const struct candidates *list, const char *name,
				 struct image_source *out)
{
	struct images *images = list->images;
	if (!images->archive) {
		struct perf_archive *none = NULL, *made = perf_archive_create(archive_path(images));
		if (!atomic_compare_exchange_strong(&images->archive, &none, made))
			perf_archive_destroy(made);
	}
	out->origin = xstrdup(archive_path(images));
	TRY(perf_archive_find(images->archive, &list->id, name, &out->bytes));
	return out->bytes.size ? NULL : candidate_absent();
}

static struct error *open_candidate(const struct candidates *list,
				    const struct candidate *candidate, struct image_source *out)
{
	if (candidate->kind == CANDIDATE_ARCHIVE)
		return find_member(list, candidate->path, out);

	if (candidate->kind == CANDIDATE_SYSROOT) {
		TRY(map_in_root(list->images->options.sysroot, candidate->path, out));
	} else if (candidate->kind == CANDIDATE_SERVER) {
		out->origin = xstrdup("debuginfod");
		TRY(debuginfod_map(&list->id, candidate->served, &out->file));
	} else {
		out->origin = xstrdup(candidate->path);
		TRY(mapped_file_init(&out->file, candidate->path));
	}
	out->bytes = out->file.bytes;
	return out->bytes.size ? NULL : error_new(ERROR_FAILED, "'%s' is empty", out->origin);
}

struct error *candidate_absent(void)
{
	errno = ENOENT;
	return error_errno("cannot find it");
}

/* A refusal says more than a failure to read, and that says more than an absence. */
static int weight(const struct error *err)
{
	return !err ? 0 : err->errnum == ENOENT ? 1 : err->errnum ? 2 : 3;
}

struct error *candidates_search(const struct candidates *list, candidate_check check, void *context,
				struct image_source *out)
{
	CLEANUP(error_destroy) struct error *telling = NULL;
	array_each(candidate, &list->all) {
		struct error *err =
			open_candidate(list, candidate, out) ?: check(candidate, out, context);
		if (!err)
			return NULL;
		image_source_deinit(out);
		bool says_more = weight(err) > weight(telling);
		error_destroy(says_more ? telling : err);
		telling = says_more ? err : telling;
	}
	return TAKE(telling) ?: candidate_absent();
}

static uint64_t stamp_of(const struct candidates *list, const struct candidate *candidate)
{
	if (candidate->kind == CANDIDATE_SERVER)
		return debuginfod_stamp(&list->id, candidate->served);

	struct stat status;
	if (candidate->kind == CANDIDATE_SYSROOT) {
		CLEANUP(close)
		int handle = resolve_in_root(list->images->options.sysroot, candidate->path);
		return handle < 0 || fstat(handle, &status) ? 0 : file_fingerprint(&status);
	}
	const char *path =
		candidate->kind == CANDIDATE_ARCHIVE ? archive_path(list->images) : candidate->path;
	return stat(path, &status) ? 0 : file_fingerprint(&status);
}

uint64_t candidates_stamp(const struct candidates *list)
{
	uint64_t stamp = 0;
	array_each(candidate, &list->all) {
		uint64_t facts[] = { stamp_of(list, candidate), candidate->kind };
		if (facts[0])
			stamp = XXH3_64bits_withSeed(facts, sizeof(facts), stamp);
	}
	return stamp;
}
