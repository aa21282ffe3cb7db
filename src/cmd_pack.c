/* src/cmd_pack.c: `ptscope pack`. */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>

#include "analysis/pack.h"
#include "base/file.h"
#include "base/number.h"
#include "src/raw_trace.h"
#include "src/report.h"
#include "src/session.h"
#include "src/table.h"

static struct error *cannot_create(const char *path)
{
	return error_hint(error_errno("cannot create '%s'", path), "choose another name with -o");
}

/* Any file that is there may be part of the input, so none is ever replaced. */
static struct error *check_output(const char *path)
{
	struct stat status;
	if (!path || !*path || !strcmp(path, "-"))
		return error_hint(error_new(ERROR_USAGE, "'pack' needs a file to write"),
				  "name it with -o OUT");
	errno = EEXIST;
	return lstat(path, &status) ? NULL : cannot_create(path);
}

/* Beside `path`. Where it has to have a name, which an interruption leaves behind, that is *draft.
 */
static int create_draft(const char *path, char **draft)
{
	CLEANUP(free) char *copy = xstrdup(path);
	const char *folder = dirname(copy);
	int fd = access("/proc/self/fd", X_OK)
			 ? -1
			 : open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
	if (fd >= 0)
		return fd;
	*draft = xasprintf("%s/ptscope-partial-XXXXXX", folder);
	return mkostemp(*draft, O_CLOEXEC);
}

static bool give_name(int fd, const char *draft, const char *path)
{
	CLEANUP(free) char *unnamed = xasprintf("/proc/self/fd/%d", fd);
	if (!linkat(AT_FDCWD, draft ?: unnamed, AT_FDCWD, path, AT_SYMLINK_FOLLOW))
		return true;
	if (!draft || errno == EEXIST)
		return false;
	/* The file system has no hard links. */
	CLEANUP(close) int claim = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	return claim >= 0 && !rename(draft, path);
}

/* The file gets its name only when it is whole. */
static struct error *write_file(struct pack *pack, struct index *index)
{
	CLEANUP(free) char *draft = NULL;
	CLEANUP(close) int fd = pack->fd = create_draft(pack->name, &draft);
	if (fd < 0)
		return cannot_create(pack->name);
	struct error *err = pack_write(pack, index);
	if (!err && fdatasync(fd))
		err = error_errno("cannot write '%s'", pack->name);
	if (!err && !give_name(fd, draft, pack->name))
		err = cannot_create(pack->name);
	if (draft)
		unlink(draft);
	return err;
}

static struct error *list_files(const struct pack *pack, struct table *table)
{
	table_add_column(table, "bytes", 0);
	table_add_column(table, "embedded", 0);
	array_each(file, &pack->files) {
		if (file->problem) {
			report("left out %s: %s", file->path, file->problem);
			continue;
		}
		table_add(table, value_integer(file->size));
		table_add(table, value_text(file->path));
		TRY(table_end_row(table));
	}
	return table_finish(table);
}

static struct error *run(struct invocation *call)
{
	DEINIT(pack_deinit)
	struct pack pack = { .name = option_value(call, "output"),
			     .keeps_arguments = option_value(call, "keep-arguments") };
	TRY(check_output(pack.name));
	DEINIT(table_deinit) struct table table;
	TRY(table_init(&table, call));

	CLEANUP(free) char *converted = NULL;
	if (raw_trace_is_described(call))
		TRY(raw_trace_convert(call, call->operands[0], &converted));
	CLEANUP(index_close) struct index *index = NULL;
	TRY(session_open(call, converted ?: call->operands[0], &index));
	session_warn(index);
	TRY(write_file(&pack, index));
	TRY(list_files(&pack, &table));

	struct stat status;
	if (!stat(pack.name, &status))
		report("wrote '%s', %s", pack.name, format_size(status.st_size).text);
	return NULL;
}

const struct command command_pack = {
	.name = "pack",
	.operands = "FILE -o OUT",
	.least_operands = 1,
	.most_operands = 1,
	.summary = "Make one file that holds a trace and the code that it ran",
	.options =
		(const struct command_option[]){
			{ "output", 'o', "OUT", "The new recording" },
			{ "keep-arguments", 0, NULL,
			  "Keep the command line, which may hold secrets" },
			RAW_TRACE_OPTIONS,
			TABLE_OPTIONS,
			SESSION_OPTIONS,
			{ 0 },
		},
	.examples = "ptscope pack perf.data -o ticket.data\n"
		    "ptscope pack bundle/trace.json -o crash.data\n"
		    "ptscope pack pt.bin --cpu 6/85/4 --elf ./server -o server.data",
	.run = run,
};
