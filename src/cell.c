#include "src/cell.h"

#include <math.h>

#include "base/cleanup.h"
#include "src/json.h"

static void add_integer(struct text *text, int64_t integer)
{
	if (integer < 0)
		text_add_char(text, '-');
	text_add_decimal(text, integer < 0 ? -(uint64_t)integer : (uint64_t)integer);
}

static void add_blob(struct text *text, enum output_format format, struct value value)
{
	const char *quote = format == FORMAT_JSON ? "\"" : "";
	text_add(text, quote);
	for (size_t i = 0; i < value.size; i++)
		text_printf(text, "%02x", (unsigned char)value.bytes[i]);
	text_add(text, quote);
}

static int append_json(const char *bytes, size_t size, void *text)
{
	text_add_bytes(text, bytes, size);
	return 0;
}

static void add_json_string(struct text *text, struct value value)
{
	CLEANUP(json_decref) json_t *string = json_from_value(value);
	json_dump_callback(string, append_json, text, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
}

/* A spreadsheet runs a cell that begins like a formula, unless an apostrophe comes first. */
static void add_csv_field(struct text *text, struct value value)
{
	DEINIT(text_deinit) struct text escaped = { 0 };
	text_add_escaped(&escaped, value.bytes, value.size);
	const char *field = text_string(&escaped), *first = field + strspn(field, " ");
	const char *quote = strpbrk(field, ",;\"") ? "\"" : "";
	text_printf(text, "%s%s", quote, *first && strchr("=+-@", *first) ? "'" : "");
	for (; *field; field++)
		text_add_bytes(text, *field == '"' ? "\"\"" : field, *field == '"' ? 2 : 1);
	text_add(text, quote);
}

size_t cell_add(struct text *text, enum output_format format, struct value value)
{
	size_t start = text->length;
	if (value.type == VALUE_INTEGER)
		add_integer(text, value.integer);
	else if (value.type == VALUE_BLOB)
		add_blob(text, format, value);
	else if (value.type == VALUE_REAL && (format != FORMAT_JSON || isfinite(value.real)))
		text_printf(text, "%.15g", value.real);
	else if (value.type != VALUE_TEXT)
		text_add(text, format == FORMAT_JSON ? "null" : "");
	else if (format == FORMAT_JSON)
		add_json_string(text, value);
	else if (format == FORMAT_CSV)
		add_csv_field(text, value);
	else
		return text_add_escaped(text, value.bytes, value.size);
	return text->length - start;
}
