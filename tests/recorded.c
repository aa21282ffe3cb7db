#include "tests/recorded.h"

#include <libgen.h>

#include "storage/query.h"

void recorded_run(const char *format, ...)
{
	va_list args;
	va_start(args, format);
	CLEANUP(free) char *command = xvasprintf(format, args);
	va_end(args);
	if (system(command))
		fail_test("'%s' failed", command);
}

void recorded_enter_folder(struct rig *rig)
{
	CLEANUP(free) char *path = xstrdup(synth_path(rig->synth));
	assert_int_equal(chdir(dirname(path)), 0);
}

struct rig *recorded_open(const char *compiler_flags)
{
	if (access(BUILD_FOLDER "/libexec/ptscope-emulator", X_OK))
		skip();
	struct rig *rig = rig_open("process 100; run 1; pause");
	recorded_enter_folder(rig);
	recorded_run("cp '%s/../programs/lines.c' . && cc %s -pthread -o lines lines.c && "
		     "'%s/ptscope' record --backend emulate -o lines.data -- ./lines 2>record.log",
		     SCREENS_FOLDER, compiler_flags, BUILD_FOLDER);

	const struct host host = rig->ui->host;
	ui_destroy(rig->ui);
	index_close(rig->index);
	assert_ok(index_open("lines.data", &(struct index_options){ 0 }, &rig->index));
	assert_ok(ui_create(rig->index, &host, &(struct ui_options){ place_of_insn(0, 0) },
			    &rig->ui));
	rig_resize(rig, 120, 32);
	return rig;
}

static bool is_set(void *context)
{
	return context;
}

void recorded_cancel_work(struct rig *rig, bool is_cancelled)
{
	rig->ui->host.wants_to_cancel = is_set;
	rig->ui->host.context = is_cancelled ? rig : NULL;
}

int64_t recorded_number(struct rig *rig, const char *sql)
{
	CLEANUP(query_close) struct query *query = NULL;
	const struct value *row;
	assert_ok(query_open(rig->index, sql, &query));
	assert_ok(query_next(query, &row));
	if (!row || row->type != VALUE_INTEGER)
		fail_test("'%s' gives no number", sql);
	return row->integer;
}
