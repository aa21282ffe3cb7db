/* decode/names/symbol_table.h: the symbols of one image's code, in order of offset.
 *
 * Add to a zeroed one, then freeze it; any thread may then search it. No name is read until it is
 * asked for, since in a large program the names are most of the bytes.
 */
#ifndef DECODE_NAMES_SYMBOL_TABLE_H
#define DECODE_NAMES_SYMBOL_TABLE_H

#include "base/map.h"
#include "decode/names/binary.h"

struct symbol {
	struct extent code;   /* image offsets */
	const char *name;     /* borrowed; it may end in @VERSION */
	uint32_t source_file; /* the same for the local symbols of one; 0 if not known */
	uint8_t binding;      /* STB_ */
	bool is_label : 1;    /* it states no size, so its end is only a bound */
	bool is_ifunc : 1;    /* the code picks the function of this name */
	bool is_obsolete : 1; /* not the default version of its name */
};

struct symbol_table {
	ARRAY(struct symbol) symbols; /* aliases are adjacent and equally long; no others overlap */
	uint32_t source_files;

	/* Chains of symbols by the hash of their name, as indices plus 1. Built on first use. */
	struct map by_name;
	uint32_t *next_by_name;
};

/* Add the symbols of `holder`, which is `code` itself or a file of debug data for it.
 * Returns whether it has a full table, and not just the symbols that it exports. */
bool symbol_table_add_elf(struct symbol_table *table, const struct binary *holder,
			  const struct binary *code);

/* A size of 0 means until the next. */
void symbol_table_add(struct symbol_table *table, uint64_t offset, uint64_t size, const char *name);

void symbol_table_freeze(struct symbol_table *table);
void symbol_table_deinit(struct symbol_table *table);

/* The first alias of the last symbol that starts at or before `offset`, or NULL. It may end before
 * `offset`. `window` is narrowed to the room between its start and the next. */
const struct symbol *symbol_table_before(const struct symbol_table *table, uint64_t offset,
					 struct extent *window);

/* Of `first` and its aliases, the one whose name people know. An ifunc and its resolver share an
 * address, and `wants_ifunc` picks between them. */
const struct symbol *symbol_table_best(const struct symbol_table *table, const struct symbol *first,
				       bool wants_ifunc);

/* The symbol that the first `length` bytes of its own name mean to `from`; NULL if there is none,
 * or no telling which. One thread at a time. */
const struct symbol *symbol_table_parent(struct symbol_table *table, const struct symbol *from,
					 size_t length);

/* The length of a symbol's name without its version. */
size_t symbol_name_length(const char *name);

#endif
