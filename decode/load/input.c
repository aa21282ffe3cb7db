#include "decode/load/input.h"

#include <errno.h>
#include <inttypes.h>

#include "base/cache.h"
#include "decode/load/lldb_bundle.h"
#include "decode/load/perf_inflate.h"
#include "decode/load/spool.h"

static char *without_final_slashes(const char *path)
{
	size_t length = strlen(path);
	while (length > 1 && path[length - 1] == '/')
		length--;
	return xstrndup(path, length);
}

/* The file that stands for a folder of `perf record --kcore` or of LLDB's, or else `path`. */
static char *main_file(const char *path)
{
	static const char *const names[] = { "data", "trace.json" };
	for (size_t i = 0; i < ARRAY_LEN(names); i++) {
		CLEANUP(free) char *inner = xasprintf("%s/%s", path, names[i]);
		struct stat status;
		if (!stat(inner, &status) && S_ISREG(status.st_mode))
			return TAKE(inner);
	}
	return xstrdup(path);
}

static struct error *map_file(struct recording *recording, const char *path)
{
	struct error *err = mapped_file_init(&recording->file, path);
	if (err && err->errnum == EACCES)
		return error_hint(err, "recordings are private to their owner, who can share one "
				       "with chown or chmod");
	if (!err && !recording->file.bytes.size)
		err = error_new(ERROR_FAILED, "'%s' is empty", path);
	return error_hint(err,
			  "give a file made by 'ptscope record -- COMMAND' or by 'perf record'");
}

static struct error *convert(struct recording *recording, struct error *(*write)(int, void *),
			     void *source)
{
	CLEANUP(free)
	char *name = xasprintf("%016" PRIx64 "-" PACKAGE_VERSION ".data", recording->fingerprint);
	TRY(cache_map(name, CACHE_ANY_SIZE, write, source, &recording->converted));
	recording->perf_data = recording->converted.bytes;
	return NULL;
}

static struct error *convert_bundle(struct recording *recording, const char *path)
{
	DEINIT(loose_deinit) struct loose loose = { .images.options = recording->images.options };
	TRY(lldb_bundle_read(recording->file.bytes, path, &loose));
	recording->fingerprint ^= loose_fingerprint(&loose);
	array_each(each, &loose.images.all) {
		const struct image *module = *each;
		if (module->named_file)
			image_set_file(images_get(&recording->images, module->path, &module->file),
				       module->named_file);
	}
	return convert(recording, loose_write, &loose);
}

static struct error *inflate(int fd, void *file)
{
	return perf_inflate(*(struct bytes *)file, fd);
}

struct error *input_open(struct recording *recording, const char *path)
{
	recording->images.origin.was_piped = spool_is_needed(path);
	if (recording->images.origin.was_piped)
		TRY(spool_read(path, &recording->path));
	else
		recording->path = without_final_slashes(path);
	CLEANUP(free) char *file = main_file(recording->path);
	TRY(map_file(recording, file));
	recording->fingerprint = file_fingerprint(&recording->file.status);
	recording->perf_data = recording->file.bytes;

	struct error *err = NULL;
	if (lldb_bundle_is(recording->file.bytes))
		err = convert_bundle(recording, file);
	else if (perf_is_compressed(recording->file.bytes))
		err = convert(recording, inflate, &recording->file.bytes);
	return error_context(err, "cannot read '%s'", path);
}
