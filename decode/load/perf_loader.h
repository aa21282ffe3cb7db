/* decode/load/perf_loader.h: what the parts of perf_load share. */
#ifndef DECODE_LOAD_PERF_LOADER_H
#define DECODE_LOAD_PERF_LOADER_H

#include "decode/format/perf_tracepoint.h"
#include "decode/trace/recording.h"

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

/* A place in a buffer after which the kernel dropped trace. */
struct trace_loss {
	int32_t cpu, tid;
	uint64_t offset;
};

enum { SWITCH_PREV_TID, SWITCH_PREV_STATE, SWITCH_NEXT_TID, SWITCH_NEXT_COMM, SWITCH_FIELD_COUNT };

struct perf_loader {
	struct recording *recording;
	struct perf_file file;
	ARRAY(struct timed_record) timed;

	ARRAY(struct trace_part) parts;
	uint32_t trace_type; /* of AUXTRACE_INFO; 0 if there is none */
	struct perf_pt_info pt_info;
	ARRAY(struct trace_loss) losses;
	bool is_whole_system; /* its CPUs were traced whatever they ran */

	/* What a first look at the side band has shown. */
	struct map described_pids; /* that more than a switch tells of */
	struct map pid_by_tid;	   /* plus 1, from samples */
	bool has_switches, has_lost_records;
	uint64_t switch_tracepoint; /* its id, or 0 if samples are not to be used as switches */
	struct tracepoint_field switch_fields[SWITCH_FIELD_COUNT];

	bool own_began, own_ended;
	struct map image_by_own_number;
};

/* A record, with its sample id taken off. */
struct sideband {
	struct perf_loader *loader;
	struct recording *recording;
	struct tasks *tasks;
	struct bytes body;
	uint16_t misc;
	struct perf_task_id task;
	uint64_t tsc;
	int32_t cpu;
};

typedef void (*sideband_handler)(struct sideband *record);

/* perf_trace.c: note each AUX record; turn the parts into streams, and their settings into
 * libipt's; and, once the schedules are known, mark what the rings had lost before they begin. */
void perf_read_aux(struct perf_loader *loader, struct perf_record *record);
MUST_CHECK struct error *perf_load_trace(struct perf_loader *loader);
void perf_finish_trace(struct perf_loader *loader);

/* perf_snapshot.c: add the parts of one buffer, which are copies of its ring, to its stream. */
void perf_join_snapshots(struct stream *stream, const struct trace_part *parts, size_t count);

/* perf_sideband.c: a kernel record as it is met and then, if it matters, in order of time. */
void perf_read_sideband(struct perf_loader *loader, struct perf_record *record, const uint8_t *at);
void perf_apply_sideband(struct perf_loader *loader, struct perf_record *record);

/* NULL for a tid of -1, which the kernel writes for a thread that has exited. */
struct thread *sideband_thread(const struct sideband *record, struct perf_task_id id);
void sideband_add_event(const struct sideband *record, struct thread *thread, enum event_kind kind,
			const char *detail);

/* perf_switch.c: the same as perf_code.c, for who ran where. It begins once all has been met. */
sideband_handler perf_switch_handler(uint32_t type);
void perf_begin_switches(struct perf_loader *loader);
void perf_finish_switches(struct perf_loader *loader);

/* perf_code.c: the handler of a record that changes code, or NULL; and what is left to do once all
 * of them have been applied. */
sideband_handler perf_code_handler(uint32_t type);
void perf_finish_code(struct perf_loader *loader);

/* perf_own.c: our own records, as they are met and then, for those with a time, in order. */
MUST_CHECK struct error *perf_read_own(struct perf_loader *loader, const struct perf_record *record,
				       const uint8_t *at);
void perf_apply_own(struct perf_loader *loader, const struct perf_record *record);

#endif
