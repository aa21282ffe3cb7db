/* decode/format/perf_writer.h: write a perf.data file that is valid after every flush.
 *
 * Any thread may add records. Adding cannot fail: after a failed write the file keeps the whole
 * records that it had, later ones are dropped, and perf_writer_flush says why.
 */
#ifndef DECODE_FORMAT_PERF_WRITER_H
#define DECODE_FORMAT_PERF_WRITER_H

#include "base/file.h"
#include "decode/format/own_format.h"

struct perf_writer;

/* Whom and when a kernel record is about. The event's sample_type selects what is written. */
struct perf_stamp {
	uint32_t pid, tid;
	uint64_t time;
	uint32_t cpu;
	uint32_t event; /* a position in the writer's `attrs` */
};

/* Where the next AUXTRACE record of one stream goes. */
struct perf_aux_stream {
	uint32_t index, tid, cpu; /* -1 for no one thread or CPU */
	uint64_t offset;
};

#define BYTES_OF(object) ((struct bytes){ (const uint8_t *)&(object), sizeof(object) })

/* With its NUL. */
struct bytes string_bytes(const char *string);

/* Begin the empty file `fd`, which stays the caller's, with the header and OWN_BEGIN. The event
 * at position i of `attrs` gets the id i + 1. `name` is for messages. */
struct perf_writer *perf_writer_create(int fd, const char *name,
				       const struct perf_event_attr *attrs, size_t attr_count);

/* Does not flush. Accepts NULL. */
void perf_writer_destroy(struct perf_writer *writer);
DEFINE_CLEANUP(struct perf_writer *, perf_writer_destroy)

/* Write out what was added, and bring the header up to date. */
MUST_CHECK struct error *perf_writer_flush(struct perf_writer *writer);

/* The size that the file will have after a flush. */
uint64_t perf_writer_size(struct perf_writer *writer);

/* A record without a sample id, such as those of the perf tool. */
void perf_write_record(struct perf_writer *writer, uint32_t type, uint16_t misc, struct bytes body);

/* A record of the kernel's: `body`, then `name` unless it is NULL, then the sample id. */
void perf_write_stamped(struct perf_writer *writer, uint32_t type, uint16_t misc, struct bytes body,
			const char *name, struct perf_stamp stamp);

/* TIME_CONV and AUXTRACE_INFO, which must come before any trace. */
void perf_write_pt_info(struct perf_writer *writer, const struct perf_pt_info *info);

/* `packets` must end at a packet boundary, because PAD packets follow them. */
void perf_write_auxtrace(struct perf_writer *writer, struct perf_aux_stream *stream,
			 uint64_t reference_tsc, struct bytes packets);

/* One of our own records. `fixed` and `rest` hold at most OWN_MAX_SIZE bytes together. */
void perf_write_own(struct perf_writer *writer, enum own_kind kind, struct bytes fixed,
		    struct bytes rest);

/* A whole file, compressed at once, for the mappings that have this path and identity. */
void perf_write_image(struct perf_writer *writer, uint32_t number, const char *path,
		      struct perf_file_id file, struct bytes contents);

/* These two cut a string that is too long for a record. */
void perf_write_meta(struct perf_writer *writer, const char *key, const char *value);
void perf_write_message(struct perf_writer *writer, struct own_message message, const char *text);

#endif
