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

size_t query_column_count(const struct query *query);
const char *query_column_name(const struct query *query, size_t column);

/* *row has a value for each column until the next call, and is NULL after the last row. */
MUST_CHECK struct error *query_next(struct query *query, const struct value **row);

#endif
