#include "storage/db.h"

struct error *db_error(const struct db *db)
{
	struct error *err = error_new(ERROR_FAILED, "%s", sqlite3_errmsg(db->handle));
	return sqlite3_errcode(db->handle) == SQLITE_FULL
		       ? error_hint(err, "free some space and try again")
		       : err;
}

struct error *db_init(struct db *db, const char *path, int flags)
{
	*db = (struct db){ 0 };
	return sqlite3_open_v2(path, &db->handle, flags | SQLITE_OPEN_NOMUTEX, NULL) ? db_error(db)
										     : NULL;
}

void db_deinit(struct db *db)
{
	array_each(statement, &db->statements)
		sqlite3_finalize(*statement);
	array_deinit(&db->statements);
	map_deinit(&db->by_sql);
	sqlite3_close(TAKE(db->handle));
}

struct error *db_script(struct db *db, const char *sql)
{
	return sqlite3_exec(db->handle, sql, NULL, NULL, NULL) ? db_error(db) : NULL;
}

static struct error *prepare(struct db *db, const char *sql, sqlite3_stmt **out)
{
	*out = (sqlite3_stmt *)map_get(&db->by_sql, (uintptr_t)sql);
	if (*out) {
		sqlite3_reset(*out);
		return NULL;
	}
	if (sqlite3_prepare_v3(db->handle, sql, -1, SQLITE_PREPARE_PERSISTENT, out, NULL))
		return db_error(db);
	array_add(&db->statements, *out);
	map_put(&db->by_sql, (uintptr_t)sql, (uintptr_t)*out);
	return NULL;
}

static int bind(sqlite3_stmt *statement, int parameter, const struct value *value)
{
	switch (value->type) {
	case VALUE_INTEGER:
		return sqlite3_bind_int64(statement, parameter, value->integer);
	case VALUE_REAL:
		return sqlite3_bind_double(statement, parameter, value->real);
	case VALUE_TEXT:
		return sqlite3_bind_text(statement, parameter, value->bytes, value->size,
					 SQLITE_STATIC);
	case VALUE_BLOB:
		return sqlite3_bind_blob(statement, parameter, value->bytes, value->size,
					 SQLITE_STATIC);
	default:
		return sqlite3_bind_null(statement, parameter);
	}
}

struct error *db_run(struct db *db, struct db_rows *rows, const char *sql,
		     const struct value *values, size_t count)
{
	struct db_rows ignored;
	rows = rows ?: &ignored;
	*rows = (struct db_rows){ .db = db };
	TRY(prepare(db, sql, &rows->statement));
	for (size_t i = 0; i < count; i++)
		if (bind(rows->statement, i + 1, &values[i]))
			return db_error(db);
	return db_next(rows);
}

struct error *db_next(struct db_rows *rows)
{
	int status = sqlite3_step(rows->statement);
	rows->has_row = status == SQLITE_ROW;
	return rows->has_row || status == SQLITE_DONE ? NULL : db_error(rows->db);
}

struct value db_value(const struct db_rows *rows, int column)
{
	int type = sqlite3_column_type(rows->statement, column);
	if (type == SQLITE_NULL || type == SQLITE_INTEGER)
		return value_integer_if(type == SQLITE_INTEGER, db_int(rows, column));
	if (type == SQLITE_FLOAT)
		return (struct value){ VALUE_REAL,
				       .real = sqlite3_column_double(rows->statement, column) };

	struct value value = { type == SQLITE_TEXT ? VALUE_TEXT : VALUE_BLOB };
	value.bytes = sqlite3_column_blob(rows->statement, column) ?: "";
	value.size = sqlite3_column_bytes(rows->statement, column);
	return value;
}
