/* decode/code/symbol_list.h: names that come as lines of text: perf maps and kallsyms. */
#ifndef DECODE_CODE_SYMBOL_LIST_H
#define DECODE_CODE_SYMBOL_LIST_H

#include "decode/code/image.h"

/* Take the next line, without its newline. A last line that has none may be half written, and is
 * left. */
bool line_take(struct bytes *text, struct bytes *line);

/* Take what comes before the next space or tab, and skip those. */
struct bytes word_take(struct bytes *line);
bool word_is(struct bytes word, const char *string);

/* With or without 0x. */
bool word_to_hex(struct bytes word, uint64_t *out);

/* Add a copy of `name`, which lies in `text`. All the names of a list come from one text. */
void symbol_list_add(struct listed_symbols *list, struct bytes text, struct bytes name,
		     uint64_t offset, uint64_t size);

/* Add lines of "START SIZE NAME", as in a perf map. */
void symbol_list_parse(struct listed_symbols *list, struct bytes text);

/* Put them in order of offset. */
void symbol_list_sort(struct listed_symbols *list);

/* Of a sorted list, keep only those that share no address with another. */
void symbol_list_drop_overlaps(struct listed_symbols *list);
void symbol_list_deinit(struct listed_symbols *list);

#endif
