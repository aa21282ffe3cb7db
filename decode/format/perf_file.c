#include "decode/format/perf_file.h"

#include "decode/format/own_format.h"

enum { PIPED_HEADER_SIZE = 16, MOST_EVENTS = 1 << 16, MOST_ATTR_SIZE = 4096 };

/* The fields of a sample id, which are eight bytes each and come in this order. */
static const uint64_t id_fields[] = {
	PERF_SAMPLE_TID,       PERF_SAMPLE_TIME, PERF_SAMPLE_ID,
	PERF_SAMPLE_STREAM_ID, PERF_SAMPLE_CPU,	 PERF_SAMPLE_IDENTIFIER,
};

static struct bytes section_of(const struct perf_file *file, struct perf_section section)
{
	return bytes_slice(file->whole, section.offset, section.size);
}

static void add_event(struct perf_file *file, struct bytes attr, struct bytes ids)
{
	if (file->events.count == MOST_EVENTS)
		return;
	struct written_event *written = array_add(
		&file->written_events, { bytes_slice(attr, 0, MOST_ATTR_SIZE), { ids.at } });
	BYTES_TAKE(&attr, array_add(&file->events, { 0 }));
	/* Sections can overlap, but a sound file has no more ids than it has room for. */
	for (uint64_t id; BYTES_TAKE(&ids, &id) && !map_get(&file->event_by_id, id);) {
		map_put(&file->event_by_id, id, file->events.count);
		written->ids.size += sizeof(id);
	}
}

static struct error *read_events(struct perf_file *file, const struct perf_file_header *header)
{
	struct bytes table = section_of(file, header->attrs);
	struct perf_section ids;
	if (header->attr_size < PERF_ATTR_SIZE_VER0 + sizeof(ids) || table.size < header->attr_size)
		return error_hint(
			error_new(ERROR_FAILED, "its header is %s",
				  table.size < header->attrs.size ? "cut short" : "damaged"),
			"copy it again, or record again");

	while (table.size >= header->attr_size) {
		struct bytes attr = bytes_slice(table, 0, header->attr_size - sizeof(ids));
		bytes_skip(&table, attr.size);
		BYTES_TAKE(&table, &ids);
		add_event(file, attr, section_of(file, ids));
	}
	return NULL;
}

static void read_features(struct perf_file *file, const struct perf_file_header *header)
{
	struct bytes table =
		bytes_slice(file->whole, header->data.offset + header->data.size, UINT64_MAX);
	for (unsigned feature = 0; feature < PERF_FEATURE_COUNT; feature++) {
		if (!(header->features[feature / 64] >> feature % 64 & 1))
			continue;
		struct perf_section section;
		if (BYTES_TAKE(&table, &section) && section_of(file, section).size == section.size)
			file->features[feature] = section_of(file, section);
		else
			file->is_cut_short = true;
	}
}

static struct error *name_foreign_file(struct bytes whole)
{
#define MAGIC(string) string, sizeof(string) - 1
	static const struct {
		const char *magic;
		size_t size;
		const char *what, *remedy;
	} kinds[] = {
		{ MAGIC("\177ELF"), "it is a program, not a recording",
		  "record it first: ptscope record -- PROGRAM" },
		{ MAGIC("#!"), "it is a script, not a recording",
		  "record it first: ptscope record -- SCRIPT" },
		{ MAGIC("SQLite format 3"), "it is a database, not a recording",
		  "an index is opened through its recording: leave out '.sqlite'" },
		{ MAGIC("\x1f\x8b"), "it is compressed with gzip", "unpack it with gunzip" },
		{ MAGIC("\xfd"
			"7zXZ"),
		  "it is compressed with xz", "unpack it with unxz" },
		{ MAGIC("\x28\xb5\x2f\xfd"), "it is compressed with zstd",
		  "unpack it with unzstd" },
		{ MAGIC("2ELIFREP"), "it comes from a big-endian machine",
		  "only little-endian recordings can be read" },
		{ MAGIC("\xff\xfe{"), "it is JSON in UTF-16", "save it as UTF-8" },
		{ MAGIC("\x02\x82\x02\x82"), "it is raw Intel PT, without its code",
		  "make a recording of it: ptscope pack FILE --elf PROGRAM -o NEW" },
		{ MAGIC(""), "it is not a recording",
		  "give a file made by 'ptscope record -- COMMAND' or by 'perf record', or an LLDB "
		  "trace.json" },
	};
#undef MAGIC
	size_t i = 0;
	while (whole.size < kinds[i].size || memcmp(whole.at, kinds[i].magic, kinds[i].size))
		i++;
	return error_hint(error_new(ERROR_FAILED, "%s", kinds[i].what), "%s", kinds[i].remedy);
}

struct error *perf_file_init(struct perf_file *file, struct bytes whole)
{
	*file = (struct perf_file){ .whole = whole };
	struct perf_file_header header;
	struct bytes rest = whole;
	BYTES_TAKE(&rest, &header);
	if (memcmp(header.magic, PERF_MAGIC, sizeof(header.magic)))
		return name_foreign_file(whole);

	if (header.size == PIPED_HEADER_SIZE) {
		file->is_piped = true;
		file->data = bytes_slice(whole, PIPED_HEADER_SIZE, UINT64_MAX);
		return NULL;
	}
	if (whole.size < sizeof(header))
		return error_hint(error_new(ERROR_FAILED, "its header is cut short"),
				  "copy it again, or record again");

	TRY(read_events(file, &header));
	/* perf writes the size last, so a perf that was killed leaves 0. */
	file->data = bytes_slice(whole, header.data.offset, header.data.size ?: UINT64_MAX);
	file->is_cut_short = file->data.size != header.data.size;
	if (!file->is_cut_short)
		read_features(file, &header);
	return NULL;
}

void perf_file_deinit(struct perf_file *file)
{
	array_deinit(&file->events);
	array_deinit(&file->written_events);
	map_deinit(&file->event_by_id);
}

static uint64_t payload_size(const struct perf_record *record)
{
	struct bytes body = record->body;
	uint64_t size = 0;
	if (record->header.type == PERF_USER_AUXTRACE)
		BYTES_TAKE(&body, &size);
	else if (record->header.type == PERF_USER_TRACING_DATA)
		bytes_take(&body, &size, sizeof(uint32_t));
	return size;
}

enum perf_read perf_record_take(struct bytes *data, struct perf_record *out)
{
	*out = (struct perf_record){ 0 };
	struct bytes rest = *data;
	struct perf_event_header header;
	if (!rest.size)
		return PERF_READ_END;
	if (!BYTES_TAKE(&rest, &header))
		return PERF_READ_CUT;
	if (header.size < sizeof(header))
		return PERF_READ_DAMAGED;
	struct bytes body = bytes_slice(rest, 0, header.size - sizeof(header));
	if (!bytes_skip(&rest, header.size - sizeof(header)))
		return PERF_READ_CUT;

	*out = (struct perf_record){ .header = header, .body = body };
	uint64_t size = payload_size(out);
	out->payload = bytes_slice(rest, 0, size);
	bool whole = bytes_skip(&rest, size);
	*data = rest;
	return whole ? PERF_READ_OK : PERF_READ_CUT;
}

bool perf_file_learn(struct perf_file *file, const struct perf_record *record)
{
	struct bytes body = record->body;
	if (record->header.type == PERF_USER_ATTR) {
		uint32_t type_and_size[2];
		BYTES_TAKE(&body, &type_and_size);
		add_event(file, bytes_slice(record->body, 0, type_and_size[1]),
			  bytes_slice(record->body, type_and_size[1], UINT64_MAX));
	} else if (record->header.type == PERF_USER_FEATURE) {
		uint64_t feature;
		if (BYTES_TAKE(&body, &feature) && feature < PERF_FEATURE_COUNT)
			file->features[feature] = body;
	} else if (record->header.type == PERF_USER_TRACING_DATA) {
		file->features[PERF_FEATURE_TRACING_DATA] = record->payload;
	} else {
		return false;
	}
	return true;
}

uint32_t perf_record_own_kind(const struct perf_record *record, struct bytes *body)
{
	struct own_header header;
	*body = record->body;
	if (record->header.type != PERF_USER_EVENT_TYPE || !BYTES_TAKE(body, &header) ||
	    memcmp(header.signature, OWN_SIGNATURE, sizeof(header.signature)) ||
	    header.size > body->size)
		return 0;
	body->size = header.size;
	return header.kind;
}

static uint64_t word_from_end(struct bytes body, size_t words)
{
	uint64_t word = 0;
	if (body.size >= words * sizeof(word))
		memcpy(&word, body.at + body.size - words * sizeof(word), sizeof(word));
	return word;
}

/* perf's own records have id 0, which stands for the first event. */
static const struct perf_event_attr *event_with_id(const struct perf_file *file, uint64_t id)
{
	return &file->events.at[(map_get(&file->event_by_id, id) ?: 1) - 1];
}

/* perf keeps the id in the same place for all events. */
static const struct perf_event_attr *event_of(const struct perf_file *file, struct bytes body)
{
	uint64_t fields = file->events.at[0].sample_type, id = 0;
	if (fields & PERF_SAMPLE_IDENTIFIER)
		id = word_from_end(body, 1);
	else if (fields & PERF_SAMPLE_ID)
		id = word_from_end(body, 1 + !!(fields & PERF_SAMPLE_CPU) +
						 !!(fields & PERF_SAMPLE_STREAM_ID));
	return event_with_id(file, id);
}

static void set_id_field(struct perf_sample_id *id, uint64_t field, uint64_t word)
{
	if (field == PERF_SAMPLE_TID)
		id->task = (struct perf_task_id){ (uint32_t)word, word >> 32 };
	else if (field == PERF_SAMPLE_TIME)
		id->time = word == UINT64_MAX ? 0 : word;
	else if (field == PERF_SAMPLE_CPU)
		id->cpu = (int32_t)word;
}

struct perf_sample_id perf_record_take_id(const struct perf_file *file, struct perf_record *record)
{
	struct perf_sample_id id = { .task = { UINT32_MAX, UINT32_MAX }, .cpu = -1 };
	if (!file->events.count)
		return id;
	id.event = event_of(file, record->body);

	for (size_t i = ARRAY_LEN(id_fields); id.event->sample_id_all && i--;) {
		if (!(id.event->sample_type & id_fields[i]) || record->body.size < sizeof(uint64_t))
			continue;
		set_id_field(&id, id_fields[i], word_from_end(record->body, 1));
		record->body.size -= sizeof(uint64_t);
	}
	return id;
}

static uint64_t take_word(struct bytes *body)
{
	uint64_t word;
	BYTES_TAKE(body, &word);
	return word;
}

static void skip_words(struct bytes *body, uint64_t count)
{
	bytes_skip(body, MIN(count, UINT16_MAX) * sizeof(uint64_t));
}

static const struct perf_event_attr *event_of_sample(const struct perf_file *file,
						     struct bytes body)
{
	uint64_t fields = file->events.at[0].sample_type;
	uint64_t before_id = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
	if (!(fields & PERF_SAMPLE_IDENTIFIER))
		skip_words(&body, __builtin_popcountll(fields & before_id));
	return event_with_id(
		file, fields & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID) ? take_word(&body) : 0);
}

static void skip_counters(struct bytes *body, uint64_t format)
{
	enum { FORMAT_LOST = 1 << 4 }; /* older headers lack it */
	uint64_t times = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	uint64_t count = format & PERF_FORMAT_GROUP ? take_word(body) : 1;
	skip_words(body, __builtin_popcountll(format & times));
	skip_words(body, count * (1 + !!(format & PERF_FORMAT_ID) + !!(format & FORMAT_LOST)));
}

struct perf_sample_id perf_sample_take_id(const struct perf_file *file, struct perf_record *sample)
{
	static const uint64_t words[] = {
		PERF_SAMPLE_IDENTIFIER, PERF_SAMPLE_IP,	  PERF_SAMPLE_TID,
		PERF_SAMPLE_TIME,	PERF_SAMPLE_ADDR, PERF_SAMPLE_ID,
		PERF_SAMPLE_STREAM_ID,	PERF_SAMPLE_CPU,  PERF_SAMPLE_PERIOD,
	};
	struct perf_sample_id id = { .task = { UINT32_MAX, UINT32_MAX }, .cpu = -1 };
	struct bytes *body = &sample->body;
	id.event = file->events.count ? event_of_sample(file, *body) : NULL;
	uint64_t fields = id.event ? id.event->sample_type : 0;
	for (size_t i = 0; i < ARRAY_LEN(words); i++)
		if (fields & words[i])
			set_id_field(&id, words[i], take_word(body));
	if (fields & PERF_SAMPLE_READ)
		skip_counters(body, id.event->read_format);
	if (fields & PERF_SAMPLE_CALLCHAIN)
		skip_words(body, take_word(body));

	uint32_t raw_size = 0;
	if (fields & PERF_SAMPLE_RAW)
		BYTES_TAKE(body, &raw_size);
	*body = bytes_slice(*body, 0, raw_size);
	return id;
}

const char *perf_feature_string(const struct perf_file *file, enum perf_feature feature)
{
	struct bytes bytes = file->features[feature];
	return bytes_skip(&bytes, sizeof(uint32_t)) ? bytes_take_string(&bytes) : NULL;
}
