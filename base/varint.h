/* base/varint.h: integers in as few bytes as they need: seven bits each, the lowest first. */
#ifndef BASE_VARINT_H
#define BASE_VARINT_H

#include "base/reader.h"
#include "base/text.h"

enum { MAX_VARINT_SIZE = 10 };

static inline void varint_add(struct text *text, uint64_t number)
{
	char *out = text_room(text, MAX_VARINT_SIZE);
	for (; number >= 0x80; number >>= 7)
		*out++ = (char)(number | 0x80);
	*out++ = (char)number;
	text->length = out - text->at;
}

/* 0 once the bytes run out. */
static inline uint64_t varint_take(struct bytes *bytes)
{
	uint64_t number = 0;
	for (unsigned shift = 0; bytes->size && shift < 64; shift += 7) {
		uint8_t byte = *bytes->at++;
		bytes->size--;
		number |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			break;
	}
	return number;
}

#endif
