#include "base/cache.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>

#include "base/array.h"

struct entry {
	char *name;
	time_t used;
	uint64_t size;
};

static int newest_first(const void *a, const void *b)
{
	return COMPARE(((const struct entry *)b)->used, ((const struct entry *)a)->used);
}

static char *cache_folder(void)
{
	CLEANUP(free) char *base = user_folder_path(FOLDER_CACHE);
	return xasprintf("%s/files", base);
}

char *cache_path(const char *name)
{
	CLEANUP(free) char *folder = cache_folder();
	error_destroy(make_folders(folder));
	return xasprintf("%s/%s", folder, name);
}

void cache_trim(void)
{
	CLEANUP(free) char *folder = cache_folder();
	DIR *dir = opendir(folder);
	if (!dir)
		return;

	ARRAY(struct entry) entries = { 0 };
	struct stat status;
	for (const struct dirent *file; (file = readdir(dir));)
		if (!fstatat(dirfd(dir), file->d_name, &status, 0) && S_ISREG(status.st_mode))
			array_add(&entries,
				  { xstrdup(file->d_name), status.st_mtime, status.st_size });
	array_sort(&entries, newest_first);

	uint64_t total = 0;
	array_each(entry, &entries) {
		total += entry->size;
		if (total > CACHE_LIMIT && entry != entries.at)
			unlinkat(dirfd(dir), entry->name, 0);
		free(entry->name);
	}
	array_deinit(&entries);
	closedir(dir);
}

static bool map_entry(const char *path, uint64_t size, struct mapped_file *out)
{
	CLEANUP(error_destroy) struct error *absent = mapped_file_init(out, path);
	if (absent || !out->bytes.size || (size && out->bytes.size != size)) {
		mapped_file_deinit(out);
		return false;
	}
	utimensat(AT_FDCWD, path, NULL, 0);
	return true;
}

/* Whether the place was at fault, and not the contents. */
static bool lacked_room(const struct error *err)
{
	return err && (err->errnum == ENOSPC || err->errnum == EDQUOT || err->errnum == EIO);
}

struct filling {
	const char *path;
	struct error *(*fill)(int fd, void *context);
	void *context;
	struct mapped_file *out;
};

static struct error *fill_and_map(const struct filling *job, int fd)
{
	return job->fill(fd, job->context) ?: mapped_file_init_fd(job->out, fd, job->path);
}

/* Each of the next two returns false if another place may do better, and otherwise sets *err. */

static bool fill_entry(const struct filling *job, struct error **err)
{
	CLEANUP(free) char *partial = cache_path("partial-XXXXXX");
	CLEANUP(close) int fd = mkostemp(partial, O_CLOEXEC);
	if (fd < 0)
		return false;
	CLEANUP(error_destroy) struct error *failure = fill_and_map(job, fd);
	/* Without the sync, a power cut can leave the name on a file that lacks its contents. */
	if (failure || fdatasync(fd) || rename(partial, job->path))
		unlink(partial);
	else
		cache_trim();
	if (lacked_room(failure))
		return false;
	*err = TAKE(failure);
	return true;
}

static bool fill_temporary(const struct filling *job, struct error **err)
{
	CLEANUP(free) char *path = xasprintf("%s/ptscope-XXXXXX", getenv("TMPDIR") ?: P_tmpdir);
	CLEANUP(close) int fd = mkostemp(path, O_CLOEXEC);
	if (fd < 0)
		return false;
	unlink(path);
	CLEANUP(error_destroy) struct error *failure = fill_and_map(job, fd);
	if (lacked_room(failure))
		return false;
	*err = TAKE(failure);
	return true;
}

static struct error *fill_memory(const struct filling *job)
{
	CLEANUP(close) int fd = memfd_create("ptscope", MFD_CLOEXEC);
	if (fd < 0)
		return error_hint(error_errno("cannot write '%s'", job->path),
				  "set XDG_CACHE_HOME to a folder that you can write");
	return fill_and_map(job, fd);
}

struct error *cache_map(const char *name, uint64_t size,
			struct error *(*fill)(int fd, void *context), void *context,
			struct mapped_file *out)
{
	CLEANUP(free) char *path = cache_path(name);
	if (map_entry(path, size, out))
		return NULL;
	struct filling job = { path, fill, context, out };
	struct error *err = NULL;
	return fill_entry(&job, &err) || fill_temporary(&job, &err) ? err : fill_memory(&job);
}
