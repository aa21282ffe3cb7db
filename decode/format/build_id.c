#include "decode/format/build_id.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/macros.h"

struct build_id build_id_from_bytes(const void *bytes, size_t size)
{
	struct build_id id = { .size = MIN(size, MAX_BUILD_ID_SIZE) }, none = { 0 };
	memcpy(id.bytes, bytes, id.size);
	return build_id_equal(&id, &none) ? none : id;
}

struct build_id build_id_parse(const char *text)
{
	uint8_t bytes[MAX_BUILD_ID_SIZE] = { 0 };
	size_t size = 0;
	for (; *text; text += 2 + (text[2] == '-'), size++) {
		if (!isxdigit((uint8_t)text[0]) || !isxdigit((uint8_t)text[1]))
			return (struct build_id){ 0 };
		if (size < sizeof(bytes))
			bytes[size] = strtoul((char[]){ text[0], text[1], '\0' }, NULL, 16);
	}
	return build_id_from_bytes(bytes, size);
}

struct build_id_text build_id_format(const struct build_id *id)
{
	struct build_id_text out = { "" };
	for (size_t i = 0; i < MIN(id->size, MAX_BUILD_ID_SIZE); i++)
		snprintf(out.text + 2 * i, 3, "%02x", id->bytes[i]);
	return out;
}

bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	return !memcmp(a->bytes, b->bytes, sizeof(a->bytes));
}
