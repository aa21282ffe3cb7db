/* base/cache.h: files that are slow to make, kept in the user's cache folder.
 *
 * The folder is private, and the entries used longest ago are removed as it passes CACHE_LIMIT.
 */
#ifndef BASE_CACHE_H
#define BASE_CACHE_H

#include "base/file.h"

#define CACHE_LIMIT (2ull << 30)

/* The path of the entry called `name`, which the caller frees. Its folder is made if it can be. */
char *cache_path(const char *name);

/* Bring the folder back under its limit, after adding to it. */
void cache_trim(void);

enum { CACHE_ANY_SIZE = 0 };

/* Map the entry called `name`, first having `fill` write it if it is absent, empty or not of `size`
 * bytes. An entry appears whole or not at all, even across a power cut. Where the folder is full or
 * cannot be written, `fill` may be called again, and the entry lasts only while it is mapped. */
MUST_CHECK struct error *cache_map(const char *name, uint64_t size,
				   struct error *(*fill)(int fd, void *context), void *context,
				   struct mapped_file *out);

#endif
