/* src/cmd_verify.c: `ptscope verify`. */
#include <stdio.h>

#include "analysis/verify.h"
#include "base/number.h"
#include "src/report.h"
#include "src/session.h"
#include "src/table.h"

static bool show_progress(void *context, uint64_t done, uint64_t total)
{
	enum { INTERVAL_NS = 200000000 };
	uint64_t *shown_ns = context;
	if (monotonic_ns() - *shown_ns >= INTERVAL_NS) {
		fprintf(stderr, "verifying %3.0f%%\r", 100.0 * done / (total ?: 1));
		*shown_ns = monotonic_ns();
	}
	return true;
}

static struct error *print_totals(struct table *table, const struct verified *verified)
{
	const struct {
		const char *name;
		uint64_t count;
	} totals[] = {
		{ "streams", verified->streams },     { "instructions", verified->instructions },
		{ "events", verified->events },	      { "gaps", verified->gaps },
		{ "recovered", verified->recovered },
	};
	for (size_t i = 0; i < ARRAY_LEN(totals); i++)
		table_add_column(table, totals[i].name, 0);
	for (size_t i = 0; i < ARRAY_LEN(totals); i++)
		table_add(table, value_integer(totals[i].count));
	return table_end_row(table) ?: table_finish(table);
}

static struct error *run(struct invocation *call)
{
	DEINIT(table_deinit) struct table table;
	TRY(table_init(&table, call));
	CLEANUP(index_close) struct index *index = NULL;
	TRY(session_open(call, call->operands[0], &index));
	session_warn(index);

	uint64_t shown_ns = monotonic_ns();
	struct progress progress = { show_progress, &shown_ns };
	struct verified verified;
	TRY(verify_index(index, isatty(STDERR_FILENO) ? &progress : NULL, &verified));
	report("the index agrees with libipt%s",
	       verified.recovered ? "; recovered instructions are beyond libipt, and not checked"
				  : "");
	return print_totals(&table, &verified);
}

const struct command command_verify = {
	.name = "verify",
	.operands = "FILE",
	.least_operands = 1,
	.most_operands = 1,
	.summary = "Decode everything with libipt alone, and compare with the index",
	.options = (const struct command_option[]){ TABLE_OPTIONS, SESSION_OPTIONS, { 0 } },
	.examples = "ptscope verify run.data\nptscope verify bundle/trace.json --format json",
	.run = run,
};
