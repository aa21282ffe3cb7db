/* src/table.h: rows on stdout, in the format that the user chose, in bounded memory. */
#ifndef SRC_TABLE_H
#define SRC_TABLE_H

#include "src/cell.h"
#include "src/command.h"

/* For the option table of each text command. */
#define TABLE_OPTIONS                                                       \
	{ "format", 0, "FORMAT", "table (the default), tsv, csv or json" }, \
	{                                                                   \
		"no-header", 0, NULL, "Leave out the names of the columns"  \
	}

struct table_column {
	struct text name; /* as a cell */
	size_t name_width;
	size_t width;
	bool aligns_right;
};

struct held_cell {
	size_t end, width;
};

struct table {
	enum output_format format;
	bool has_header;
	ARRAY(struct table_column) columns;

	/* A table's first rows are held back, to learn how wide its columns are. */
	bool has_begun;
	struct text held;
	ARRAY(struct held_cell) held_cells;

	struct text out, scratch;
	size_t column;
	uint64_t row_count;
};

/* Reads the options. Formats for programs then stop depending on the user's locale. */
MUST_CHECK struct error *table_init(struct table *table, const struct invocation *call);
void table_deinit(struct table *table);

/* The column is at least `width` wide. Add them all before any cell. */
void table_add_column(struct table *table, const char *name, size_t width);

/* Add the next cell of the row. A column with integers among its first rows aligns right. */
void table_add(struct table *table, struct value value);

/* Once a table is settled, a value always comes out the same in its column, so cells can be made
 * once and added many times. */
static inline bool table_is_settled(const struct table *table)
{
	return table->has_begun && table->row_count;
}

/* Add to `out` what table_add would put out for this column. */
void table_place(struct table *table, size_t column, struct value value, struct text *out);

/* Add the next `count` cells, as table_place has made them. */
static inline void table_add_placed(struct table *table, const struct text *placed, size_t count)
{
	/* Blank cells at the end of a row have come down to a newline. */
	if (placed->length == 1 && table->format == FORMAT_TABLE)
		text_trim_spaces(&table->out);
	text_add_bytes(&table->out, placed->at, placed->length);
	table->column += count;
}

MUST_CHECK struct error *table_end_row(struct table *table);
MUST_CHECK struct error *table_finish(struct table *table);

#endif
