#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *must_allocate(void *pointer)
{
	if (pointer)
		return pointer;
	/* The explorer restores the terminal on SIGABRT. */
	fputs("ptscope: out of memory\n", stderr);
	abort();
}

void *xmalloc(size_t size)
{
	return must_allocate(malloc(size ?: 1));
}

void *xcalloc(size_t count, size_t size)
{
	return must_allocate(calloc(count ?: 1, size));
}

void *xrealloc(void *old, size_t size)
{
	return xreallocarray(old, size, 1);
}

void *xreallocarray(void *old, size_t count, size_t size)
{
	return must_allocate(reallocarray(old, count ?: 1, size));
}

char *xstrdup(const char *string)
{
	return must_allocate(strdup(string));
}

char *xstrndup(const char *string, size_t most)
{
	return must_allocate(strndup(string, most));
}

char *xvasprintf(const char *format, va_list args)
{
	char *string;
	return must_allocate(vasprintf(&string, format, args) < 0 ? NULL : string);
}

char *xasprintf(const char *format, ...)
{
	va_list args;
	va_start(args, format);
	char *string = xvasprintf(format, args);
	va_end(args);
	return string;
}
