#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <string.h>
#include <sys/mman.h>
#include <xxhash.h>

static struct error *check_regular(const struct stat *status, const char *name)
{
	if (S_ISREG(status->st_mode))
		return NULL;
	return error_new(ERROR_FAILED, "'%s' is %s", name,
			 S_ISDIR(status->st_mode) ? "a folder" : "not a regular file");
}

struct error *mapped_file_init_fd(struct mapped_file *file, int fd, const char *name)
{
	*file = (struct mapped_file){ 0 };
	if (fstat(fd, &file->status))
		return error_errno("cannot read '%s'", name);
	TRY(check_regular(&file->status, name));
	if (!file->status.st_size)
		return NULL;

	void *at = mmap(NULL, file->status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (at == MAP_FAILED)
		return error_errno("cannot map '%s'", name);
	file->bytes = (struct bytes){ at, file->status.st_size };
	return NULL;
}

struct error *mapped_file_init(struct mapped_file *file, const char *path)
{
	*file = (struct mapped_file){ 0 };
	/* Paths come from recordings, and merely opening a device can act on it. */
	if (stat(path, &file->status))
		return error_errno("cannot open '%s'", path);
	TRY(check_regular(&file->status, path));

	CLEANUP(close) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (fd < 0)
		return error_errno("cannot open '%s'", path);
	return mapped_file_init_fd(file, fd, path);
}

void mapped_file_deinit(struct mapped_file *file)
{
	if (file->bytes.at)
		munmap((void *)file->bytes.at, file->bytes.size);
	*file = (struct mapped_file){ 0 };
}

uint64_t file_fingerprint(const struct stat *status)
{
	/* Not the device, whose number can change at a reboot. */
	uint64_t facts[] = {
		status->st_ino,		 status->st_size,	 status->st_mtim.tv_sec,
		status->st_mtim.tv_nsec, status->st_ctim.tv_sec, status->st_ctim.tv_nsec,
	};
	return XXH3_64bits(facts, sizeof(facts));
}

struct error *file_write(int fd, const void *bytes, size_t size, const char *name)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = write(fd, (const char *)bytes + done, size - done);
		if (written >= 0)
			done += written;
		else if (errno != EINTR)
			return error_errno("cannot write '%s'", name);
	}
	return NULL;
}

char *user_folder_path(enum user_folder folder)
{
	static const struct {
		const char *variable, *under_home;
	} bases[] = {
		[FOLDER_CACHE] = { "XDG_CACHE_HOME", ".cache" },
		[FOLDER_CONFIG] = { "XDG_CONFIG_HOME", ".config" },
		[FOLDER_STATE] = { "XDG_STATE_HOME", ".local/state" },
	};
	const char *base = getenv(bases[folder].variable);
	if (base && *base == '/')
		return xasprintf("%s/ptscope", base);

	const char *home = getenv("HOME");
	if (!home || *home != '/') {
		const struct passwd *user = getpwuid(getuid());
		home = user ? user->pw_dir : "";
	}
	return xasprintf("%s/%s/ptscope", home, bases[folder].under_home);
}

struct error *make_folders(const char *path)
{
	for (const char *end = path; *end;) {
		end = strchrnul(end + 1, '/');
		CLEANUP(free) char *folder = xstrndup(path, end - path);
		if (access(folder, F_OK) && mkdir(folder, 0700) && errno != EEXIST)
			return error_errno("cannot create the folder '%s'", folder);
	}
	return NULL;
}
