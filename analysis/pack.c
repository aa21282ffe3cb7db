#include "analysis/pack.h"

#include <elf.h>

#include "decode/code/image_names.h"
#include "decode/code/image_search.h"
#include "decode/load/perf_copy.h"
#include "decode/trace/recording.h"
#include "storage/query.h"

void pack_deinit(struct pack *pack)
{
	array_deinit(&pack->files);
}

/* The first word of a command that is quoted for a shell. */
static char *first_word(const char *command)
{
	size_t end = 0;
	for (bool is_quoted = false; command[end] && (is_quoted || command[end] != ' '); end++) {
		is_quoted ^= command[end] == '\'';
		end += !is_quoted && command[end] == '\\' && command[end + 1];
	}
	return xstrndup(command, end);
}

static bool is_command(struct bytes meta)
{
	return !strcmp(bytes_take_string(&meta) ?: "", "command");
}

static void copy_records(const struct pack *pack, struct perf_copy *copy,
			 const struct recording *recording)
{
	for (struct perf_record record; perf_copy_next(copy, &record);) {
		struct bytes body;
		uint32_t kind = perf_record_own_kind(&record, &body);
		bool is_private = kind == OWN_META && is_command(body) && !pack->keeps_arguments;
		if (kind != OWN_IMAGE && kind != OWN_IMAGE_DATA && !is_private)
			perf_copy_add(copy, &record);
	}
	if (pack->keeps_arguments)
		return;
	copy->source.features[PERF_FEATURE_CMDLINE].size = 0;
	CLEANUP(free) char *program = first_word(recording_meta(recording, "command") ?: "");
	if (*program)
		perf_write_meta(copy->writer, "command", program);
}

/* A recording can name any file, and must not be able to make its reader send that file on. */
static bool may_embed(const struct image *image, struct bytes contents)
{
	static const char jitdump_magic[] = "DTiJ";
	if (image->packed.count || (image_is_of_kernel(image) && !image->named_file))
		return true;
	const char *magic = image->kind == IMAGE_JITDUMP ? jitdump_magic : ELFMAG;
	return contents.size >= strlen(magic) && !memcmp(contents.at, magic, strlen(magic));
}

/* Once it is embedded nothing is checked, so any doubt has to travel with it. */
static void add_doubt(struct perf_writer *writer, const struct image *image)
{
	CLEANUP(free)
	char *text = xasprintf("%s may not be the code that ran: %s", image_name(image),
			       image->code.doubt);
	perf_write_message(writer, (struct own_message){ .source = OWN_FROM_RECORDER }, text);
}

static void add_image(struct pack *pack, struct perf_writer *writer, struct image *image)
{
	struct bytes contents = image_bytes(image);
	image_write_names(writer, image, image->owner->all.count + image->number);
	const char *problem = image->problem ?: may_embed(image, contents) ? NULL : "it is not ELF";
	array_add(&pack->files, { image->path, problem ? 0 : contents.size, problem });
	if (problem)
		return;
	perf_write_image(writer, image->number, image->path, image->file, contents);
	struct image *debug = image_companion(image, OWN_DEBUG_PREFIX);
	if (debug)
		perf_write_image(writer, debug->number, debug->path, debug->file,
				 image_peek(debug));
	if (image->code.doubt)
		add_doubt(writer, image);
}

static struct error *add_images(struct pack *pack, struct perf_writer *writer, struct index *index)
{
	const struct images *images = &index_recording(index)->images;
	CLEANUP(query_close) struct query *query = NULL;
	TRY(query_open(index, "SELECT image FROM images WHERE status != 'generated' ORDER BY path",
		       &query));
	for (;;) {
		const struct value *row;
		TRY(query_next(query, &row));
		if (!row)
			return NULL;
		if ((uint64_t)row->integer < images->all.count)
			add_image(pack, writer, images->all.at[row->integer]);
	}
}

struct error *pack_write(struct pack *pack, struct index *index)
{
	const struct recording *recording = index_recording(index);
	DEINIT(perf_copy_deinit) struct perf_copy copy;
	TRY(perf_copy_init(&copy, recording->perf_data, pack->fd, pack->name));
	copy_records(pack, &copy, recording);
	TRY(add_images(pack, copy.writer, index));
	TRY(perf_copy_finish(&copy));

	/* A file that was refused as newer than the recording must not seem older than the copy. */
	const struct timespec times[] = { { .tv_nsec = UTIME_OMIT },
					  recording->file.status.st_mtim };
	futimens(pack->fd, times);
	return NULL;
}
