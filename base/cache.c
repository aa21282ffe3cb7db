#include "base/cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>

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

static int create_temporary(const char *folder, char **path)
{
	free(*path);
	*path = xasprintf("%s/ptscope-partial-XXXXXX", folder);
	return mkostemp(*path, O_CLOEXEC);
}

struct error *cache_map(const char *name, struct error *(*fill)(int fd, void *context),
			void *context, struct mapped_file *out)
{
	CLEANUP(free) char *path = cache_path(name);
	CLEANUP(error_destroy) struct error *absent = mapped_file_init(out, path);
	if (!absent) {
		utimensat(AT_FDCWD, path, NULL, 0);
		return NULL;
	}

	CLEANUP(free) char *folder = cache_folder();
	CLEANUP(free) char *partial = NULL;
	CLEANUP(close) int fd = create_temporary(folder, &partial);
	bool keep = fd >= 0;
	if (!keep && (fd = create_temporary(getenv("TMPDIR") ?: P_tmpdir, &partial)) < 0)
		return error_hint(error_errno("cannot write in '%s'", folder),
				  "set XDG_CACHE_HOME to a folder that you can write");

	struct error *err = fill(fd, context) ?: mapped_file_init_fd(out, fd, path);
	if (err || !keep || rename(partial, path))
		unlink(partial);
	else
		cache_trim();
	return err;
}
