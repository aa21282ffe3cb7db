/* decode/code/late_library.h: libraries that are loaded only when they are needed.
 *
 * libarchive and libdebuginfod bring dozens of others with them, which every start would pay for.
 */
#ifndef DECODE_CODE_LATE_LIBRARY_H
#define DECODE_CODE_LATE_LIBRARY_H

#include <dlfcn.h>

/* NULL if it is not installed. It stays loaded, so opening it again costs little. */
static inline void *late_library_open(const char *soname)
{
	return dlopen(soname, RTLD_NOW | RTLD_LOCAL);
}

/* A function of the library, with the type that its header gives it. */
#define LATE(library, function) ((__typeof__(function) *)dlsym(library, #function))

#endif
