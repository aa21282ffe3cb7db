/* src/cmd_index.c: `ptscope index`. */
#include "base/number.h"
#include "src/report.h"
#include "src/session.h"

static struct error *run(struct invocation *call)
{
	uint64_t began_ns = monotonic_ns();
	CLEANUP(index_close) struct index *index = NULL;
	TRY(session_open(call, call->operands[0], &index));
	session_warn(index);
	if (!index_was_built(index)) {
		report("'%s' is up to date", index_path(index));
		return NULL;
	}

	uint64_t insns = 0, errors = 0;
	for (size_t i = 0; i < index_thread_count(index); i++) {
		insns += index_thread(index, i)->insn_count;
		errors += index_thread(index, i)->error_count;
	}
	report("indexed %s instructions with %s gap%s in %s, into '%s'", format_count(insns).text,
	       errors ? format_count(errors).text : "no", errors == 1 ? "" : "s",
	       format_duration(monotonic_ns() - began_ns).text, index_path(index));
	return NULL;
}

const struct command command_index = {
	.name = "index",
	.operands = "FILE",
	.least_operands = 1,
	.most_operands = 1,
	.summary = "Build a recording's index now, rather than when it is first needed",
	.options = (const struct command_option[]){ { "force", 'f', NULL,
						      "Build it even if it is up to date" },
						    SESSION_OPTIONS,
						    { 0 } },
	.examples = "ptscope index run.data\nptscope index perf.data -j 4 --force",
	.run = run,
};
