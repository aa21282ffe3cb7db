/* decode/names/dwarf_cursor.h: DWARF's numbers, for the few tables that libdw does not hand out. */
#ifndef DECODE_NAMES_DWARF_CURSOR_H
#define DECODE_NAMES_DWARF_CURSOR_H

#include "base/reader.h"

/* After a failure `is_bad` stays set, and what is taken means nothing. */
struct dwarf_cursor {
	struct bytes left;
	uint64_t end_address; /* of `left`, where it is loaded */
	unsigned word_size;
	bool is_bad;
};

static inline struct bytes take_bytes(struct dwarf_cursor *cursor, uint64_t size)
{
	struct bytes taken = bytes_slice(cursor->left, 0, size);
	cursor->is_bad |= !bytes_skip(&cursor->left, size);
	return taken;
}

static inline uint64_t extend_sign(uint64_t value, unsigned bits)
{
	return bits && bits < 64 && value >> (bits - 1) & 1 ? value | UINT64_MAX << bits : value;
}

/* `size` is 1 to 8. */
static inline uint64_t take_fixed(struct dwarf_cursor *cursor, unsigned size, bool is_signed)
{
	struct bytes bytes = take_bytes(cursor, size);
	uint64_t value = 0;
	for (size_t i = 0; i < bytes.size; i++)
		value |= (uint64_t)bytes.at[i] << 8 * i;
	return is_signed ? extend_sign(value, 8 * size) : value;
}

static inline uint8_t take_byte(struct dwarf_cursor *cursor)
{
	return take_fixed(cursor, 1, false);
}

static inline uint64_t take_leb128(struct dwarf_cursor *cursor, bool is_signed)
{
	uint64_t value = 0;
	for (unsigned bits = 0; bits < 64; bits += 7) {
		uint8_t byte = take_byte(cursor);
		value |= (uint64_t)(byte & 0x7f) << bits;
		if (byte < 0x80)
			return is_signed ? extend_sign(value, bits + 7) : value;
	}
	cursor->is_bad = true;
	return 0;
}

#endif
