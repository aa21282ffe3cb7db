#include "decode/names/source.h"

#include "decode/names/function.h"
#include "decode/names/line_header.h"
#include "decode/names/scopes.h"
#include "decode/names/symbols.h"

/* A row of libdw's table. */
struct line {
	Dwarf_Addr address;
	size_t file;
	int number;
	bool is_statement, ends_sequence;
};

static struct line line_at(Dwarf_Lines *lines, size_t i)
{
	Dwarf_Line *row = dwarf_onesrcline(lines, i);
	Dwarf_Files *files;
	struct line line = { 0 };
	dwarf_lineaddr(row, &line.address);
	dwarf_linebeginstatement(row, &line.is_statement);
	dwarf_lineendsequence(row, &line.ends_sequence);
	if (!dwarf_line_file(row, &files, &line.file))
		dwarf_lineno(row, &line.number);
	return line;
}

/* The offsets from `address` to the end of that run of the unit's code; none if it is not its. */
static struct extent code_from(const struct units *units, const struct unit *unit, uint64_t address)
{
	struct extent code;
	if (!binary_offset(units->code, address, &code.start) ||
	    units_find(units, code.start, &code.end) != unit)
		return (struct extent){ 0 };
	return code;
}

/* The lines of discarded functions run up from address 0, and libdw sorts them in among the rest.
 * Where they reach real code there is no telling which are which. Returns the end of that doubt. */
static uint64_t first_sure_address(struct units *units, struct unit *unit, Dwarf_Lines *lines,
				   size_t count)
{
	size_t dead = 0;
	while (dead < count && !code_from(units, unit, line_at(lines, dead).address).end)
		dead++;
	if (!dead || line_at(lines, 0).address > 1 || line_at(lines, dead - 1).ends_sequence)
		return 0;
	scopes_read(units, unit);
	return unit->longest_discarded;
}

static void read_rows(struct units *units, struct unit *unit)
{
	Dwarf_Lines *lines;
	size_t count;
	if (dwarf_getsrclines(&unit->entry, &lines, &count))
		return;

	uint64_t sure_from = first_sure_address(units, unit, lines, count), done = 0;
	bool starts_statement = false;
	for (size_t i = 1; i < count; i++) {
		struct line line = line_at(lines, i - 1), next = line_at(lines, i);
		/* Of the rows at one address the last holds, and any may mark its statement. */
		bool is_statement = starts_statement || line.is_statement;
		starts_statement = is_statement && !line.ends_sequence &&
				   next.address == line.address && next.number == line.number;
		if (line.ends_sequence || line.number <= 0 || next.address <= line.address ||
		    line.address < sure_from)
			continue;

		struct extent code = code_from(units, unit, line.address);
		const struct source_file *file = unit_file(units, unit, line.file);
		if (!code.end || code.start < done || !file)
			continue;
		done = code.start + MIN(next.address - line.address, code.end - code.start);
		array_add(&unit->rows, { code.start, done, file, line.number, is_statement });
	}
}

static const struct source_rows *rows_of(struct units *units, struct unit *unit)
{
	if (!unit->has_rows)
		read_rows(units, unit);
	unit->has_rows = true;
	return &unit->rows;
}

static size_t first_row_after(const struct source_rows *rows, uint64_t offset)
{
	return BISECT(i, rows->count, rows->at[i].end > offset);
}

const struct source_row *source_at(struct image *image, uint64_t offset)
{
	CLEANUP(units_unlock) struct units *units = units_lock(symbols_of(image)->units);
	uint64_t end;
	struct unit *unit = units_find(units, offset, &end);
	if (!unit)
		return NULL;
	const struct source_rows *rows = rows_of(units, unit);
	size_t i = first_row_after(rows, offset);
	return i < rows->count && rows->at[i].offset <= offset ? &rows->at[i] : NULL;
}

const struct inlined_call *source_inlined_at(struct image *image, uint64_t offset)
{
	CLEANUP(units_unlock) struct units *units = units_lock(symbols_of(image)->units);
	uint64_t end;
	struct unit *unit = units_find(units, offset, &end);
	return unit ? scopes_inlined_at(units, unit, offset) : NULL;
}

struct source_rows source_rows_of_function(const struct function *function)
{
	CLEANUP(units_unlock) struct units *units = units_lock(symbols_of(function->image)->units);
	struct source_rows found = { 0 };
	uint64_t end;
	struct unit *unit = units_find(units, function->offset, &end);
	if (!unit)
		return found;

	const struct source_rows *rows = rows_of(units, unit);
	for (size_t i = first_row_after(rows, function->offset);
	     i < rows->count && rows->at[i].offset < function->end; i++) {
		struct source_row *row = array_add(&found, rows->at[i]);
		row->offset = MAX(row->offset, function->offset);
		row->end = MIN(row->end, function->end);
	}
	return found;
}

static bool may_name(const struct units *units, const struct unit *unit, const char *path)
{
	return line_header_may_name(&units->file, unit->line_table, basename(path));
}

static int by_offset(const void *left, const void *right)
{
	const struct source_row *a = left, *b = right;
	return COMPARE(a->offset, b->offset);
}

struct source_rows source_rows_of_file(const struct source_file *file)
{
	CLEANUP(units_unlock) struct units *units = units_lock(symbols_of(file->image)->units);
	struct source_rows found = { 0 };
	array_each(unit, &units->all) {
		if (!may_name(units, unit, file->path))
			continue;
		const struct source_rows *rows = rows_of(units, unit);
		array_each(row, rows)
			if (row->file == file)
				array_add(&found, *row);
	}
	array_sort(&found, by_offset);
	return found;
}

const struct source_file *source_file_named(struct image *image, const char *path)
{
	CLEANUP(units_unlock) struct units *units = units_lock(symbols_of(image)->units);
	array_each(unit, &units->all) {
		size_t count = may_name(units, unit, path) ? unit_file_count(unit) : 0;
		for (size_t i = 0; i < count; i++)
			if (!strcmp(unit_file(units, unit, i)->path, path))
				return unit_file(units, unit, i);
	}
	return NULL;
}
