#include "decode/code/debuginfod.h"

#include <elfutils/debuginfod.h>
#include <errno.h>
#include <xxhash.h>

#include "decode/code/late_library.h"

static const char *servers(void)
{
	const char *urls = getenv(DEBUGINFOD_URLS_ENV_VAR);
	return urls && urls[strspn(urls, " ")] ? urls : NULL;
}

/* A descriptor, or a negated errno. */
static int fetch(void *library, const struct build_id *id, enum served_file which)
{
	debuginfod_client *client = LATE(library, debuginfod_begin)();
	if (!client)
		return -ENOMEM;
	__auto_type find = which == SERVED_EXECUTABLE ? LATE(library, debuginfod_find_executable)
						      : LATE(library, debuginfod_find_debuginfo);
	int fd = find(client, id->bytes, id->size, NULL);
	LATE(library, debuginfod_end)(client);
	return fd;
}

struct error *debuginfod_map(const struct build_id *id, enum served_file which,
			     struct mapped_file *out)
{
	*out = (struct mapped_file){ 0 };
	CLEANUP(close) int fd = -ENOENT;
	if (id->size && servers()) {
		void *library = late_library_open("libdebuginfod.so.1");
		if (!library)
			return error_new(ERROR_FAILED, "DEBUGINFOD_URLS is set, but libdebuginfod "
						       "is not installed");
		fd = fetch(library, id, which);
	}
	if (fd >= 0)
		return mapped_file_init_fd(out, fd, "debuginfod's copy");
	errno = -fd;
	return error_errno("cannot get it from debuginfod");
}

/* The library has no call that looks only in its cache, so this follows debuginfod-find(1). */
static char *client_cache(void)
{
	const char *chosen = getenv(DEBUGINFOD_CACHE_PATH_ENV_VAR), *home = getenv("HOME") ?: "";
	if (chosen)
		return xstrdup(chosen);
	CLEANUP(free) char *old = xasprintf("%s/.debuginfod_client_cache", home);
	if (!access(old, F_OK))
		return TAKE(old);
	const char *base = getenv("XDG_CACHE_HOME");
	return base && *base ? xasprintf("%s/debuginfod_client", base)
			     : xasprintf("%s/.cache/debuginfod_client", home);
}

uint64_t debuginfod_stamp(const struct build_id *id, enum served_file which)
{
	const char *urls = servers();
	if (!id->size || !urls)
		return 0;
	CLEANUP(free) char *cache = client_cache();
	CLEANUP(free)
	char *path = xasprintf("%s/%s/%s", cache, build_id_format(id).text,
			       which == SERVED_EXECUTABLE ? "executable" : "debuginfo");
	/* Only the size: the client touches its files, and notes a miss with an empty one. */
	struct stat status;
	return XXH3_64bits_withSeed(urls, strlen(urls), stat(path, &status) ? 0 : status.st_size);
}
