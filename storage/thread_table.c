#include "storage/thread_table.h"

#include "storage/instructions.h"

struct binding {
	struct index *index;
	const struct thread_table *table;
};

struct table {
	sqlite3_vtab base;
	struct binding bound;
};

/* Both ends are included. */
struct bounds {
	int64_t least, most;
};

struct cursor {
	sqlite3_vtab_cursor base;
	struct binding bound;
	enum direction direction;
	struct bounds wanted[COLUMN_TSC + 1]; /* by role */

	int64_t thread;
	struct bounds visited; /* of this thread's instructions */
	struct row_extent extent;
	bool at_end;
	void *row;
};

/* A plan is a string that EXPLAIN QUERY PLAN shows: a word for each argument, as in "thread= idx>".
 */
static const char *const role_names[] = {
	[COLUMN_THREAD] = "thread", [COLUMN_IDX] = "idx", [COLUMN_TSC] = "tsc"
};

enum { PLAN_FORWARD, PLAN_BACKWARD };

static int connect_table(sqlite3 *db, void *context, int argc, const char *const *argv,
			 sqlite3_vtab **out, char **message)
{
	(void)argc, (void)argv, (void)message;
	const struct binding *bound = context;
	DEINIT(text_deinit) struct text sql = { 0 };
	text_add(&sql, "CREATE TABLE x(");
	bound->table->add_columns(&sql);
	text_add(&sql, ")");
	int status = sqlite3_declare_vtab(db, text_string(&sql));
	if (status != SQLITE_OK)
		return status;

	sqlite3_vtab_config(db, SQLITE_VTAB_INNOCUOUS);
	struct table *table = xcalloc(1, sizeof(*table));
	table->bound = *bound;
	*out = &table->base;
	return SQLITE_OK;
}

static int disconnect_table(sqlite3_vtab *table)
{
	free(table);
	return SQLITE_OK;
}

/* Bounds include their ends, and SQLite checks each row again, so > can stand for >=. */
static char relation_of(unsigned char op)
{
	switch (op) {
	case SQLITE_INDEX_CONSTRAINT_EQ:
		return '=';
	case SQLITE_INDEX_CONSTRAINT_GT:
	case SQLITE_INDEX_CONSTRAINT_GE:
		return '>';
	case SQLITE_INDEX_CONSTRAINT_LT:
	case SQLITE_INDEX_CONSTRAINT_LE:
		return '<';
	default:
		return 0;
	}
}

static bool gives_order(const struct thread_table *table, const sqlite3_index_info *info,
			bool has_one_thread)
{
	bool thread_is_settled = has_one_thread;
	for (int i = 0; i < info->nOrderBy; i++) {
		enum column_role role = table->role(info->aOrderBy[i].iColumn);
		bool is_last = i + 1 == info->nOrderBy;
		if (info->aOrderBy[i].desc != info->aOrderBy[0].desc)
			return false;
		if (role == COLUMN_THREAD)
			thread_is_settled = true;
		else if (!thread_is_settled ||
			 !(role == COLUMN_IDX || (role == COLUMN_TSC && is_last)))
			return false;
	}
	return info->nOrderBy > 0;
}

static int choose_plan(sqlite3_vtab *base, sqlite3_index_info *info)
{
	const struct thread_table *table = ((struct table *)base)->bound.table;
	DEINIT(text_deinit) struct text plan = { 0 };
	double rows = 1e12;
	bool has_one_thread = false;
	for (int i = 0, arguments = 0; i < info->nConstraint; i++) {
		enum column_role role = table->role(info->aConstraint[i].iColumn);
		char relation = relation_of(info->aConstraint[i].op);
		if (!info->aConstraint[i].usable || role == COLUMN_OTHER || !relation)
			continue;
		text_printf(&plan, "%s%c ", role_names[role], relation);
		info->aConstraintUsage[i].argvIndex = ++arguments;
		rows /= role == COLUMN_THREAD ? 10 : relation == '=' ? 1e10 : 1e3;
		/* An IN list also arrives as '=', but SQLite then does its own ordering. */
		has_one_thread |= role == COLUMN_THREAD && relation == '=';
	}

	info->orderByConsumed = gives_order(table, info, has_one_thread);
	info->idxNum =
		info->orderByConsumed && info->aOrderBy[0].desc ? PLAN_BACKWARD : PLAN_FORWARD;
	info->idxStr = sqlite3_mprintf("%s", text_string(&plan));
	info->needToFreeIdxStr = true;
	info->estimatedRows = MAX(rows, 1);
	info->estimatedCost = 100 + rows;
	return info->idxStr ? SQLITE_OK : SQLITE_NOMEM;
}

static int open_cursor(sqlite3_vtab *base, sqlite3_vtab_cursor **out)
{
	struct cursor *cursor = xcalloc(1, sizeof(*cursor));
	cursor->bound = ((struct table *)base)->bound;
	cursor->row = xcalloc(1, cursor->bound.table->row_size);
	*out = &cursor->base;
	return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
	struct cursor *cursor = (struct cursor *)base;
	if (cursor->bound.table->row_deinit)
		cursor->bound.table->row_deinit(cursor->row);
	free(cursor->row);
	free(cursor);
	return SQLITE_OK;
}

static int to_status(struct cursor *cursor, struct error *err)
{
	if (!err)
		return SQLITE_OK;
	sqlite3_free(cursor->base.pVtab->zErrMsg);
	cursor->base.pVtab->zErrMsg = sqlite3_mprintf("%s", err->message);
	error_destroy(err);
	return SQLITE_ERROR;
}

static void narrow(struct bounds *bounds, char relation, sqlite3_value *argument)
{
	int type = sqlite3_value_numeric_type(argument);
	if (type == SQLITE_NULL)
		bounds->most = -1;
	if (type != SQLITE_INTEGER && type != SQLITE_FLOAT)
		return;
	/* A fraction is cut off, which for the values here can only widen a lower bound. */
	int64_t number = sqlite3_value_int64(argument);
	if (relation != '<')
		bounds->least = MAX(bounds->least, number);
	if (relation != '>')
		bounds->most = MIN(bounds->most, number);
}

static struct error *find_visited(struct cursor *cursor)
{
	struct index *index = cursor->bound.index;
	const struct thread_summary *thread = index_thread(index, cursor->thread);
	struct bounds idx = cursor->wanted[COLUMN_IDX], tsc = cursor->wanted[COLUMN_TSC];
	uint64_t first = 0, end = thread->insn_count;
	if (tsc.least > tsc.most ||
	    (thread->first_tsc == NO_TSC && cursor->bound.table->needs_time))
		end = 0;
	else if (thread->first_tsc != NO_TSC && tsc.most < INT64_MAX)
		TRY(instructions_until(index, thread->thread, tsc.most, &end));
	if (end && thread->first_tsc != NO_TSC && tsc.least > 0)
		TRY(instructions_until(index, thread->thread, tsc.least - 1, &first));
	cursor->visited =
		(struct bounds){ MAX(idx.least, (int64_t)first), MIN(idx.most, (int64_t)end - 1) };
	return NULL;
}

static bool includes(struct bounds bounds, int64_t number)
{
	return number >= bounds.least && number <= bounds.most;
}

static struct error *seek(struct cursor *cursor, uint64_t idx)
{
	return cursor->bound.table->seek(cursor->bound.index, cursor->row, cursor->thread, idx,
					 &cursor->extent);
}

/* Go to the first row of `thread`, or of the next thread that has one. */
static struct error *enter_thread(struct cursor *cursor, int64_t thread)
{
	for (cursor->thread = thread; includes(cursor->wanted[COLUMN_THREAD], cursor->thread);
	     cursor->thread += cursor->direction) {
		TRY(find_visited(cursor));
		if (cursor->visited.least <= cursor->visited.most)
			return seek(cursor, cursor->direction == FORWARD ? cursor->visited.least
									 : cursor->visited.most);
	}
	cursor->at_end = true;
	return NULL;
}

static int start_scan(sqlite3_vtab_cursor *base, int way, const char *plan, int argc,
		      sqlite3_value **argv)
{
	struct cursor *cursor = (struct cursor *)base;
	struct bounds *threads = &cursor->wanted[COLUMN_THREAD];
	*threads = (struct bounds){ 0, (int64_t)index_thread_count(cursor->bound.index) - 1 };
	cursor->wanted[COLUMN_IDX] = cursor->wanted[COLUMN_TSC] = (struct bounds){ 0, INT64_MAX };
	for (int i = 0; i < argc; i++) {
		enum column_role role = COLUMN_THREAD;
		while (role < COLUMN_TSC &&
		       strncmp(plan, role_names[role], strlen(role_names[role])))
			role++;
		plan += strlen(role_names[role]);
		narrow(&cursor->wanted[role], *plan, argv[i]);
		plan += strlen("= ");
	}

	cursor->direction = way == PLAN_BACKWARD ? BACKWARD : FORWARD;
	cursor->at_end = false;
	return to_status(cursor,
			 enter_thread(cursor, cursor->direction == FORWARD ? threads->least
									   : threads->most));
}

static int next_row(sqlite3_vtab_cursor *base)
{
	struct cursor *cursor = (struct cursor *)base;
	int64_t idx = cursor->direction == FORWARD ? cursor->extent.end_idx
						   : cursor->extent.first_idx - 1;
	return to_status(cursor,
			 includes(cursor->visited, idx)
				 ? seek(cursor, idx)
				 : enter_thread(cursor, cursor->thread + cursor->direction));
}

static int is_at_end(sqlite3_vtab_cursor *base)
{
	return ((struct cursor *)base)->at_end;
}

static int get_column(sqlite3_vtab_cursor *base, sqlite3_context *result, int column)
{
	struct cursor *cursor = (struct cursor *)base;
	struct value value = { 0 };
	int status = to_status(
		cursor, cursor->bound.table->get(cursor->bound.index, cursor->row, column, &value));
	if (value.type == VALUE_INTEGER)
		sqlite3_result_int64(result, value.integer);
	else if (value.type == VALUE_TEXT)
		sqlite3_result_text(result, value.bytes, value.size, SQLITE_TRANSIENT);
	else if (value.type == VALUE_BLOB)
		sqlite3_result_blob(result, value.bytes, value.size, SQLITE_TRANSIENT);
	return status;
}

/* SQLite tells rows apart by it when it runs the two sides of an OR separately. */
static int get_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *out)
{
	const struct cursor *cursor = (struct cursor *)base;
	*out = cursor->extent.first_idx * index_thread_count(cursor->bound.index) + cursor->thread;
	return SQLITE_OK;
}

struct error *thread_table_register(struct db *db, struct index *index,
				    const struct thread_table *table)
{
	/* Without xCreate it is eponymous: it exists by its own name, and not in the file. */
	static const sqlite3_module module = {
		.xConnect = connect_table,
		.xBestIndex = choose_plan,
		.xDisconnect = disconnect_table,
		.xOpen = open_cursor,
		.xClose = close_cursor,
		.xFilter = start_scan,
		.xNext = next_row,
		.xEof = is_at_end,
		.xColumn = get_column,
		.xRowid = get_rowid,
	};
	struct binding *bound = xmalloc(sizeof(*bound));
	*bound = (struct binding){ index, table };
	return sqlite3_create_module_v2(db->handle, table->name, &module, bound, free)
		       ? db_error(db)
		       : NULL;
}
