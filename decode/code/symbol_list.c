#include "decode/code/symbol_list.h"

#include <ctype.h>

bool line_take(struct bytes *text, struct bytes *line)
{
	const uint8_t *end = text->size ? memchr(text->at, '\n', text->size) : NULL;
	if (!end)
		return false;
	*line = (struct bytes){ text->at, end - text->at };
	return bytes_skip(text, line->size + 1);
}

struct bytes word_take(struct bytes *line)
{
	struct bytes word = { line->at, 0 };
	while (word.size < line->size && !isblank(word.at[word.size]))
		word.size++;
	bytes_skip(line, word.size);
	while (line->size && isblank(*line->at))
		bytes_skip(line, 1);
	return word;
}

bool word_is(struct bytes word, const char *string)
{
	return word.size == strlen(string) && (!word.size || !memcmp(word.at, string, word.size));
}

bool word_to_hex(struct bytes word, uint64_t *out)
{
	char digits[sizeof("0x0123456789abcdef")], *end;
	if (!word.size || word.size >= sizeof(digits) || !isxdigit(*word.at))
		return false;
	bytes_take(&word, digits, sizeof(digits));
	*out = strtoull(digits, &end, 16);
	return !*end;
}

/* A name keeps its place in the text, so that `strings` never moves. Pages that hold no name are
 * never touched. */
void symbol_list_add(struct listed_symbols *list, struct bytes text, struct bytes name,
		     uint64_t offset, uint64_t size)
{
	if (!name.size)
		return;
	list->strings = list->strings ?: xcalloc(text.size + 1, 1);
	char *copy = memcpy(list->strings + (name.at - text.at), name.at, name.size);
	array_add(list, { offset, size, copy });
}

void symbol_list_parse(struct listed_symbols *list, struct bytes text)
{
	uint64_t start, size;
	for (struct bytes rest = text, line; line_take(&rest, &line);)
		if (word_to_hex(word_take(&line), &start) && word_to_hex(word_take(&line), &size) &&
		    size <= UINT64_MAX - start)
			symbol_list_add(list, text, line, start, size);
}

static int by_offset_and_place(const void *left, const void *right)
{
	const struct listed_symbol *a = left, *b = right;
	return COMPARE(a->offset, b->offset) ?: COMPARE((uintptr_t)a->name, (uintptr_t)b->name);
}

void symbol_list_sort(struct listed_symbols *list)
{
	array_sort(list, by_offset_and_place);
}

void symbol_list_drop_overlaps(struct listed_symbols *list)
{
	size_t kept = 0;
	uint64_t reach = 0;
	array_each(symbol, list) {
		uint64_t end = symbol->offset + symbol->size;
		if (symbol->offset >= reach &&
		    (symbol == array_last(list) || end <= symbol[1].offset))
			list->at[kept++] = *symbol;
		reach = MAX(reach, end);
	}
	list->count = kept;
}

void symbol_list_deinit(struct listed_symbols *list)
{
	array_deinit(list);
	free(TAKE(list->strings));
}
