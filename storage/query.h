/* storage/query.h: SQL that a user typed. It can read the index, and nothing else. */
#ifndef STORAGE_QUERY_H
#define STORAGE_QUERY_H

#include "base/value.h"
#include "storage/index.h"

struct query;

/* `sql` is one statement. The query borrows `index`. */
MUST_CHECK struct error *query_open(struct index *index, const char *sql, struct query **out);
void query_close(struct query *query);
DEFINE_CLEANUP(struct query *, query_close)

/* The rows of `query` afresh, in the order of one of its columns. Their names may differ. */
MUST_CHECK struct error *query_open_sorted(struct index *index, const struct query *query,
					   size_t column, bool descending, struct query **out);

size_t query_column_count(const struct query *query);
const char *query_column_name(const struct query *query, size_t column);

/* *row has a value for each column until the next call, and is NULL after the last row. */
MUST_CHECK struct error *query_next(struct query *query, const struct value **row);

/* The same, for a caller that may cancel. A query that has failed can only be closed. */
MUST_CHECK struct error *query_next_watched(struct query *query, const struct progress *progress,
					    const struct value **row);

/* A word that a query can use. The strings last until `visit` returns. */
struct query_word {
	const char *table; /* NULL for a keyword or a function */
	const char *name;  /* a column, or NULL for the table itself */
};

/* Tables in order of name, each followed by its columns; then keywords and functions. */
MUST_CHECK struct error *query_words(struct index *index,
				     void (*visit)(void *context, struct query_word word),
				     void *context);

#endif
