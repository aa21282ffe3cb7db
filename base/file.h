/* base/file.h: whole files in memory, and the user's own folders. */
#ifndef BASE_FILE_H
#define BASE_FILE_H

#include <stdint.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/reader.h"

/* A zeroed one holds nothing. */
struct mapped_file {
	struct bytes bytes;
	struct stat status;
};

/* Map a regular file for reading. Anything else is refused without being opened. */
MUST_CHECK struct error *mapped_file_init(struct mapped_file *file, const char *path);

/* The same for an open file, which stays the caller's. `name` is for messages. */
MUST_CHECK struct error *mapped_file_init_fd(struct mapped_file *file, int fd, const char *name);
void mapped_file_deinit(struct mapped_file *file);

/* A number that changes when the file is replaced or written. */
uint64_t file_fingerprint(const struct stat *status);

static inline bool time_is_later(struct timespec a, struct timespec b)
{
	return (COMPARE(a.tv_sec, b.tv_sec) ?: COMPARE(a.tv_nsec, b.tv_nsec)) > 0;
}

/* Write all of `bytes`. `name` is for messages. */
MUST_CHECK struct error *file_write(int fd, const void *bytes, size_t size, const char *name);

enum user_folder { FOLDER_CACHE, FOLDER_CONFIG, FOLDER_STATE };

/* The path of ptscope's folder under the XDG base, which the caller frees. It may not exist. */
char *user_folder_path(enum user_folder folder);

/* Create `path` and its parents, private to the user. */
MUST_CHECK struct error *make_folders(const char *path);

#endif
