#include "decode/load/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <xxhash.h>

#include "base/cache.h"

bool spool_is_needed(const char *path)
{
	struct stat status;
	return !strcmp(path, "-") || (!stat(path, &status) && S_ISFIFO(status.st_mode));
}

/* A named pipe that nobody writes to reads as empty, where a plain open would wait for ever. */
static int open_pipe(const char *path)
{
	if (!strcmp(path, "-"))
		return fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (fd >= 0)
		fcntl(fd, F_SETFL, 0);
	return fd;
}

static struct error *copy_all(int from, const char *path, int to)
{
	uint8_t buffer[1 << 16];
	for (ssize_t size; (size = read(from, buffer, sizeof(buffer)));) {
		if (size > 0)
			TRY(file_write(to, buffer, size, "the cache"));
		else if (errno != EINTR)
			return error_errno("cannot read '%s'", path);
	}
	return NULL;
}

static struct error *name_by_contents(int fd, const char *path, const char *partial, char **out)
{
	DEINIT(mapped_file_deinit) struct mapped_file file;
	TRY(mapped_file_init_fd(&file, fd, partial));
	if (!file.bytes.size)
		return error_new(ERROR_FAILED, "'%s' is an empty pipe", path);
	XXH128_hash_t hash = XXH3_128bits(file.bytes.at, file.bytes.size);
	CLEANUP(free)
	char *name = xasprintf("piped-%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
	CLEANUP(free) char *whole = cache_path(name);
	struct stat kept;
	bool is_kept = !stat(whole, &kept) && kept.st_size == file.status.st_size;
	if (!is_kept && (fdatasync(fd) || rename(partial, whole)))
		return error_errno("cannot create '%s'", whole);
	*out = TAKE(whole);
	return NULL;
}

struct error *spool_read(const char *path, char **out)
{
	CLEANUP(close) int from = open_pipe(path);
	if (from < 0)
		return error_errno("cannot open '%s'", path);
	if (isatty(from))
		return error_hint(error_new(ERROR_USAGE, "the standard input is a terminal"),
				  "pipe a recording in, or name a file");

	cache_trim();
	CLEANUP(free) char *partial = cache_path("piped-partial-XXXXXX");
	CLEANUP(close) int to = mkostemp(partial, O_CLOEXEC);
	if (to < 0)
		return error_hint(error_errno("cannot create '%s'", partial),
				  "set XDG_CACHE_HOME to a folder that you can write");
	struct error *err = copy_all(from, path, to) ?: name_by_contents(to, path, partial, out);
	unlink(partial);
	return err;
}
