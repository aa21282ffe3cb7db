/* base/text.h: build strings, and make untrusted bytes safe to show. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/memory.h"

/* A zeroed one is empty. It may hold any bytes. */
struct text {
	char *at;
	size_t length, capacity;
};

void text_grow(struct text *text, size_t extra);

/* Room for `extra` bytes and a NUL at the end. The caller adds what it wrote to `length`. */
static inline char *text_room(struct text *text, size_t extra)
{
	if (unlikely(text->length + extra >= text->capacity))
		text_grow(text, extra);
	return text->at + text->length;
}

static inline void text_add_bytes(struct text *text, const void *bytes, size_t size)
{
	char *end = text_room(text, size);
	if (bytes)
		memcpy(end, bytes, size);
	text->length += size;
}

static inline void text_add(struct text *text, const char *string)
{
	text_add_bytes(text, string, strlen(string));
}

static inline void text_add_char(struct text *text, char c)
{
	*text_room(text, 1) = c;
	text->length++;
}

void text_add_spaces(struct text *text, size_t count);
void text_trim_spaces(struct text *text);		   /* from its end */
void text_add_decimal(struct text *text, uint64_t number); /* several times as quick as printf */
PRINTF(2, 3) void text_printf(struct text *text, const char *format, ...);
PRINTF(2, 0) void text_vprintf(struct text *text, const char *format, va_list args);

/* Add `size` bytes, with \xNN for each that the locale cannot print or that reorders text.
 * Returns the number of columns added. */
size_t text_add_escaped(struct text *text, const char *bytes, size_t size);

/* The contents as a string, valid until `text` changes. */
static inline char *text_string(struct text *text)
{
	*text_room(text, 0) = '\0';
	return text->at;
}

/* The contents as a string that the caller frees. `text` is left empty. */
char *text_take(struct text *text);
void text_deinit(struct text *text);

/* An escaped copy of `string`, which the caller frees. */
char *text_escape(const char *string);

#endif
