/* bench/unpack.c: take NAME.data apart into NAME.pt and NAME.maps, for decoders of bare packets.
 *
 * It takes the first stream, and the code of the first process after its last exec.
 */
#include <inttypes.h>

#include "base/text.h"
#include "bench/program.h"
#include "decode/load/open.h"
#include "decode/trace/recording.h"

static struct error *write_packets(const char *name, const struct stream *stream)
{
	CLEANUP(free) char *path = xasprintf("%s.pt", name);
	CLEANUP(close) int fd = -1;
	TRY(create_file(path, &fd));
	array_each(extent, &stream->extents)
		TRY(file_write(fd, extent->bytes.at, extent->bytes.size, path));
	return NULL;
}

/* The vdso is in no file, so it gets one. */
static struct error *list_mapping(const char *name, const struct mapping *mapping,
				  struct text *list)
{
	struct bytes code = image_bytes(mapping->image);
	if (mapping->patch || mapping->offset >= code.size)
		return NULL;
	CLEANUP(free) char *copy = NULL;
	if (mapping->image->kind == IMAGE_VDSO) {
		copy = xasprintf("%s.vdso", name);
		TRY(save_file(copy, code.at, code.size));
	}
	text_printf(list, "%" PRIx64 " %" PRIx64 " %" PRIx64 " %s\n", mapping->start,
		    mapping->end - mapping->start, mapping->offset, copy ?: mapping->image->path);
	return NULL;
}

static struct error *write_maps(const char *name, const struct space *space)
{
	DEINIT(text_deinit) struct text list = { 0 };
	array_each(mapping, &space->mappings)
		TRY(list_mapping(name, mapping, &list));
	CLEANUP(free) char *path = xasprintf("%s.maps", name);
	return save_file(path, list.at, list.length);
}

static struct error *run(const char *name)
{
	CLEANUP(free) char *path = xasprintf("%s.data", name);
	CLEANUP(recording_close) struct recording *recording = NULL;
	TRY(recording_open(path, &(struct image_options){ 0 }, &recording));
	if (!recording->streams.count || !recording->tasks.processes.count)
		return error_new(ERROR_FAILED, "'%s' has no trace", path);

	TRY(write_packets(name, recording->streams.at));
	return write_maps(name, *array_last(&recording->tasks.processes.at[0]->lives));
}

int main(int argc, char **argv)
{
	return exit_status(argc == 2 ? run(argv[1]) : error_new(ERROR_USAGE, "usage: unpack NAME"));
}
