#include "base/text.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <wchar.h>

void text_grow(struct text *text, size_t extra)
{
	text->capacity = MAX(text->length + extra + 1, 2 * text->capacity + 64);
	text->at = xrealloc(text->at, text->capacity);
}

void text_add_spaces(struct text *text, size_t count)
{
	memset(text_room(text, count), ' ', count);
	text->length += count;
}

void text_trim_spaces(struct text *text)
{
	while (text->length && text->at[text->length - 1] == ' ')
		text->length--;
}

void text_vprintf(struct text *text, const char *format, va_list args)
{
	for (size_t room = 64;;) {
		va_list copy;
		va_copy(copy, args);
		int length = vsnprintf(text_room(text, room), room + 1, format, copy);
		va_end(copy);
		if (length < 0)
			return;
		if ((size_t)length <= room) {
			text->length += length;
			return;
		}
		room = length;
	}
}

void text_printf(struct text *text, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	text_vprintf(text, format, args);
	va_end(args);
}

static bool reorders_text(wchar_t c)
{
	return (c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

/* The size of the character at `bytes` and its width, or 0 if it must not be shown. */
static size_t printable_size(const char *bytes, size_t size, int *width)
{
	*width = 1;
	if (*bytes >= ' ' && *bytes <= '~')
		return 1;

	wchar_t c;
	size_t used = mbrtowc(&c, bytes, size, &(mbstate_t){ 0 });
	if (used == 0 || used > size || reorders_text(c))
		return 0;
	*width = wcwidth(c);
	return *width < 0 ? 0 : used;
}

size_t text_add_escaped(struct text *text, const char *bytes, size_t size)
{
	size_t columns = 0;
	for (size_t at = 0; at < size;) {
		int width;
		size_t used = printable_size(bytes + at, size - at, &width);
		if (used) {
			text_add_bytes(text, bytes + at, used);
			at += used;
			columns += width;
		} else {
			text_printf(text, "\\x%02x", (unsigned char)bytes[at++]);
			columns += 4;
		}
	}
	return columns;
}

char *text_take(struct text *text)
{
	char *string = text_string(text);
	*text = (struct text){ 0 };
	return string;
}

void text_deinit(struct text *text)
{
	free(text->at);
	*text = (struct text){ 0 };
}

char *text_escape(const char *string)
{
	struct text text = { 0 };
	text_add_escaped(&text, string, strlen(string));
	return text_take(&text);
}

void text_add_decimal(struct text *text, uint64_t number)
{
	char digits[20], *first = digits + sizeof(digits);
	do
		*--first = '0' + number % 10;
	while (number /= 10);
	text_add_bytes(text, first, digits + sizeof(digits) - first);
}
