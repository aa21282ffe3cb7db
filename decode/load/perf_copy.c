#include "decode/load/perf_copy.h"

#include "base/text.h"

struct error *perf_copy_init(struct perf_copy *copy, struct bytes source, int fd, const char *name)
{
	*copy = (struct perf_copy){ .fd = fd, .name = name };
	TRY(perf_file_init(&copy->source, source));
	copy->is_cut_short = copy->source.is_cut_short;
	/* A piped file tells of its events as it goes, so they are written last. */
	copy->writer = perf_writer_create(fd, name, NULL, 0);
	return NULL;
}

void perf_copy_deinit(struct perf_copy *copy)
{
	perf_file_deinit(&copy->source);
	perf_writer_destroy(copy->writer);
	array_deinit(&copy->parts);
}

static bool is_framing(struct perf_copy *copy, const struct perf_record *record)
{
	struct bytes body;
	uint32_t kind = perf_record_own_kind(record, &body);
	if (kind != OWN_BEGIN && kind != OWN_END)
		return perf_file_learn(&copy->source, record);
	copy->is_unfinished = kind == OWN_BEGIN;
	return true;
}

bool perf_copy_next(struct perf_copy *copy, struct perf_record *out)
{
	do {
		enum perf_read status = perf_record_take(&copy->source.data, out);
		copy->is_cut_short |= status == PERF_READ_CUT || status == PERF_READ_DAMAGED;
	} while (out->header.size && is_framing(copy, out));
	return out->header.size;
}

static void add_trace(struct perf_copy *copy, const struct perf_record *record)
{
	struct bytes body = record->body;
	struct perf_auxtrace part;
	if (!BYTES_TAKE(&body, &part))
		return;
	array_add(&copy->parts,
		  { perf_writer_size(copy->writer), sizeof(record->header) + sizeof(part) });
	perf_write_auxtrace(
		copy->writer,
		&(struct perf_aux_stream){ part.index, part.tid, part.cpu, part.offset },
		part.reference, record->payload);
}

void perf_copy_add(struct perf_copy *copy, const struct perf_record *record)
{
	/* Padding would take a larger record past what its header can say. No writer makes one. */
	enum { MOST_BYTES = UINT16_MAX - 7 };
	if (record->header.type == PERF_USER_AUXTRACE)
		add_trace(copy, record);
	else if (record->header.size <= MOST_BYTES)
		perf_write_record(copy->writer, record->header.type, record->header.misc,
				  record->body);
}

/* What follows the records. */
struct tail {
	uint64_t offset; /* in the file */
	struct text bytes;
};

static struct perf_section add_section(struct tail *tail, struct bytes bytes, size_t size)
{
	struct perf_section section = { tail->offset + tail->bytes.length, size };
	memset(text_room(&tail->bytes, size), 0, size);
	text_add_bytes(&tail->bytes, bytes.at, bytes.size);
	tail->bytes.length += size - bytes.size;
	return section;
}

static void add_features(struct tail *tail, const struct bytes *features,
			 struct perf_file_header *header)
{
	size_t count = 0, done = 0;
	for (unsigned i = 0; i < PERF_FEATURE_COUNT; i++)
		count += features[i].size > 0;
	add_section(tail, (struct bytes){ 0 }, count * sizeof(struct perf_section));
	for (unsigned i = 0; i < PERF_FEATURE_COUNT; i++) {
		if (!features[i].size)
			continue;
		header->features[i / 64] |= (uint64_t)1 << i % 64;
		struct perf_section section = add_section(tail, features[i], features[i].size);
		((struct perf_section *)tail->bytes.at)[done++] = section;
	}
}

static void add_events(struct tail *tail, const struct perf_file *source,
		       struct perf_file_header *header)
{
	ARRAY(struct perf_section) ids = { 0 };
	size_t attr_size = PERF_ATTR_SIZE_VER0;
	array_each(event, &source->written_events) {
		attr_size = MAX(attr_size, event->attr.size);
		array_add(&ids, add_section(tail, event->ids, event->ids.size));
	}
	header->attr_size = attr_size + sizeof(struct perf_section);
	header->attrs = (struct perf_section){ tail->offset + tail->bytes.length,
					       ids.count * header->attr_size };
	for (size_t i = 0; i < ids.count; i++) {
		add_section(tail, source->written_events.at[i].attr, attr_size);
		add_section(tail, BYTES_OF(ids.at[i]), sizeof(ids.at[i]));
	}
	array_deinit(&ids);
}

/* perf uses this index to find all of the trace before it reads the side band. */
static void index_trace(struct perf_copy *copy, struct text *index)
{
	uint64_t count = copy->parts.count;
	text_add_bytes(index, &count, count ? sizeof(count) : 0);
	text_add_bytes(index, copy->parts.at, count * sizeof(*copy->parts.at));
	copy->source.features[PERF_FEATURE_AUXTRACE] =
		(struct bytes){ (const uint8_t *)index->at, index->length };
}

static struct error *write_at(const struct perf_copy *copy, uint64_t offset, const void *bytes,
			      size_t size)
{
	if (lseek(copy->fd, offset, SEEK_SET) < 0)
		return error_errno("cannot write '%s'", copy->name);
	return file_write(copy->fd, bytes, size, copy->name);
}

struct error *perf_copy_finish(struct perf_copy *copy)
{
	if (!copy->is_cut_short && !copy->is_unfinished)
		perf_write_own(copy->writer, OWN_END, (struct bytes){ 0 }, (struct bytes){ 0 });
	TRY(perf_writer_flush(copy->writer));

	DEINIT(text_deinit) struct text index = { 0 };
	index_trace(copy, &index);
	copy->source.features[PERF_FEATURE_DIR_FORMAT].size = 0;
	copy->source.features[PERF_FEATURE_COMPRESSED].size = 0;

	struct tail tail = { .offset = perf_writer_size(copy->writer) };
	struct perf_file_header header = {
		.magic = PERF_MAGIC,
		.size = sizeof(header),
		.data = { sizeof(header), tail.offset - sizeof(header) },
	};
	add_features(&tail, copy->source.features, &header);
	add_events(&tail, &copy->source, &header);
	struct error *err = write_at(copy, tail.offset, tail.bytes.at, tail.bytes.length);
	text_deinit(&tail.bytes);
	return err ?: write_at(copy, 0, &header, sizeof(header));
}
