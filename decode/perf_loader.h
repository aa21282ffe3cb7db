/* decode/perf_loader.h: what the parts of perf_load share. */
#ifndef DECODE_PERF_LOADER_H
#define DECODE_PERF_LOADER_H

#include "decode/perf_file.h"
#include "decode/recording.h"

/* A record that takes effect in order of time, which is not its order in the file. */
struct timed_record {
	uint64_t time;
	const uint8_t *at;
};

/* An AUXTRACE record. */
struct trace_part {
	struct perf_auxtrace header;
	struct bytes bytes;
};

struct perf_loader {
	struct recording *recording;
	struct perf_file file;
	ARRAY(struct timed_record) timed;

	ARRAY(struct trace_part) parts;
	uint32_t trace_type; /* of AUXTRACE_INFO; 0 if there is none */
	struct perf_pt_info pt_info;

	bool own_began, own_ended;
	struct map image_by_own_number;
};

/* A record, with its sample id taken off. */
struct sideband {
	struct recording *recording;
	struct tasks *tasks;
	struct bytes body;
	uint16_t misc;
	struct perf_task_id task;
	uint64_t tsc;
	int32_t cpu;
};

typedef void (*sideband_handler)(struct sideband *record);

/* perf_trace.c: turn the parts into streams, and their settings into libipt's. */
MUST_CHECK struct error *perf_load_trace(struct perf_loader *loader);

/* perf_sideband.c: whether a kernel record matters, and its effect on threads and mappings. */
bool perf_is_sideband(uint32_t type);
void perf_apply_sideband(struct perf_loader *loader, struct perf_record *record);

/* perf_code.c: the handler of a record that changes code, or NULL; and what is left to do once all
 * of them have been applied. */
sideband_handler perf_code_handler(uint32_t type);
void perf_finish_code(struct perf_loader *loader);

/* perf_own.c: our own records, as they are met and then, for those with a time, in order. */
MUST_CHECK struct error *perf_read_own(struct perf_loader *loader, const struct perf_record *record,
				       const uint8_t *at);
void perf_apply_own(struct perf_loader *loader, const struct perf_record *record);

#endif
