/* The layout is that of DWARF 5, section 6.2.4. */
#include "decode/names/line_header.h"

#include <dwarf.h>

#include "decode/names/dwarf_cursor.h"

struct header {
	const struct dwarf_file *file;
	struct dwarf_cursor cursor;
	unsigned version;

	/* Of the list that the cursor is in. */
	struct dwarf_cursor format;
	unsigned column_count;
	uint64_t entries_left;
};

struct entry {
	const char *path; /* NULL if it is in a form that is not read here */
	const uint8_t *md5;
};

static void start_list(struct header *header)
{
	header->column_count = take_byte(&header->cursor);
	header->format = header->cursor;
	for (unsigned i = 0; i < 2 * header->column_count; i++)
		take_leb128(&header->cursor, false);
	header->entries_left = take_leb128(&header->cursor, false);
	header->cursor.is_bad |= header->entries_left > header->cursor.left.size;
}

/* The bytes from a string's or a checksum's start; nothing for other forms. */
static struct bytes take_value(struct header *header, uint64_t form)
{
	struct dwarf_cursor *cursor = &header->cursor;
	struct bytes here = cursor->left;
	switch (form) {
	case DW_FORM_string:
		cursor->is_bad |= !bytes_take_string(&cursor->left);
		return here;
	case DW_FORM_line_strp:
		return bytes_slice(header->file->line_strings,
				   take_fixed(cursor, cursor->word_size, false), UINT64_MAX);
	case DW_FORM_data16:
		return take_bytes(cursor, MD5_SIZE);
	case DW_FORM_udata:
		take_leb128(cursor, false);
		break;
	case DW_FORM_data1:
		take_bytes(cursor, 1);
		break;
	case DW_FORM_data2:
		take_bytes(cursor, 2);
		break;
	default:
		cursor->is_bad = true;
	}
	return (struct bytes){ 0 };
}

static bool next_entry(struct header *header, struct entry *entry)
{
	if (header->cursor.is_bad || !header->entries_left)
		return false;
	header->entries_left--;
	*entry = (struct entry){ 0 };
	struct dwarf_cursor format = header->format;
	for (unsigned i = 0; i < header->column_count; i++) {
		uint64_t content = take_leb128(&format, false);
		struct bytes value = take_value(header, take_leb128(&format, false));
		if (content == DW_LNCT_path)
			entry->path = bytes_take_string(&value);
		else if (content == DW_LNCT_MD5 && value.size == MD5_SIZE)
			entry->md5 = value.at;
	}
	return !header->cursor.is_bad;
}

/* From version 5 it is left at the first file; before that, at the fixed fields. */
static struct header open_header(const struct dwarf_file *file, uint64_t offset)
{
	struct header header = { file, { bytes_slice(file->lines, offset, UINT64_MAX) } };
	struct dwarf_cursor *cursor = &header.cursor;
	cursor->word_size = take_fixed(cursor, 4, false) == UINT32_MAX ? 8 : 4;
	take_bytes(cursor, cursor->word_size == 8 ? 8 : 0);
	header.version = take_fixed(cursor, 2, false);
	take_bytes(cursor, header.version >= 5 ? 2 : 0); /* the sizes of addresses and selectors */
	cursor->left = take_bytes(cursor, take_fixed(cursor, cursor->word_size, false));
	if (header.version < 5)
		return header;

	take_bytes(cursor, 5);			     /* how the program advances */
	take_bytes(cursor, take_byte(cursor) - 1ul); /* the lengths of its opcodes */
	start_list(&header);
	for (struct entry folder; next_entry(&header, &folder);)
		continue;
	start_list(&header);
	return header;
}

bool line_header_may_name(const struct dwarf_file *file, uint64_t offset, const char *name)
{
	struct header header = open_header(file, offset);
	struct bytes rest = header.cursor.left;
	if (header.version < 5)
		return rest.size && memmem(rest.at, rest.size, name, strlen(name) + 1);

	for (struct entry entry; next_entry(&header, &entry);)
		if (!entry.path || !strcmp(basename(entry.path), name))
			return true;
	return header.cursor.is_bad;
}

const uint8_t *line_header_md5(const struct dwarf_file *file, uint64_t offset, size_t number)
{
	static const uint8_t unset[MD5_SIZE];
	struct header header = open_header(file, offset);
	for (struct entry entry; next_entry(&header, &entry);)
		if (!number--)
			return entry.md5 && memcmp(entry.md5, unset, MD5_SIZE) ? entry.md5 : NULL;
	return NULL;
}
