#include "src/table.h"

#include <locale.h>
#include <stdio.h>

/* A cell that is wider than MOST_WIDTH pushes the rest of its own row along. */
enum { ROWS_HELD = 1000, MOST_WIDTH = 48, GUTTER = 2, WRITE_SIZE = 1 << 16 };

struct error *table_init(struct table *table, const struct invocation *call)
{
	static const char *const formats[] = { "table", "tsv", "csv", "json", NULL };
	int format = FORMAT_TABLE;
	*table = (struct table){ .has_header = !option_value(call, "no-header") };
	TRY(option_choice(call, "format", formats, &format));
	table->format = format;
	if (format != FORMAT_TABLE)
		setlocale(LC_CTYPE, "C.UTF-8");
	return NULL;
}

void table_deinit(struct table *table)
{
	array_each(column, &table->columns)
		text_deinit(&column->name);
	array_deinit(&table->columns);
	array_deinit(&table->held_cells);
	text_deinit(&table->held);
	text_deinit(&table->out);
	text_deinit(&table->scratch);
}

void table_add_column(struct table *table, const char *name, size_t width)
{
	struct table_column *column = array_add(&table->columns, { 0 });
	column->name_width = cell_add(&column->name, table->format, value_text(name));
	column->width = MAX(width, table->has_header ? column->name_width : 0);
}

static void put_cell(const struct table *table, struct text *out, size_t i, const char *bytes,
		     size_t size, size_t width)
{
	const struct table_column *column = &table->columns.at[i];
	bool is_last = i + 1 == table->columns.count;
	if (table->format == FORMAT_TABLE) {
		size_t padding = column->width > width ? column->width - width : 0;
		text_add_spaces(out, column->aligns_right && size ? padding : 0);
		text_add_bytes(out, bytes, size);
		text_add_spaces(
			out, is_last ? 0 : GUTTER + (column->aligns_right && size ? 0 : padding));
		if (is_last && !size)
			text_trim_spaces(out);
	} else if (table->format == FORMAT_JSON) {
		text_add(out, i ? ", " : table->row_count ? ",\n{" : "\n{");
		text_add_bytes(out, column->name.at, column->name.length);
		text_add(out, ": ");
		text_add_bytes(out, bytes, size);
	} else {
		text_add_bytes(out, bytes, size);
		if (!is_last)
			text_add_char(out, table->format == FORMAT_CSV ? ',' : '\t');
	}
	if (is_last)
		text_add_char(out, table->format == FORMAT_JSON ? '}' : '\n');
}

/* Put out the header, and the rows that were held back. */
static void begin(struct table *table)
{
	table->has_begun = true;
	if (table->format == FORMAT_JSON)
		text_add_char(&table->out, '[');
	else if (table->has_header)
		array_each(column, &table->columns)
			put_cell(table, &table->out, column - table->columns.at, column->name.at,
				 column->name.length, column->name_width);

	size_t start = 0;
	array_each(cell, &table->held_cells) {
		put_cell(table, &table->out, (cell - table->held_cells.at) % table->columns.count,
			 table->held.at + start, cell->end - start, cell->width);
		start = cell->end;
	}
}

void table_place(struct table *table, size_t column, struct value value, struct text *out)
{
	table->scratch.length = 0;
	size_t width = cell_add(&table->scratch, table->format, value);
	put_cell(table, out, column, table->scratch.at, table->scratch.length, width);
}

static void hold(struct table *table, struct value value)
{
	struct table_column *column = &table->columns.at[table->column++];
	if (value.type == VALUE_INTEGER || value.type == VALUE_REAL)
		column->aligns_right = table->columns.count > 1;
	size_t width = cell_add(&table->held, table->format, value);
	column->width = MAX(column->width, MIN(width, MOST_WIDTH));
	array_add(&table->held_cells, { table->held.length, width });
}

void table_add(struct table *table, struct value value)
{
	if (unlikely(!table->has_begun && table->format != FORMAT_TABLE))
		begin(table);
	if (likely(table->has_begun))
		table_place(table, table->column++, value, &table->out);
	else
		hold(table, value);
}

static struct error *flush(struct table *table)
{
	size_t size = table->out.length;
	table->out.length = 0;
	return size && fwrite(table->out.at, size, 1, stdout) != 1
		       ? error_errno("cannot write the output")
		       : NULL;
}

struct error *table_end_row(struct table *table)
{
	table->column = 0;
	if (++table->row_count == ROWS_HELD && !table->has_begun)
		begin(table);
	return table->out.length >= WRITE_SIZE ? flush(table) : NULL;
}

struct error *table_finish(struct table *table)
{
	if (!table->has_begun)
		begin(table);
	if (table->format == FORMAT_JSON)
		text_add(&table->out, "\n]\n");
	return flush(table);
}
