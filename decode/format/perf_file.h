/* decode/format/perf_file.h: the framing of perf.data: its events, features and records. */
#ifndef DECODE_FORMAT_PERF_FILE_H
#define DECODE_FORMAT_PERF_FILE_H

#include "base/array.h"
#include "base/error.h"
#include "base/map.h"
#include "base/reader.h"
#include "decode/format/perf_format.h"

enum { PERF_FEATURE_COUNT = 256 };

/* An event as the file has it, which may be longer than this build knows. */
struct written_event {
	struct bytes attr, ids;
};

struct perf_file {
	struct bytes whole;
	struct bytes data; /* the records */
	bool is_piped;
	bool is_cut_short; /* its header promises more, or was never completed */
	ARRAY(struct perf_event_attr) events;
	ARRAY(struct written_event) written_events;
	struct map event_by_id; /* its number, plus 1 */
	struct bytes features[PERF_FEATURE_COUNT];
};

/* Borrows `whole`. Call perf_file_deinit even if it fails. */
MUST_CHECK struct error *perf_file_init(struct perf_file *file, struct bytes whole);
void perf_file_deinit(struct perf_file *file);

struct perf_record {
	struct perf_event_header header;
	struct bytes body;
	struct bytes payload; /* what follows AUXTRACE, or as much of it as the file has */
};

enum perf_read { PERF_READ_OK, PERF_READ_END, PERF_READ_CUT, PERF_READ_DAMAGED };

/* Take a record from the front of `data`. With PERF_READ_CUT, the type is 0 unless only the
 * payload is short. */
enum perf_read perf_record_take(struct bytes *data, struct perf_record *out);

/* Piped files give their events and features in records: pass each record here first. True if it
 * was one of those. */
bool perf_file_learn(struct perf_file *file, const struct perf_record *record);

/* The kind of one of our own records (own_format.h), and its body; 0 for any other. */
uint32_t perf_record_own_kind(const struct perf_record *record, struct bytes *body);

/* Who and when. A field that the record lacks is -1, and the time 0. */
struct perf_sample_id {
	struct perf_task_id task;
	uint64_t time;
	int32_t cpu;
	const struct perf_event_attr *event; /* NULL if the file describes none */
};

/* Take the sample id from the end of the body of a kernel record that is not a sample. */
struct perf_sample_id perf_record_take_id(const struct perf_file *file, struct perf_record *record);

/* The same for a sample. Its body becomes its raw data, which a tracepoint has. */
struct perf_sample_id perf_sample_take_id(const struct perf_file *file, struct perf_record *sample);

/* A feature that is a string, or NULL. */
const char *perf_feature_string(const struct perf_file *file, enum perf_feature feature);

#endif
