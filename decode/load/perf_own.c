/* decode/load/perf_own.c: read the records of decode/format/own_format.h. */
#include "decode/format/own_format.h"
#include "decode/load/perf_loader.h"

static struct error *read_begin(struct perf_loader *loader, struct bytes body)
{
	struct own_begin begin;
	BYTES_TAKE(&body, &begin);
	loader->own_began = true;
	if (begin.version <= OWN_FORMAT_VERSION)
		return NULL;
	return error_hint(error_new(ERROR_FAILED,
				    "it has format %u, and this ptscope reads up to %d",
				    begin.version, OWN_FORMAT_VERSION),
			  "install a newer ptscope");
}

static void read_meta(struct perf_loader *loader, struct bytes body)
{
	const char *key = bytes_take_string(&body), *value = bytes_take_string(&body);
	if (key && value)
		recording_set_meta(loader->recording, key, value);
}

static void read_image(struct perf_loader *loader, struct bytes body)
{
	struct own_image own;
	const char *path = BYTES_TAKE(&body, &own) ? bytes_take_string(&body) : NULL;
	if (!path)
		return;
	struct image *image = images_get(&loader->recording->images, path, &own.file);
	image->packed.count = 0;
	image->unpacked_size = own.size;
	map_put(&loader->image_by_own_number, own.image, (uintptr_t)image);
}

static void read_image_data(struct perf_loader *loader, struct bytes body)
{
	struct own_image_data data;
	BYTES_TAKE(&body, &data);
	struct image *image = (struct image *)map_get(&loader->image_by_own_number, data.image);
	if (image)
		array_add(&image->packed, body);
}

struct error *perf_read_own(struct perf_loader *loader, const struct perf_record *record,
			    const uint8_t *at)
{
	struct bytes body;
	uint64_t time;
	switch (perf_record_own_kind(record, &body)) {
	case OWN_BEGIN:
		return read_begin(loader, body);
	case OWN_END:
		loader->own_ended = true;
		break;
	case OWN_META:
		read_meta(loader, body);
		break;
	case OWN_IMAGE:
		read_image(loader, body);
		break;
	case OWN_IMAGE_DATA:
		read_image_data(loader, body);
		break;
	case OWN_CODE:
	case OWN_MESSAGE:
	case OWN_EXIT:
		if (BYTES_TAKE(&body, &time))
			array_add(&loader->timed, { time, at });
		break;
	}
	return NULL;
}

static void apply_code(struct recording *recording, struct bytes body)
{
	struct own_code code;
	if (!BYTES_TAKE(&body, &code))
		return;
	space_add(tasks_space(&recording->tasks, code.pid),
		  &(struct mapping){
			  .start = code.address,
			  .end = code.address + body.size,
			  .tsc = clock_tsc_from_perf(&recording->clock, code.time),
			  .image = images_get(&recording->images, "[generated]", NULL),
			  .offset = code.address,
			  .patch = body.at,
			  .keeps_names = true,
		  });
}

static void apply_message(struct recording *recording, struct bytes body)
{
	struct own_message message;
	const char *text = BYTES_TAKE(&body, &message) ? bytes_take_string(&body) : NULL;
	if (!text)
		return;
	bool from_recorder = message.source == OWN_FROM_RECORDER;
	array_add(&recording->messages,
		  { clock_tsc_from_perf(&recording->clock, message.time), message.pid,
		    from_recorder ? "recorder" : "valgrind", text });
	if (from_recorder)
		recording_warn(recording, "%s", text);
}

void perf_apply_own(struct perf_loader *loader, const struct perf_record *record)
{
	struct recording *recording = loader->recording;
	struct bytes body;
	struct own_exit exit;
	switch (perf_record_own_kind(record, &body)) {
	case OWN_CODE:
		apply_code(recording, body);
		break;
	case OWN_MESSAGE:
		apply_message(recording, body);
		break;
	case OWN_EXIT:
		if (BYTES_TAKE(&body, &exit))
			tasks_set_exit_status(&recording->tasks, exit.pid, exit.status);
		break;
	}
}
