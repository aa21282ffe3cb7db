#include "storage/query.h"

#include <strings.h>

#include "base/text.h"
#include "storage/index_private.h"
#include "storage/virtual_tables.h"

enum { OPERATIONS_BETWEEN_REPORTS = 500 };

struct query {
	struct db_rows rows;
	struct value *values;
	const struct progress *progress;
	bool is_cancelled;
};

/* The connection also serves the index's own queries, so its settings must stay as they are. */
static bool pragma_only_asks(const char *name, const char *argument)
{
	static const char *const questions[] = {
		"table_info", "table_xinfo", "table_list",	"index_info",	    "index_xinfo",
		"index_list", "quick_check", "integrity_check", "foreign_key_list",
	};
	for (size_t i = 0; i < ARRAY_LEN(questions); i++)
		if (!strcasecmp(name, questions[i]))
			return true;
	return !argument;
}

static int authorize(void *context, int action, const char *first, const char *second,
		     const char *database, const char *trigger)
{
	(void)context, (void)database, (void)trigger;
	if (action == SQLITE_PRAGMA)
		return pragma_only_asks(first, second) ? SQLITE_OK : SQLITE_DENY;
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
	if (sqlite3_errcode(db->handle) == SQLITE_AUTH)
		return error_hint(err, "a query can read the index, and nothing else");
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

struct error *query_open_sorted(struct index *index, const struct query *query, size_t column,
				bool descending, struct query **out)
{
	/* The text ends at its semicolon if it has one, and otherwise perhaps in a comment. Without
	 * a LIMIT of ours, SQLite would sort first and apply the user's LIMIT afterwards. */
	const char *inner = sqlite3_sql(query->rows.statement);
	int length = strlen(inner) - (strrchr(inner, '\0')[-1] == ';');
	CLEANUP(free)
	char *sql = xasprintf("SELECT * FROM (%.*s\n) ORDER BY %zu%s LIMIT -1", length, inner,
			      column + 1, descending ? " DESC" : "");
	CLEANUP(error_destroy) struct error *err = query_open(index, sql, out);
	return err ? error_new(ERROR_USAGE, "only the rows of a SELECT can be sorted") : NULL;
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

static int should_stop(void *context)
{
	struct query *query = context;
	if (!query->is_cancelled)
		query->is_cancelled = !query->progress->update(query->progress->context, 0, 0);
	return query->is_cancelled;
}

struct error *query_next_watched(struct query *query, const struct progress *progress,
				 const struct value **row)
{
	sqlite3 *handle = query->rows.db->handle;
	query->progress = progress;
	sqlite3_progress_handler(handle, OPERATIONS_BETWEEN_REPORTS, progress ? should_stop : NULL,
				 query);
	CLEANUP(error_destroy) struct error *err = query_next(query, row);
	sqlite3_progress_handler(handle, 0, NULL, NULL);
	return query->is_cancelled ? error_new(ERROR_CANCELLED, "cancelled") : TAKE(err);
}

/* It leaves out the tables that only the index itself can make sense of. */
static char *words_sql(void)
{
	struct text sql = { 0 };
	text_add(&sql,
		 "SELECT t.name, c.name, c.cid FROM ("
		 "SELECT name FROM sqlite_schema WHERE type IN ('table', 'view') AND name NOT IN ("
		 "'address_runs', 'chunks', 'coverage', 'function_pages', 'long_calls', "
		 "'packed_tree', 'paths', "
		 "'tallies')");
	for (size_t i = 0; virtual_table_name(i); i++)
		text_printf(&sql, " UNION SELECT '%s'", virtual_table_name(i));
	text_add(&sql, ") t, pragma_table_info(t.name) c ORDER BY t.name, c.cid");
	return text_take(&sql);
}

static void visit_language(void (*visit)(void *context, struct query_word word), void *context)
{
	static const char *const words[] = {
		"SELECT",
		"FROM",
		"WHERE",
		"GROUP BY",
		"ORDER BY",
		"LIMIT",
		"AND",
		"AS",
		"ASC",
		"BETWEEN",
		"CASE",
		"CAST",
		"DESC",
		"DISTINCT",
		"ELSE",
		"END",
		"EXCEPT",
		"EXISTS",
		"EXPLAIN QUERY PLAN",
		"FILTER",
		"GLOB",
		"HAVING",
		"IN",
		"INTERSECT",
		"IS",
		"JOIN",
		"LEFT JOIN",
		"LIKE",
		"NOT",
		"NULL",
		"OFFSET",
		"ON",
		"OR",
		"OVER",
		"PARTITION BY",
		"PRAGMA",
		"RECURSIVE",
		"THEN",
		"UNION",
		"USING",
		"VALUES",
		"WHEN",
		"WITH",
		"abs(",
		"avg(",
		"coalesce(",
		"count(",
		"group_concat(",
		"hex(",
		"lag(",
		"lead(",
		"length(",
		"max(",
		"min(",
		"printf(",
		"round(",
		"row_number(",
		"substr(",
		"sum(",
	};
	for (size_t i = 0; i < ARRAY_LEN(words); i++)
		visit(context, (struct query_word){ NULL, words[i] });
}

struct error *query_words(struct index *index, void (*visit)(void *context, struct query_word word),
			  void *context)
{
	CLEANUP(free) char *sql = words_sql();
	CLEANUP(sqlite3_finalize) sqlite3_stmt *statement = NULL;
	TRY(allow_queries(index));
	TRY(prepare(&index->db, sql, &statement));

	struct db_rows *rows = &(struct db_rows){ &index->db, statement };
	TRY(db_next(rows));
	while (rows->has_row) {
		if (!db_int(rows, 2))
			visit(context, (struct query_word){ db_text(rows, 0), NULL });
		visit(context, (struct query_word){ db_text(rows, 0), db_text(rows, 1) });
		TRY(db_next(rows));
	}
	visit_language(visit, context);
	return NULL;
}
