/* storage/db.h: SQLite, with our errors and with each statement prepared once. */
#ifndef STORAGE_DB_H
#define STORAGE_DB_H

#include <sqlite3.h>
#include <stdbool.h>

#include "base/array.h"
#include "base/error.h"
#include "base/map.h"
#include "base/reader.h"
#include "base/value.h"

/* A zeroed one is closed. Use one from one thread at a time. */
struct db {
	sqlite3 *handle;
	struct map by_sql; /* keyed by the address of the text, which must be a constant */
	ARRAY(sqlite3_stmt *) statements;
};

/* Call db_deinit even if it fails. */
MUST_CHECK struct error *db_init(struct db *db, const char *path, int flags);
void db_deinit(struct db *db);

/* What SQLite last complained of. */
struct error *db_error(const struct db *db);

/* Run statements that have no parameters. */
MUST_CHECK struct error *db_script(struct db *db, const char *sql);

/* Rows of a query. They last until the same query runs again. */
struct db_rows {
	struct db *db;
	sqlite3_stmt *statement;
	bool has_row;
};

/* Run a statement as far as its first row. `rows` may be NULL. Text is borrowed for as long as the
 * rows are read. */
MUST_CHECK struct error *db_run(struct db *db, struct db_rows *rows, const char *sql,
				const struct value *values, size_t count);
#define DB_RUN(db, rows, sql, ...)                             \
	db_run(db, rows, sql, (struct value[]){ __VA_ARGS__ }, \
	       sizeof((struct value[]){ __VA_ARGS__ }) / sizeof(struct value))

MUST_CHECK struct error *db_next(struct db_rows *rows);

static inline bool db_is_null(const struct db_rows *rows, int column)
{
	return sqlite3_column_type(rows->statement, column) == SQLITE_NULL;
}

/* 0 for NULL. */
static inline int64_t db_int(const struct db_rows *rows, int column)
{
	return sqlite3_column_int64(rows->statement, column);
}

/* "" for NULL. It lasts until the next row. */
static inline const char *db_text(const struct db_rows *rows, int column)
{
	return (const char *)sqlite3_column_text(rows->statement, column) ?: "";
}

/* It lasts until the next row. */
static inline struct bytes db_blob(const struct db_rows *rows, int column)
{
	const uint8_t *at = sqlite3_column_blob(rows->statement, column);
	return (struct bytes){ at, sqlite3_column_bytes(rows->statement, column) };
}

/* It lasts until the next row. */
struct value db_value(const struct db_rows *rows, int column);

DEFINE_CLEANUP(sqlite3_stmt *, sqlite3_finalize)

#endif
