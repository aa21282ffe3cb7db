#include "decode/format/perf_writer.h"

#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <zstd.h>

#include "base/text.h"

enum { FLUSH_BYTES = 128 << 10, MOST_STRING_BYTES = 32 << 10 };

struct perf_writer {
	int fd;
	char *name;
	uint64_t *sample_types; /* for each event */
	uint64_t data_offset;

	pthread_mutex_t lock; /* guards the rest */
	struct text pending;  /* whole records */
	uint64_t written;
	int errnum; /* of the write that failed, or 0 */
};

static size_t padded(size_t size)
{
	return (size + 7) & ~(size_t)7;
}

struct bytes string_bytes(const char *string)
{
	return (struct bytes){ (const uint8_t *)string, strlen(string) + 1 };
}

static void add(struct perf_writer *writer, struct bytes bytes)
{
	text_add_bytes(&writer->pending, bytes.at, bytes.size);
}

static void add_padding(struct perf_writer *writer)
{
	static const uint8_t zeros[8];
	size_t length = writer->pending.length;
	add(writer, (struct bytes){ zeros, padded(length) - length });
}

static bool write_at(int fd, const void *bytes, size_t size, uint64_t offset)
{
	for (size_t done = 0; done < size;) {
		ssize_t count = pwrite(fd, (const char *)bytes + done, size - done, offset + done);
		if (count < 0 && errno != EINTR)
			return false;
		done += MAX(count, 0);
	}
	return true;
}

/* The records go first, so that the header never promises more than the file holds. */
static void write_pending(struct perf_writer *writer)
{
	size_t size = writer->pending.length;
	writer->pending.length = 0;
	if (writer->errnum || !size)
		return;

	uint64_t data_size = writer->written + size - writer->data_offset;
	if (write_at(writer->fd, writer->pending.at, size, writer->written) &&
	    write_at(writer->fd, &data_size, sizeof(data_size),
		     offsetof(struct perf_file_header, data.size)))
		writer->written += size;
	else
		writer->errnum = errno;
}

/* Takes the lock, and returns where the record starts. */
static size_t begin_record(struct perf_writer *writer, uint32_t type, uint16_t misc)
{
	pthread_mutex_lock(&writer->lock);
	size_t start = writer->pending.length;
	struct perf_event_header header = { .type = type, .misc = misc };
	add(writer, BYTES_OF(header));
	return start;
}

/* `payload` follows the record without counting in its size. Releases the lock. */
static void end_record(struct perf_writer *writer, size_t start, struct bytes payload)
{
	add_padding(writer);
	size_t size = writer->pending.length - start;
	assert(size <= UINT16_MAX);
	((struct perf_event_header *)(writer->pending.at + start))->size = size;

	add(writer, payload);
	add_padding(writer);
	if (writer->pending.length >= FLUSH_BYTES)
		write_pending(writer);
	pthread_mutex_unlock(&writer->lock);
}

static void add_file_header(struct perf_writer *writer, const struct perf_event_attr *attrs,
			    size_t count)
{
	struct perf_file_header header = {
		.magic = PERF_MAGIC,
		.size = sizeof(header),
		.attr_size = sizeof(*attrs) + sizeof(struct perf_section),
	};
	header.attrs.offset = sizeof(header) + count * sizeof(uint64_t);
	header.attrs.size = count * header.attr_size;
	header.data.offset = writer->data_offset = header.attrs.offset + header.attrs.size;
	add(writer, BYTES_OF(header));

	for (uint64_t id = 1; id <= count; id++)
		add(writer, BYTES_OF(id));
	for (size_t i = 0; i < count; i++) {
		struct perf_section ids = { sizeof(header) + i * sizeof(uint64_t),
					    sizeof(uint64_t) };
		add(writer, BYTES_OF(attrs[i]));
		add(writer, BYTES_OF(ids));
	}
}

struct perf_writer *perf_writer_create(int fd, const char *name,
				       const struct perf_event_attr *attrs, size_t attr_count)
{
	struct perf_writer *writer = xmalloc(sizeof(*writer));
	*writer = (struct perf_writer){
		.fd = fd,
		.name = xstrdup(name),
		.sample_types = xcalloc(attr_count, sizeof(uint64_t)),
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	for (size_t i = 0; i < attr_count; i++)
		writer->sample_types[i] = attrs[i].sample_id_all ? attrs[i].sample_type : 0;

	add_file_header(writer, attrs, attr_count);
	struct own_begin begin = { .version = OWN_FORMAT_VERSION };
	perf_write_own(writer, OWN_BEGIN, BYTES_OF(begin), (struct bytes){ 0 });
	return writer;
}

void perf_writer_destroy(struct perf_writer *writer)
{
	if (!writer)
		return;
	text_deinit(&writer->pending);
	free(writer->sample_types);
	free(writer->name);
	free(writer);
}

struct error *perf_writer_flush(struct perf_writer *writer)
{
	pthread_mutex_lock(&writer->lock);
	write_pending(writer);
	int errnum = writer->errnum;
	pthread_mutex_unlock(&writer->lock);

	errno = errnum;
	return errnum ? error_errno("cannot write '%s'", writer->name) : NULL;
}

uint64_t perf_writer_size(struct perf_writer *writer)
{
	pthread_mutex_lock(&writer->lock);
	uint64_t size = writer->written + writer->pending.length;
	pthread_mutex_unlock(&writer->lock);
	return size;
}

void perf_write_record(struct perf_writer *writer, uint32_t type, uint16_t misc, struct bytes body)
{
	size_t start = begin_record(writer, type, misc);
	add(writer, body);
	end_record(writer, start, (struct bytes){ 0 });
}

static void add_sample_id(struct perf_writer *writer, struct perf_stamp stamp)
{
	uint64_t id = stamp.event + 1;
	const struct {
		uint64_t bit, value;
	} fields[] = {
		{ PERF_SAMPLE_TID, stamp.pid | (uint64_t)stamp.tid << 32 },
		{ PERF_SAMPLE_TIME, stamp.time },
		{ PERF_SAMPLE_ID, id },
		{ PERF_SAMPLE_STREAM_ID, id },
		{ PERF_SAMPLE_CPU, stamp.cpu },
		{ PERF_SAMPLE_IDENTIFIER, id },
	};
	for (size_t i = 0; i < ARRAY_LEN(fields); i++)
		if (writer->sample_types[stamp.event] & fields[i].bit)
			add(writer, BYTES_OF(fields[i].value));
}

static void add_string(struct perf_writer *writer, const char *string)
{
	text_add_bytes(&writer->pending, string, strnlen(string, MOST_STRING_BYTES));
	text_add_char(&writer->pending, '\0');
}

void perf_write_stamped(struct perf_writer *writer, uint32_t type, uint16_t misc, struct bytes body,
			const char *name, struct perf_stamp stamp)
{
	size_t start = begin_record(writer, type, misc);
	add(writer, body);
	if (name)
		add_string(writer, name);
	add_padding(writer);
	add_sample_id(writer, stamp);
	end_record(writer, start, (struct bytes){ 0 });
}

void perf_write_pt_info(struct perf_writer *writer, const struct perf_pt_info *info)
{
	perf_write_record(writer, PERF_USER_TIME_CONV, 0, BYTES_OF(info->time));
	perf_write_record(writer, PERF_USER_AUXTRACE_INFO, 0, BYTES_OF(*info));
}

void perf_write_auxtrace(struct perf_writer *writer, struct perf_aux_stream *stream,
			 uint64_t reference_tsc, struct bytes packets)
{
	struct perf_auxtrace body = {
		.size = padded(packets.size),
		.offset = stream->offset,
		.reference = reference_tsc,
		.index = stream->index,
		.tid = stream->tid,
		.cpu = stream->cpu,
	};
	stream->offset += body.size;

	size_t start = begin_record(writer, PERF_USER_AUXTRACE, 0);
	add(writer, BYTES_OF(body));
	end_record(writer, start, packets);
}

void perf_write_own(struct perf_writer *writer, enum own_kind kind, struct bytes fixed,
		    struct bytes rest)
{
	struct own_header header = { OWN_SIGNATURE, kind, fixed.size + rest.size };
	size_t start = begin_record(writer, PERF_USER_EVENT_TYPE, 0);
	add(writer, BYTES_OF(header));
	add(writer, fixed);
	add(writer, rest);
	end_record(writer, start, (struct bytes){ 0 });
}

static void write_own_string(struct perf_writer *writer, enum own_kind kind, struct bytes fixed,
			     const char *string)
{
	CLEANUP(free) char *cut = xstrndup(string, MOST_STRING_BYTES);
	perf_write_own(writer, kind, fixed, string_bytes(cut));
}

void perf_write_meta(struct perf_writer *writer, const char *key, const char *value)
{
	write_own_string(writer, OWN_META, string_bytes(key), value);
}

void perf_write_message(struct perf_writer *writer, struct own_message message, const char *text)
{
	write_own_string(writer, OWN_MESSAGE, BYTES_OF(message), text);
}

void perf_write_image(struct perf_writer *writer, uint32_t number, const char *path,
		      struct perf_file_id file, struct bytes contents)
{
	enum { FRAME_SIZE = 8 << 20 };
	struct own_image own = { number, .size = contents.size, .file = file };
	perf_write_own(writer, OWN_IMAGE, BYTES_OF(own), string_bytes(path));

	struct own_image_data data = { number };
	size_t room = ZSTD_compressBound(MIN(contents.size, FRAME_SIZE));
	CLEANUP(free) uint8_t *frame = xmalloc(room);
	for (; contents.size; bytes_skip(&contents, FRAME_SIZE)) {
		size_t size = ZSTD_compress(frame, room, contents.at,
					    MIN(contents.size, FRAME_SIZE), ZSTD_CLEVEL_DEFAULT);
		must_allocate(ZSTD_isError(size) ? NULL : frame);
		for (size_t at = 0, step = OWN_MAX_SIZE - sizeof(data); at < size; at += step)
			perf_write_own(writer, OWN_IMAGE_DATA, BYTES_OF(data),
				       bytes_slice((struct bytes){ frame, size }, at, step));
	}
}
