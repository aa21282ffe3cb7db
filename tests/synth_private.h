/* tests/synth_private.h: what the parts of synth share. */
#ifndef TESTS_SYNTH_PRIVATE_H
#define TESTS_SYNTH_PRIVATE_H

#include <capstone/capstone.h>

#include "base/array.h"
#include "base/text.h"
#include "decode/format/packets.h"
#include "decode/format/perf_writer.h"
#include "tests/synth.h"

enum { SYNTH_TICKS_PER_CTC = 25, SYNTH_MTC_PERIOD = 3, SYNTH_CORE_RATIO = 10, SYNTH_MOST = 64 };

struct synth_thread {
	int32_t pid, tid;
	uint64_t ip;
	ARRAY(uint64_t) stack, truth;
};

struct synth_stream {
	struct perf_aux_stream aux;
	struct text unwritten;
	size_t size, psb_at;
	bool is_tracing;
	struct pt_packet_tnt branches; /* not yet in a packet */
	uint64_t last_ip;
	ARRAY(uint64_t) returns; /* those that can be compressed */
	uint64_t stamped_tsc, cyc_tsc;
	struct synth_thread *running;
};

struct synth {
	char *folder, *path;
	int fd;
	struct perf_writer *writer; /* NULL once the file is finished */
	struct mapped_file toy;
	csh capstone;

	struct synth_thread threads[SYNTH_MOST], *thread;
	struct synth_stream streams[SYNTH_MOST], *stream;
	size_t thread_count, stream_count;

	uint64_t tsc;
	unsigned seed;
	size_t psb_period;
	bool is_per_cpu, is_cpu_wide, is_untimed, has_cyc, is_snapshot;
};

/* synth.c */
struct perf_stamp synth_stamp(const struct synth *synth);
void synth_map(struct synth *synth, int32_t pid, uint64_t address, uint64_t size, uint64_t offset,
	       const char *path);
void synth_map_toy(struct synth *synth, int32_t pid, uint64_t bias);
struct bytes synth_code_at(const struct synth *synth, uint64_t address);
void synth_write_stream(struct synth *synth, struct synth_stream *stream);

/* synth_cpu.c: packets go to the selected stream, as a CPU would write them. */
void synth_bytes(struct synth *synth, const void *bytes, size_t size);
void synth_packet(struct synth *synth, struct pt_packet packet);
void synth_ip_packet(struct synth *synth, enum pt_packet_type type, uint64_t ip);
void synth_flush_branches(struct synth *synth);
void synth_branch(struct synth *synth, bool taken);
void synth_time(struct synth *synth);
void synth_psb(struct synth *synth, const uint64_t *ip);
void synth_enable(struct synth *synth, uint64_t ip);
void synth_disable(struct synth *synth);
void synth_run(struct synth *synth, uint64_t count);

/* Start the file over, saying that these RTIT_CTL bits time it. */
void synth_begin_file(struct synth *synth, uint64_t timing);

#endif
