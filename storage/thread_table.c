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

struct cursor {
	sqlite3_vtab_cursor base;
	const struct thread_table *table;
	struct scan scan;
	char *name;
	bool at_end;
	void *row;
	uint64_t key;
};

/* A plan is a string that EXPLAIN QUERY PLAN shows: a word for each argument, as in "thread= idx>".
 */
static const char *const role_names[] = {
	[COLUMN_THREAD] = "thread", [COLUMN_IDX] = "idx",	[COLUMN_TSC] = "tsc",
	[COLUMN_NS] = "ns",	    [COLUMN_LAST] = "last",	[COLUMN_DEPTH] = "depth",
	[COLUMN_KEY] = "key",	    [COLUMN_PARENT] = "parent", [COLUMN_NAME] = "name",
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

/* A name is pushed down only where it is compared byte for byte. */
static bool is_usable(sqlite3_index_info *info, int i, enum column_role role)
{
	char relation = relation_of(info->aConstraint[i].op);
	if (role == COLUMN_NAME &&
	    (relation != '=' || strcmp(sqlite3_vtab_collation(info, i), "BINARY")))
		return false;
	return info->aConstraint[i].usable && role != COLUMN_OTHER && relation;
}

static double selectivity(enum column_role role, char relation)
{
	if (role == COLUMN_THREAD || role == COLUMN_DEPTH)
		return 10;
	return relation == '=' && role != COLUMN_NAME ? 1e10 : 1e3;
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
		if (!is_usable(info, i, role))
			continue;
		text_printf(&plan, "%s%c ", role_names[role], relation);
		info->aConstraintUsage[i].argvIndex = ++arguments;
		rows /= selectivity(role, relation);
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
	const struct binding *bound = &((struct table *)base)->bound;
	struct cursor *cursor = xmalloc(sizeof(*cursor));
	*cursor = (struct cursor){ .table = bound->table,
				   .scan.index = bound->index,
				   .row = xcalloc(1, bound->table->row_size) };
	*out = &cursor->base;
	return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
	struct cursor *cursor = (struct cursor *)base;
	if (cursor->table->row_deinit)
		cursor->table->row_deinit(cursor->row);
	free(cursor->row);
	free(cursor->name);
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

/* Turn bounds on the time since the start into bounds on the TSC. */
static void narrow_by_ns(struct scan *scan)
{
	const struct clock *clock = index_clock(scan->index);
	struct bounds ns = scan->wanted[COLUMN_NS], *tsc = &scan->wanted[COLUMN_TSC];
	if (ns.most < 0)
		tsc->most = -1;
	else if (clock_has_rate(clock) && ns.most < INT64_MAX)
		tsc->most = MIN((uint64_t)MAX(tsc->most, 0), clock_tsc_at_ns(clock, ns.most));
	if (clock_has_rate(clock) && ns.least > 0)
		tsc->least = MAX(tsc->least,
				 (int64_t)MIN(clock_tsc_at_ns(clock, ns.least - 1), INT64_MAX));
}

static struct error *find_visited(struct scan *scan)
{
	const struct thread_summary *thread = index_thread(scan->index, scan->thread);
	struct bounds idx = scan->wanted[COLUMN_IDX], tsc = scan->wanted[COLUMN_TSC];
	uint64_t first = 0, end = thread->insn_count;
	if (thread->first_tsc != NO_TSC && tsc.most < INT64_MAX)
		TRY(instructions_until(scan->index, thread->thread, MAX(tsc.most, 0), &end));
	if (thread->first_tsc != NO_TSC && tsc.least > 0)
		TRY(instructions_until(scan->index, thread->thread, tsc.least - 1, &first));
	/* A call can begin at a time that is a little before that of its first instruction. */
	scan->visited =
		(struct bounds){ MAX(idx.least, (int64_t)first), MIN(idx.most, (int64_t)end) };
	return NULL;
}

bool scan_next_idx(const struct scan *scan, bool is_first, uint64_t first_idx, uint64_t end_idx,
		   uint64_t *out)
{
	int64_t last_idx = index_thread(scan->index, scan->thread)->insn_count - 1;
	struct bounds visited = { scan->visited.least, MIN(scan->visited.most, last_idx) };
	if (scan->direction == FORWARD)
		*out = is_first ? (uint64_t)visited.least : end_idx;
	else
		*out = is_first ? (uint64_t)visited.most : first_idx - 1;
	return bounds_include(visited, *out);
}

/* Go to the first row of `thread`, or of the next thread that has one. */
static struct error *enter_thread(struct cursor *cursor, int64_t thread)
{
	struct scan *scan = &cursor->scan;
	bool found = false;
	for (; !found && bounds_include(scan->wanted[COLUMN_THREAD], thread);
	     thread += scan->direction) {
		scan->thread = thread;
		TRY(find_visited(scan));
		if (scan->visited.least <= scan->visited.most)
			TRY(cursor->table->step(scan, cursor->row, true, &cursor->key, &found));
	}
	cursor->at_end = !found;
	return NULL;
}

static void read_plan(struct cursor *cursor, const char *plan, int argc, sqlite3_value **argv)
{
	for (int i = 0; i < argc; i++) {
		enum column_role role = COLUMN_THREAD;
		while (role < COLUMN_NAME &&
		       strncmp(plan, role_names[role], strlen(role_names[role])))
			role++;
		plan += strlen(role_names[role]);
		if (role != COLUMN_NAME)
			narrow(&cursor->scan.wanted[role], *plan, argv[i]);
		else if (!cursor->name && sqlite3_value_type(argv[i]) == SQLITE_TEXT)
			cursor->name = xstrdup((const char *)sqlite3_value_text(argv[i]));
		plan += strlen("= ");
	}
}

static int start_scan(sqlite3_vtab_cursor *base, int way, const char *plan, int argc,
		      sqlite3_value **argv)
{
	struct cursor *cursor = (struct cursor *)base;
	struct scan *scan = &cursor->scan;
	struct bounds *threads = &scan->wanted[COLUMN_THREAD];
	for (size_t role = 0; role < COLUMN_ROLE_COUNT; role++)
		scan->wanted[role] = (struct bounds){ 0, INT64_MAX };
	threads->most = (int64_t)index_thread_count(scan->index) - 1;
	free(TAKE(cursor->name));

	read_plan(cursor, plan, argc, argv);
	narrow_by_ns(scan);
	scan->name = cursor->name;
	scan->direction = way == PLAN_BACKWARD ? BACKWARD : FORWARD;
	return to_status(cursor, enter_thread(cursor, scan->direction == FORWARD ? threads->least
										 : threads->most));
}

static int next_row(sqlite3_vtab_cursor *base)
{
	struct cursor *cursor = (struct cursor *)base;
	const struct scan *scan = &cursor->scan;
	bool found;
	struct error *err = cursor->table->step(scan, cursor->row, false, &cursor->key, &found);
	return to_status(
		cursor,
		err || found ? err : enter_thread(cursor, (int64_t)scan->thread + scan->direction));
}

static int is_at_end(sqlite3_vtab_cursor *base)
{
	return ((struct cursor *)base)->at_end;
}

static int get_column(sqlite3_vtab_cursor *base, sqlite3_context *result, int column)
{
	struct cursor *cursor = (struct cursor *)base;
	struct value value = { 0 };
	int status = to_status(cursor,
			       cursor->table->get(cursor->scan.index, cursor->row, column, &value));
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
	*out = cursor->key * (index_thread_count(cursor->scan.index) | 1) + cursor->scan.thread;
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
