/* base/value.h: a cell of a result, as SQL gives it and as commands print it. */
#ifndef BASE_VALUE_H
#define BASE_VALUE_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum value_type { VALUE_NULL, VALUE_INTEGER, VALUE_REAL, VALUE_TEXT, VALUE_BLOB };

/* A zeroed one is NULL. Text and blobs are borrowed, and untrusted. */
struct value {
	enum value_type type;
	union {
		int64_t integer;
		double real;
		struct {
			const char *bytes;
			size_t size;
		};
	};
};

static inline struct value value_integer(int64_t integer)
{
	return (struct value){ VALUE_INTEGER, .integer = integer };
}

static inline struct value value_integer_if(bool is_known, int64_t integer)
{
	return is_known ? value_integer(integer) : (struct value){ 0 };
}

/* NULL gives NULL. */
static inline struct value value_text(const char *text)
{
	return text ? (struct value){ VALUE_TEXT, .bytes = text, .size = strlen(text) }
		    : (struct value){ 0 };
}

static inline struct value value_blob(const void *bytes, size_t size)
{
	return (struct value){ VALUE_BLOB, .bytes = bytes ?: "", .size = size };
}

#endif
