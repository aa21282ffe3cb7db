#include "src/session.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/pipeline.h"
#include "src/report.h"

/* Quick work shows no bar, and slow work does not flood a slow link. */
enum { BAR_INTERVAL_NS = 100000000, BAR_WIDTH = 30 };

/* Tens of millions of instructions, which usually take well under the time that is allowed. */
enum { FIRST_PART_BYTES = 4 << 20, FIRST_PART_NS = 200 * 1000 * 1000 };

struct bar {
	uint64_t began_ns, drawn_ns;
};

static bool draw_bar(void *context, uint64_t done, uint64_t total)
{
	struct bar *bar = context;
	uint64_t now = monotonic_ns();
	if (now - (bar->drawn_ns ?: bar->began_ns) < BAR_INTERVAL_NS)
		return true;
	bar->drawn_ns = now;
	if (!done) {
		fputs("\rwaiting for another ptscope that is indexing this file\033[K", stderr);
		return true;
	}

	char filled[BAR_WIDTH + 1] = { 0 };
	double share = (double)done / total;
	memset(filled, '#', share * BAR_WIDTH);
	fprintf(stderr, "\rindexing [%-*s] %3.0f%%, about %.0f s left\033[K", BAR_WIDTH, filled,
		100 * share, (now - bar->began_ns) * (1 - share) / share / 1e9 + 0.5);
	return true;
}

static bool can_draw_bar(void)
{
	return isatty(STDERR_FILENO) && strcmp(getenv("TERM") ?: "dumb", "dumb");
}

static struct error *option_path(const struct invocation *call, const char *name, bool is_folder,
				 const char **out)
{
	struct stat status;
	*out = option_value(call, name);
	if (*out && stat(*out, &status))
		return error_errno("cannot open '%s' for --%s", *out, name);
	if (*out && is_folder && !S_ISDIR(status.st_mode))
		return error_new(ERROR_USAGE, "--%s takes a folder, and '%s' is not one", name,
				 *out);
	return NULL;
}

struct error *session_image_options(const struct invocation *call, struct image_options *out)
{
	*out = (struct image_options){ .debug_dirs = option_value(call, "debug-dir") };
	TRY(option_path(call, "sysroot", true, &out->sysroot));
	TRY(option_path(call, "archive", false, &out->archive));
	return option_path(call, "vmlinux", false, &out->vmlinux);
}

static void erase_bar(const struct bar *bar)
{
	if (bar->drawn_ns)
		fputs("\r\033[K", stderr);
}

static struct error *open_index(const struct invocation *call, const char *path,
				bool may_be_partial, struct index **out)
{
	uint64_t workers = 0;
	TRY(option_count(call, "jobs", 1, MAX_WORKERS, &workers));
	struct bar bar = { .began_ns = monotonic_ns() };
	struct progress progress = { draw_bar, &bar };
	struct index_options options = {
		.workers = workers,
		.force = option_value(call, "force"),
		.first_part_bytes = may_be_partial ? FIRST_PART_BYTES : 0,
		.first_part_ns = FIRST_PART_NS,
		.progress = can_draw_bar() ? &progress : NULL,
	};
	TRY(session_image_options(call, &options.images));

	CLEANUP(index_close) struct index *index = NULL;
	struct error *err = index_open(path, &options, &index);
	erase_bar(&bar);
	if (err)
		return err;
	if (!index_thread_count(index))
		TRY(session_await_whole(index));
	if (!index_thread_count(index)) {
		session_warn(index);
		return error_hint(error_new(ERROR_FAILED, "'%s' holds no threads", path),
				  "check that the command ran, and record again");
	}
	*out = TAKE(index);
	return NULL;
}

struct error *session_open(const struct invocation *call, const char *path, struct index **out)
{
	return open_index(call, path, false, out);
}

struct error *session_open_early(const struct invocation *call, const char *path,
				 struct index **out)
{
	return open_index(call, path, true, out);
}

struct error *session_await_whole(struct index *index)
{
	struct bar bar = { .began_ns = monotonic_ns() };
	struct progress progress = { draw_bar, &bar };
	struct error *err = index_become_whole(index, can_draw_bar() ? &progress : NULL);
	erase_bar(&bar);
	return err;
}

void session_warn(const struct index *index)
{
	for (size_t i = 0; index_warning(index, i); i++)
		report("%s", index_warning(index, i));
}
