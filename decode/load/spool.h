/* decode/load/spool.h: keep what arrives through a pipe in the cache, to read it again. */
#ifndef DECODE_LOAD_SPOOL_H
#define DECODE_LOAD_SPOOL_H

#include <stdbool.h>

#include "base/error.h"

/* Whether `path` is a pipe, or "-" for the standard input. */
bool spool_is_needed(const char *path);

/* Read it to its end. The caller frees *out, the path of the copy. The same bytes give the same
 * file, so their index is built only once. */
MUST_CHECK struct error *spool_read(const char *path, char **out);

#endif
