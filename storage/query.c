#include "storage/query.h"

#include "storage/index_private.h"
#include "storage/virtual_tables.h"

struct query {
	struct db_rows rows;
	struct value *values;
};

static int authorize(void *context, int action, const char *first, const char *second,
		     const char *database, const char *trigger)
{
	(void)context, (void)first, (void)second, (void)database, (void)trigger;
	return action == SQLITE_ATTACH || action == SQLITE_DETACH ? SQLITE_DENY : SQLITE_OK;
}

static struct error *allow_queries(struct index *index)
{
	if (index->allows_queries)
		return NULL;
	TRY(virtual_tables_register(&index->db, index));
	sqlite3_set_authorizer(index->db.handle, authorize, NULL);
	index->allows_queries = true;
	return NULL;
}

static struct error *explain_failure(const struct db *db)
{
	struct error *err = db_error(db);
	if (strstr(err->message, "no such table"))
		return error_hint(err, "the tables are instructions, tsc_ranges and those in "
				       "'SELECT name FROM sqlite_schema'");
	if (strstr(err->message, "no such column"))
		return error_hint(
			err,
			"'PRAGMA table_info(TABLE)' lists the columns; text goes in single quotes");
	return err;
}

static struct error *prepare(struct db *db, const char *sql, sqlite3_stmt **out)
{
	if (sqlite3_prepare_v2(db->handle, sql, -1, out, &sql))
		return explain_failure(db);
	if (!*out)
		return error_new(ERROR_USAGE, "the query is empty");
	if (!sqlite3_stmt_readonly(*out))
		return error_hint(error_new(ERROR_FAILED, "the index is read-only"),
				  "it is a cache; save results with --format csv");

	CLEANUP(sqlite3_finalize) sqlite3_stmt *second = NULL;
	if (sqlite3_prepare_v2(db->handle, sql, -1, &second, NULL) || second)
		return error_new(ERROR_USAGE, "give one statement at a time");
	return NULL;
}

struct error *query_open(struct index *index, const char *sql, struct query **out)
{
	CLEANUP(query_close) struct query *query = xcalloc(1, sizeof(*query));
	query->rows.db = &index->db;
	TRY(allow_queries(index));
	TRY(prepare(&index->db, sql, &query->rows.statement));
	query->values = xcalloc(query_column_count(query), sizeof(*query->values));
	*out = TAKE(query);
	return NULL;
}

void query_close(struct query *query)
{
	if (!query)
		return;
	sqlite3_finalize(query->rows.statement);
	free(query->values);
	free(query);
}

size_t query_column_count(const struct query *query)
{
	return sqlite3_column_count(query->rows.statement);
}

const char *query_column_name(const struct query *query, size_t column)
{
	return sqlite3_column_name(query->rows.statement, column);
}

struct error *query_next(struct query *query, const struct value **row)
{
	TRY(db_next(&query->rows));
	*row = query->rows.has_row ? query->values : NULL;
	for (size_t i = 0; *row && i < query_column_count(query); i++)
		query->values[i] = db_value(&query->rows, i);
	return NULL;
}
