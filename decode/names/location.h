/* decode/names/location.h: names for code. All of them are untrusted text. */
#ifndef DECODE_NAMES_LOCATION_H
#define DECODE_NAMES_LOCATION_H

#include <stdint.h>

#include "base/text.h"

struct image;

/* The strings last as long as the recording is open, and a function's keeps its address. */
struct location {
	const char *object;	 /* the file's name, without its folder */
	uint64_t object_address; /* as objdump shows it */
	const char *function;	 /* demangled; NULL where no symbol covers the address */
	uint64_t function_offset;
};

/* The first call for an image reads its symbols; later ones search them. Any thread may call. */
struct location locate(struct image *image, uint64_t offset);

/* Add "main+0x1c", "main" at its first byte, or "libc.so.6+0x2724a" where there is no name. */
void location_format(struct text *text, const struct location *location);

#endif
