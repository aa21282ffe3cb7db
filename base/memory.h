/* base/memory.h: allocation that cannot fail.
 *
 * Out of memory, these abort. Check a size that was read from a file before asking for it.
 */
#ifndef BASE_MEMORY_H
#define BASE_MEMORY_H

#include <stdarg.h>
#include <stddef.h>

#include "base/macros.h"

#define NOT_NULL __attribute__((returns_nonnull))

/* Returns `pointer`, the result of some library's allocator, or aborts if it is NULL. */
NOT_NULL void *must_allocate(void *pointer);

/* libiberty calls these three as well, and its own would clash if one were missing. */
NOT_NULL void *xmalloc(size_t size);
NOT_NULL void *xcalloc(size_t count, size_t size);
NOT_NULL void *xrealloc(void *old, size_t size);

NOT_NULL void *xreallocarray(void *old, size_t count, size_t size);
NOT_NULL char *xstrdup(const char *string);
NOT_NULL char *xstrndup(const char *string, size_t most);
NOT_NULL PRINTF(1, 2) char *xasprintf(const char *format, ...);
NOT_NULL PRINTF(1, 0) char *xvasprintf(const char *format, va_list args);

#endif
