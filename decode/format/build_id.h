/* decode/format/build_id.h: the hash by which a linker names one build of a file. */
#ifndef DECODE_FORMAT_BUILD_ID_H
#define DECODE_FORMAT_BUILD_ID_H

#include "base/reader.h"

enum { MAX_BUILD_ID_SIZE = 20 };

/* A size of 0 means that there is none. The bytes past the size are 0. */
struct build_id {
	uint8_t size;
	uint8_t bytes[MAX_BUILD_ID_SIZE];
};

/* Returned by value, so that it can be an argument to printf. */
struct build_id_text {
	char text[2 * MAX_BUILD_ID_SIZE + 1];
};

/* A longer id is cut, as perf cuts it. One that is all zeros is none. */
struct build_id build_id_from_bytes(const void *bytes, size_t size);

/* Hex digits, perhaps with dashes between the bytes. None, if `text` is anything else. */
struct build_id build_id_parse(const char *text);
struct build_id_text build_id_format(const struct build_id *id);

/* Older perfs pad a short id with zeros, so those do not count. */
bool build_id_equal(const struct build_id *a, const struct build_id *b);

#endif
