/* bench/program.h: what the benchmark's programs share. */
#ifndef BENCH_PROGRAM_H
#define BENCH_PROGRAM_H

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#include "base/file.h"

/* Print `err`, which may be NULL, and take it. Returns what main should. */
static inline int exit_status(struct error *err)
{
	if (!err)
		return 0;
	fprintf(stderr, "%s: %s\n", program_invocation_short_name, err->message);
	int status = err->kind == ERROR_USAGE ? 2 : 1;
	error_destroy(err);
	return status;
}

MUST_CHECK static inline struct error *create_file(const char *path, int *fd)
{
	*fd = open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	return *fd < 0 ? error_errno("cannot create '%s'", path) : NULL;
}

MUST_CHECK static inline struct error *save_file(const char *path, const void *bytes, size_t size)
{
	CLEANUP(close) int fd = -1;
	TRY(create_file(path, &fd));
	return file_write(fd, bytes, size, path);
}

#endif
