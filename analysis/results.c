#include "analysis/results.h"

#include <inttypes.h>
#include <strings.h>

#include "analysis/position.h"

enum { MOST_WINDOW_BYTES = 16 << 20 };

static const char cut_sign[] = "...";

static bool has_bytes(struct value value)
{
	return value.type == VALUE_TEXT || value.type == VALUE_BLOB;
}

static size_t row_bytes(const struct value *row, size_t columns)
{
	size_t size = columns * sizeof(*row);
	for (size_t i = 0; i < columns; i++)
		size += has_bytes(row[i]) ? MIN(row[i].size, MOST_VALUE_BYTES) : 0;
	return size;
}

/* A cut value keeps its true size, so that it can be told from a whole one. */
static void keep_row(struct results *results, const struct value *row)
{
	size_t columns = results_columns(results), size = row_bytes(row, columns);
	struct value *copy = memcpy(xmalloc(size), row, columns * sizeof(*row));
	char *bytes = (char *)(copy + columns);
	for (size_t i = 0; i < columns; i++) {
		if (!has_bytes(row[i]))
			continue;
		copy[i].bytes = bytes;
		bytes = mempcpy(bytes, row[i].bytes, MIN(row[i].size, MOST_VALUE_BYTES));
	}
	array_add(&results->window, copy);
	results->window_bytes += size;
	results->seen = MAX(results->seen, results_end(results));
}

static void drop_rows(struct results *results, size_t count)
{
	if (!count)
		return;
	struct value **rows = results->window.at;
	for (size_t i = 0; i < count; i++) {
		results->window_bytes -= row_bytes(rows[i], results_columns(results));
		free(rows[i]);
	}
	results->first_row += count;
	results->window.count -= count;
	memmove(rows, rows + count, results->window.count * sizeof(*rows));
}

static struct error *start(struct results *results)
{
	query_close(TAKE(results->running));
	drop_rows(results, results->window.count);
	results->first_row = 0;
	if (!results->order.column)
		return query_open(results->index, results->sql, &results->running);
	return query_open_sorted(results->index, results->unsorted, results->order.column - 1,
				 results->order.descending, &results->running);
}

struct error *results_open(struct index *index, const char *sql, struct results_order order,
			   struct results **out)
{
	CLEANUP(results_close) struct results *results = xcalloc(1, sizeof(*results));
	*results = (struct results){ .index = index, .sql = xstrdup(sql), .order = order };
	TRY(query_open(index, sql, &results->unsorted));
	TRY(start(results));
	*out = TAKE(results);
	return NULL;
}

void results_close(struct results *results)
{
	if (!results)
		return;
	drop_rows(results, results->window.count);
	array_deinit(&results->window);
	query_close(results->running);
	query_close(results->unsorted);
	free(results->sql);
	free(results);
}

static struct error *fetch_row(struct results *results, const struct progress *progress)
{
	const struct value *row = NULL;
	struct error *err = query_next_watched(results->running, progress, &row);
	if (!err && row) {
		keep_row(results, row);
		return NULL;
	}
	query_close(TAKE(results->running));
	if (!err) {
		results->is_counted = true;
		results->seen = results_end(results);
	}
	return err;
}

struct error *results_fetch(struct results *results, uint64_t end, size_t count,
			    const struct progress *progress)
{
	if (results->is_counted)
		end = MIN(end, results->seen);
	if (end - MIN(end, count) < results->first_row ||
	    (!results->running && end > results_end(results)))
		TRY(start(results));

	while (results->running && results_end(results) < end) {
		TRY(fetch_row(results, progress));
		if (results->window_bytes > MOST_WINDOW_BYTES && results->window.count > count)
			drop_rows(results, (results->window.count - count) / 2);
	}
	return NULL;
}

const struct value *results_row(const struct results *results, uint64_t row)
{
	bool is_held = row >= results->first_row && row < results_end(results);
	return is_held ? results->window.at[row - results->first_row] : NULL;
}

void results_format(struct text *text, struct value value)
{
	if (value.type == VALUE_INTEGER)
		text_printf(text, "%" PRId64, value.integer);
	else if (value.type == VALUE_REAL)
		text_printf(text, "%.15g", value.real);
	if (!has_bytes(value))
		return;

	for (size_t i = 0; i < MIN(value.size, MOST_VALUE_BYTES); i++) {
		unsigned char byte = value.bytes[i];
		if (value.type == VALUE_BLOB)
			text_printf(text, "%02x", byte);
		else if (byte)
			text_add_char(text, byte);
		else
			text_add(text, "\\x00");
	}
	if (value.size > MOST_VALUE_BYTES)
		text_add(text, cut_sign);
}

/* The columns that say where in a thread, the most exact first, and how to spell each as a POS. */
static const struct {
	const char *column, *before, *after;
	bool needs_thread;
} wheres[] = {
	{ "idx", "", "", true },	 { "first_idx", "", "", true },
	{ "tsc", "tsc=", "", false },	 { "time_ns", "", "ns", false },
	{ "start_ns", "", "ns", false },
};

/* -1 if there is none. */
static int column_named(const struct results *results, const char *name)
{
	for (size_t i = 0; i < results_columns(results); i++)
		if (!strcasecmp(query_column_name(results->unsorted, i), name))
			return i;
	return -1;
}

static bool get_number(const struct results *results, const struct value *row, const char *name,
		       int64_t *out)
{
	int column = column_named(results, name);
	if (column < 0 || row[column].type != VALUE_INTEGER || row[column].integer < 0)
		return false;
	*out = row[column].integer;
	return true;
}

bool results_have_places(const struct results *results)
{
	bool has_thread = column_named(results, "thread") >= 0 || column_named(results, "tid") >= 0;
	for (size_t i = 0; i < ARRAY_LEN(wheres); i++)
		if (column_named(results, wheres[i].column) >= 0 &&
		    (has_thread || !wheres[i].needs_thread))
			return true;
	return false;
}

/* Rows of errors and events have a `seq`, which tells them from the instruction at their idx. */
static bool is_note(const struct results *results, const struct value *row, struct place *out)
{
	int64_t thread, idx, seq;
	if (!get_number(results, row, "thread", &thread) ||
	    !get_number(results, row, "idx", &idx) || !get_number(results, row, "seq", &seq))
		return false;
	*out = (struct place){ thread, idx, seq };
	return true;
}

struct error *results_place(const struct results *results, const struct value *row, uint32_t thread,
			    struct place *out)
{
	DEINIT(text_deinit) struct text position = { 0 };
	int64_t number;
	bool has_thread = get_number(results, row, "thread", &number);
	if (has_thread && (uint64_t)number >= index_thread_count(results->index))
		return error_new(ERROR_USAGE, "there is no thread %" PRId64, number);
	if (has_thread)
		thread = number;
	else if (get_number(results, row, "tid", &number))
		text_printf(&position, "%" PRId64 ":", number);
	if (is_note(results, row, out))
		return NULL;

	for (size_t i = 0; i < ARRAY_LEN(wheres); i++) {
		if ((wheres[i].needs_thread && !has_thread && !position.length) ||
		    !get_number(results, row, wheres[i].column, &number))
			continue;
		text_printf(&position, "%s%" PRId64 "%s", wheres[i].before, number,
			    wheres[i].after);
		return position_parse(results->index, text_string(&position), thread, out);
	}
	return error_hint(
		error_new(ERROR_USAGE, "this row has no position"),
		"select thread or tid with idx or first_idx; or tsc, time_ns or start_ns");
}
