/* base/reader.h: take values from the front of untrusted bytes, without ever passing their end. */
#ifndef BASE_READER_H
#define BASE_READER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Borrowed bytes. */
struct bytes {
	const uint8_t *at;
	size_t size;
};

/* The part of `bytes` that lies in this range, which may be less than was asked for. */
static inline struct bytes bytes_slice(struct bytes bytes, uint64_t offset, uint64_t size)
{
	if (offset >= bytes.size)
		return (struct bytes){ 0 };
	return (struct bytes){ bytes.at + offset,
			       size < bytes.size - offset ? size : bytes.size - offset };
}

static inline bool bytes_skip(struct bytes *bytes, uint64_t size)
{
	bool enough = size <= bytes->size;
	*bytes = bytes_slice(*bytes, size, UINT64_MAX);
	return enough;
}

/* If too few are left, takes those, fills the rest of `out` with zeros and returns false. */
static inline bool bytes_take(struct bytes *bytes, void *out, size_t size)
{
	if (size <= bytes->size) {
		memcpy(out, bytes->at, size);
	} else {
		memset(out, 0, size);
		if (bytes->size)
			memcpy(out, bytes->at, bytes->size);
	}
	return bytes_skip(bytes, size);
}

#define BYTES_TAKE(bytes, out) bytes_take(bytes, out, sizeof(*(out)))

/* NULL if no NUL ends it. */
static inline const char *bytes_take_string(struct bytes *bytes)
{
	const uint8_t *start = bytes->at, *end = bytes->size ? memchr(start, 0, bytes->size) : NULL;
	if (!end)
		return NULL;
	bytes_skip(bytes, end + 1 - start);
	return (const char *)start;
}

#endif
