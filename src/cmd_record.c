/* src/cmd_record.c: ptscope record */
#include <string.h>

#include "base/number.h"
#include "src/command.h"
#include "src/record/child.h"
#include "src/record/record.h"
#include "src/report.h"

enum { LEAST_BYTES = 1 << 20, MOST_THREADS = 32768 };

static struct error *read_options(const struct invocation *call, struct record_options *options)
{
	static const char *const backends[] = { "emulate", NULL };
	int backend;
	*options = (struct record_options){
		.argv = call->operands,
		.output = option_value(call, "output"),
		.most_bytes = RECORD_DEFAULT_BYTES,
	};
	if (options->output && (!*options->output || !strcmp(options->output, "-")))
		return error_hint(error_new(ERROR_USAGE, "'record' needs a file to write"),
				  "name it with -o FILE; the standard output is the command's");
	TRY(option_choice(call, "backend", backends, &backend));
	TRY(option_count(call, "max-threads", 1, MOST_THREADS, &options->most_threads));
	TRY(option_size(call, "max-size", &options->most_bytes));
	if (options->most_bytes < LEAST_BYTES)
		return error_new(ERROR_USAGE, "--max-size must be at least 1M");
	return NULL;
}

/* Whether ptscope would take this first word for a command or an option. */
static bool is_reserved(const char *word)
{
	static const char *const names[] = {
#define COMMAND(name) #name,
#include "src/commands.def"
#undef COMMAND
		"help",
	};
	for (size_t i = 0; i < ARRAY_LEN(names); i++)
		if (!strcmp(word, names[i]))
			return true;
	return *word == '-';
}

static void report_result(const struct record_result *result)
{
	if (result->lingering)
		report("some of the command's children still run, and are recorded until they end");
	CLEANUP(free) char *quoted = shell_quote(result->path);
	report("recorded %s; open it with: ptscope %s%s", format_size(result->file_bytes).text,
	       is_reserved(result->path) ? "./" : "", quoted);
}

static struct error *run(struct invocation *call)
{
	struct record_options options;
	TRY(read_options(call, &options));

	DEINIT(record_result_deinit) struct record_result result;
	struct error *err = record_command(&options, &result);
	if (!err)
		report_result(&result);
	call->exit_status = err ? shell_status(result.status) : imitate_status(result.status);
	return err;
}

const struct command command_record = {
	.name = "record",
	.operands = "-- COMMAND [ARGUMENT...]",
	.least_operands = 1,
	.runs_program = true,
	.summary = "Run a command and record every instruction",
	.options =
		(const struct command_option[]){
			{ "output", 'o', "FILE", "Write here, not to a new PROGRAM.data" },
			{ "backend", 0, "NAME", "How to trace: emulate" },
			{ "max-size", 0, "SIZE", "Stop recording at this size (4G)" },
			{ "max-threads", 0, "N", "Make room for N threads in a process (4096)" },
			{ 0 },
		},
	.examples = "ptscope record -- ls -l\n"
		    "ptscope record -o build.data --max-size 20G -- make -j8",
	.run = run,
};
