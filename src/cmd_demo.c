/* src/cmd_demo.c: `ptscope demo`. */
#include <sys/wait.h>

#include "base/cache.h"
#include "src/cmd_view.h"
#include "src/record/helper.h"
#include "src/record/record.h"
#include "src/report.h"
#include "src/session.h"
#include "storage/query.h"

/* Where a worker made the system call that kept it waiting longest. */
static const char slow_request_sql[] =
	"SELECT tid || ':' || (idx - 1) FROM events JOIN threads USING (thread)"
	" WHERE comm LIKE 'worker%' AND idx BETWEEN 1 AND insn_count - 1 GROUP BY thread, idx"
	" HAVING max(detail = 'system call futex') ORDER BY max(tsc) - min(tsc) DESC LIMIT 1";

static struct error *record_example(const char *path)
{
	CLEANUP(free) char *example = NULL;
	TRY(find_helper(HELPER_EXAMPLE, &example));
	report("recording a small key-value server, one of whose requests is slow");

	DEINIT(record_result_deinit) struct record_result result;
	TRY(record_command(
		&(struct record_options){ .argv = (char *[]){ example, NULL }, .output = path },
		&result));
	if (WIFEXITED(result.status) && !WEXITSTATUS(result.status))
		return NULL;
	return error_hint(error_new(ERROR_FAILED, "the example did not run to its end"),
			  "'ptscope info %s' may say why", path);
}

static struct error *find_slow_request(const struct invocation *call, const char *path,
				       char **position)
{
	CLEANUP(index_close) struct index *index = NULL;
	TRY(session_open(call, path, &index));
	CLEANUP(query_close) struct query *query = NULL;
	TRY(query_open(index, slow_request_sql, &query));
	const struct value *row;
	TRY(query_next(query, &row));
	*position = row ? xstrndup(row->bytes, row->size) : xstrdup("start");
	return NULL;
}

static struct error *run(struct invocation *call)
{
	const char *output = option_value(call, "output");
	CLEANUP(free) char *path = output ? xstrdup(output) : cache_path("demo.data");
	if (!output)
		unlink(path);
	TRY(record_example(path));

	CLEANUP(free) char *position = NULL;
	TRY(find_slow_request(call, path, &position));
	if (isatty(STDIN_FILENO) && isatty(STDOUT_FILENO))
		TRY(view_recording(call, path, position));
	CLEANUP(free) char *quoted = shell_quote(path);
	report("browse the slow request with: ptscope %s --at %s", quoted, position);
	report("record your own program with: ptscope record -- COMMAND");
	return NULL;
}

const struct command command_demo = {
	.name = "demo",
	.operands = "",
	.summary = "Record the bundled example and open it where its slow request waits",
	.options =
		(const struct command_option[]){
			{ "output", 'o', "FILE", "Record to this file, and not to the cache" },
			VIEW_OPTIONS,
			SESSION_OPTIONS,
			{ 0 },
		},
	.examples = "ptscope demo\nptscope demo -o demo.data",
	.run = run,
};
