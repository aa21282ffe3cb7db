/* analysis/results.h: the rows of a query, to scroll through in bounded memory.
 *
 * Only a window of rows is held. Going back past it runs the query again.
 */
#ifndef ANALYSIS_RESULTS_H
#define ANALYSIS_RESULTS_H

#include "base/array.h"
#include "base/text.h"
#include "storage/place.h"
#include "storage/query.h"

/* Longer values are cut to this, and end in "...". */
enum { MOST_VALUE_BYTES = 4096 };

struct results_order {
	size_t column; /* from 1; 0 keeps the query's own order */
	bool descending;
};

/* Read these fields, and change none. */
struct results {
	struct index *index;
	char *sql;
	struct query *unsorted; /* never run: it names the columns */
	struct results_order order;

	struct query *running; /* at the end of the window; NULL if it must start again */
	uint64_t first_row;
	ARRAY(struct value *) window;
	size_t window_bytes;
	uint64_t seen;	 /* there are at least this many rows */
	bool is_counted; /* and no more */
};

/* It fetches nothing. The results borrow `index`. */
MUST_CHECK struct error *results_open(struct index *index, const char *sql,
				      struct results_order order, struct results **out);
void results_close(struct results *results);
DEFINE_CLEANUP(struct results *, results_close)

static inline size_t results_columns(const struct results *results)
{
	return query_column_count(results->unsorted);
}

static inline uint64_t results_end(const struct results *results)
{
	return results->first_row + results->window.count;
}

/* Hold the `count` rows before `end`, or the last `count` if the rows stop short of it. After a
 * failure the window holds the last rows that were fetched. */
MUST_CHECK struct error *results_fetch(struct results *results, uint64_t end, size_t count,
				       const struct progress *progress);

/* A value for each column, until the next fetch; NULL outside the window. */
const struct value *results_row(const struct results *results, uint64_t row);

/* Add a value as text, unescaped except for NUL. Blobs are in hex, and NULL adds nothing. */
void results_format(struct text *text, struct value value);

/* Whether the columns are those of a position. */
bool results_have_places(const struct results *results);

/* Where a row points, for step_seek. With a time and no thread, it is in `thread`. A row that
 * points nowhere is an ERROR_USAGE. */
MUST_CHECK struct error *results_place(const struct results *results, const struct value *row,
				       uint32_t thread, struct place *out);

#endif
