/* src/cmd_sql.c: `ptscope sql`. */
#include "src/session.h"
#include "src/table.h"
#include "storage/query.h"

static struct error *print_rows(struct query *query, struct table *table)
{
	size_t columns = query_column_count(query);
	for (size_t i = 0; i < columns; i++)
		table_add_column(table, query_column_name(query, i), 0);

	for (;;) {
		const struct value *row;
		TRY(query_next(query, &row));
		if (!row)
			return table_finish(table);
		for (size_t i = 0; i < columns; i++)
			table_add(table, row[i]);
		TRY(table_end_row(table));
	}
}

static struct error *run(struct invocation *call)
{
	DEINIT(table_deinit) struct table table;
	TRY(table_init(&table, call));
	CLEANUP(index_close) struct index *index = NULL;
	TRY(session_open(call, call->operands[0], &index));
	session_warn(index);

	CLEANUP(query_close) struct query *query = NULL;
	TRY(query_open(index, call->operands[1], &query));
	return print_rows(query, &table);
}

const struct command command_sql = {
	.name = "sql",
	.operands = "FILE QUERY",
	.least_operands = 2,
	.most_operands = 2,
	.summary = "Query a recording's threads, instructions, calls and events",
	.options = (const struct command_option[]){ TABLE_OPTIONS, SESSION_OPTIONS, { 0 } },
	.examples = "ptscope sql run.data 'SELECT tid, comm, insn_count FROM threads'\n"
		    "ptscope sql run.data \"SELECT * FROM events WHERE kind = 'signal'\" --format "
		    "json\n"
		    "ptscope sql run.data 'SELECT idx, disasm FROM instructions WHERE thread = 0 "
		    "AND idx < 20'",
	.run = run,
};
