#include "decode/format/perf_tracepoint.h"

#include <traceevent/event-parse.h>

DEFINE_CLEANUP(struct tep_handle *, tep_free)

static struct bytes take_sized(struct bytes *data)
{
	uint64_t size;
	BYTES_TAKE(data, &size);
	struct bytes taken = bytes_slice(*data, 0, size);
	bytes_skip(data, size);
	return taken;
}

static uint32_t take_count(struct bytes *data)
{
	uint32_t count;
	BYTES_TAKE(data, &count);
	return count;
}

/* The tracing data begins as a trace.dat does: magic and version, byte order, the sizes of a long
 * and a page, two named headers, and ftrace's own formats. */
static void skip_to_systems(struct bytes *data)
{
	bytes_take_string(data);
	bytes_skip(data, 2 + sizeof(uint32_t));
	for (int header = 0; header < 2; header++) {
		bytes_take_string(data);
		take_sized(data);
	}
	for (uint32_t left = take_count(data); left && data->size; left--)
		take_sized(data);
}

static struct bytes find_format(struct bytes data, const char *system, const char *name)
{
	CLEANUP(free) char *heading = xasprintf("name: %s\n", name);
	skip_to_systems(&data);
	for (uint32_t systems = take_count(&data); systems && data.size; systems--) {
		bool is_wanted = !strcmp(bytes_take_string(&data) ?: "", system);
		for (uint32_t left = take_count(&data); left && data.size; left--) {
			struct bytes format = take_sized(&data);
			if (is_wanted && format.at && format.size >= strlen(heading) &&
			    !memcmp(format.at, heading, strlen(heading)))
				return format;
		}
	}
	return (struct bytes){ 0 };
}

uint64_t tracepoint_find(const struct perf_file *file, const char *system, const char *name,
			 const char *const *names, struct tracepoint_field *out, size_t count)
{
	struct bytes format = find_format(file->features[PERF_FEATURE_TRACING_DATA], system, name);
	const uint8_t *printing =
		format.size ? memmem(format.at, format.size, "print fmt:", strlen("print fmt:"))
			    : NULL;
	if (!printing)
		return 0;

	/* How to print it is a C expression, which need not be parsed, nor trusted to parse. */
	CLEANUP(free)
	char *fields = xasprintf("%.*sprint fmt: \"\"\n",
				 (int)MIN(printing - format.at, UINT16_MAX), format.at);
	CLEANUP(tep_free) struct tep_handle *tep = must_allocate(tep_alloc());
	struct tep_event *event = NULL;
	if (tep_parse_format(tep, &event, fields, strlen(fields), system))
		return 0;
	for (size_t i = 0; i < count; i++) {
		const struct tep_format_field *field = tep_find_any_field(event, names[i]);
		out[i] = (struct tracepoint_field){ field ? field->offset : 0,
						    field ? field->size : 0 };
	}
	return event->id;
}
