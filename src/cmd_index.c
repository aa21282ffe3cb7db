/* src/cmd_index.c: `ptscope index`. */
#include "base/number.h"
#include "src/report.h"
#include "src/session.h"
#include "src/table.h"

struct totals {
	uint64_t instructions, gaps;
};

static struct totals totals_of(struct index *index)
{
	struct totals totals = { 0 };
	for (size_t i = 0; i < index_thread_count(index); i++) {
		totals.instructions += index_thread(index, i)->insn_count;
		totals.gaps += index_thread(index, i)->error_count;
	}
	return totals;
}

static struct error *print_row(struct table *table, struct index *index, struct totals totals)
{
	static const char *const names[] = { "threads", "instructions", "gaps", "built", "index" };
	for (size_t i = 0; i < ARRAY_LEN(names); i++)
		table_add_column(table, names[i], 0);
	table_add(table, value_integer(index_thread_count(index)));
	table_add(table, value_integer(totals.instructions));
	table_add(table, value_integer(totals.gaps));
	table_add(table, value_integer(index_was_built(index)));
	table_add(table, value_text(index_path(index)));
	TRY(table_end_row(table));
	return table_finish(table);
}

static struct error *run(struct invocation *call)
{
	uint64_t began_ns = monotonic_ns();
	DEINIT(table_deinit) struct table table;
	TRY(table_init(&table, call));
	CLEANUP(index_close) struct index *index = NULL;
	TRY(session_open(call, call->operands[0], &index));
	session_warn(index);

	struct totals totals = totals_of(index);
	if (index_was_built(index))
		report("indexed %s instructions with %s gap%s in %s, into '%s'",
		       format_count(totals.instructions).text,
		       totals.gaps ? format_count(totals.gaps).text : "no",
		       totals.gaps == 1 ? "" : "s", format_duration(monotonic_ns() - began_ns).text,
		       index_path(index));
	else
		report("'%s' is up to date", index_path(index));
	return option_value(call, "format") ? print_row(&table, index, totals) : NULL;
}

const struct command command_index = {
	.name = "index",
	.operands = "FILE",
	.least_operands = 1,
	.most_operands = 1,
	.summary = "Build a recording's index now, rather than when it is first needed",
	.options =
		(const struct command_option[]){
			{ "force", 'f', NULL, "Build it even if it is up to date" },
			{ "format", 0, "FORMAT",
			  "Also print the totals as a table, or as tsv, csv or json" },
			{ "no-header", 0, NULL, "Leave out the names of the columns" },
			SESSION_OPTIONS,
			{ 0 } },
	.examples = "ptscope index run.data\nptscope index perf.data -j 4 --force",
	.run = run,
};
