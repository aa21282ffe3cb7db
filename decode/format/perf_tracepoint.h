/* decode/format/perf_tracepoint.h: the layouts of tracepoints, as perf.data describes them. */
#ifndef DECODE_FORMAT_PERF_TRACEPOINT_H
#define DECODE_FORMAT_PERF_TRACEPOINT_H

#include "decode/format/perf_file.h"

/* Where a field lies in a sample's raw data. A size of 0 means that there is no such field. */
struct tracepoint_field {
	uint32_t offset, size;
};

/* Find the tracepoint called `name` in `system`, and the `count` fields called `names`. Returns
 * its id, which is the config of its event, or 0 if the file does not describe it. */
uint64_t tracepoint_find(const struct perf_file *file, const char *system, const char *name,
			 const char *const *names, struct tracepoint_field *out, size_t count);

static inline struct bytes tracepoint_bytes(struct bytes raw, struct tracepoint_field field)
{
	return bytes_slice(raw, field.offset, field.size);
}

/* Not sign-extended. */
static inline uint64_t tracepoint_number(struct bytes raw, struct tracepoint_field field)
{
	struct bytes bytes = tracepoint_bytes(raw, field);
	uint64_t number;
	BYTES_TAKE(&bytes, &number);
	return number;
}

#endif
