/* bench/crowd.c: write a per-CPU recording with very many threads, CPUs, mappings or errors.
 *
 * Threads take turns, each time on the next CPU and in the next mapping, and run the same small
 * loop. FOLDER gets a file for each mapping, and crowd.data. It prints the number of instructions.
 */
#include <assert.h>
#include <inttypes.h>

#include "bench/program.h"
#include "decode/format/perf_writer.h"
#include "decode/format/pt_writer.h"

enum {
	PID = 1000,
	PT_TYPE = 8,
	PAGE = 4096,
	PSB_PERIOD = 16 << 10,
	PASSES_PER_TURN = 400,
	PASSES_PER_ERROR = 4,
	MOST_ERRORS_PER_TURN = 100,
	MOST_TURN_BYTES = 8 << 10,
	TICKS_PER_STEP = 500,
	UNMAPPED = 0x1000,
};

static const uint8_t code[PAGE] = {
	0xe8, 0x04, 0x00, 0x00, 0x00,			/* loop: call leaf */
	0x75, 0xf9,					/*       jne loop */
	0x0f, 0x05,					/*       syscall */
	0x90, 0x90, 0x90, 0x90, 0x90, 0x90, 0x90, 0x90, /* leaf: 8 nops */
	0x74, 0x01,					/*       je 1f */
	0x90,						/*       nop */
	0xc3,						/* 1:    ret */
};

/* In one pass of the loop, without the nop that can be skipped. */
enum { LOOP_INSNS = 12 };

struct shape {
	uint32_t turns, threads, cpus, mappings, errors_per_turn;
};

struct cpu {
	struct perf_aux_stream stream;
	struct pt_writer pt;
	uint8_t packets[PSB_PERIOD + MOST_TURN_BYTES];
};

struct crowd {
	struct shape shape;
	struct perf_writer *writer;
	struct cpu *cpus;
	struct perf_stamp now; /* its time is also the TSC */
	uint64_t random, insns;
};

static uint64_t mapping_address(uint32_t number)
{
	return 0x7f0000000000 + 4ull * PAGE * number;
}

static void write_sideband(struct crowd *crowd, uint32_t type, uint16_t misc, struct bytes body,
			   const char *name)
{
	crowd->now.time += TICKS_PER_STEP;
	perf_write_stamped(crowd->writer, type, misc, body, name, crowd->now);
}

static struct error *start_process(struct crowd *crowd, const char *folder)
{
	struct perf_task_id id = { PID, PID };
	write_sideband(crowd, PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, BYTES_OF(id), "crowd");
	for (uint32_t i = 0; i < crowd->shape.mappings; i++) {
		CLEANUP(free) char *path = xasprintf("%s/%u.code", folder, i);
		TRY(save_file(path, code, sizeof(code)));
		struct perf_mmap2 mmap = { { PID, PID, mapping_address(i), PAGE }, .prot = 5 };
		write_sideband(crowd, PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER, BYTES_OF(mmap),
			       path);
	}
	for (uint32_t i = 1; i < crowd->shape.threads; i++) {
		struct perf_fork fork = { PID, PID, PID + i, PID, crowd->now.time };
		write_sideband(crowd, PERF_RECORD_FORK, 0, BYTES_OF(fork), NULL);
	}
	return NULL;
}

/* The three outcomes of one pass: the leaf's jump, its return, and the loop's own jump. */
static unsigned next_pass(struct crowd *crowd, bool is_last)
{
	crowd->random = crowd->random * 6364136223846793005 + 1442695040888963407;
	bool skips = crowd->random >> 63;
	crowd->insns += LOOP_INSNS + !skips;
	return skips << 2 | 1 << 1 | !is_last;
}

static void run_loop(struct crowd *crowd, struct pt_writer *pt, uint64_t address, uint32_t passes)
{
	pt_write_ip(pt, PT_TIP_PGE, address);
	for (uint32_t pairs = passes / 2; pairs--;) {
		unsigned history = PT_NO_BRANCHES << 3 | next_pass(crowd, false);
		pt_write_branches(pt, history << 3 | next_pass(crowd, !pairs));
	}
	pt_write_disable(pt);
	crowd->insns++;
}

static void flush_cpu(struct crowd *crowd, struct cpu *cpu)
{
	struct bytes packets = { cpu->packets, cpu->pt.at - cpu->packets };
	if (packets.size)
		perf_write_auxtrace(crowd->writer, &cpu->stream, crowd->now.time, packets);
	cpu->pt.at = cpu->packets;
}

static void stamp_time(struct crowd *crowd, struct cpu *cpu)
{
	crowd->now.time += TICKS_PER_STEP;
	bool needs_psb = cpu->pt.at == cpu->packets;
	if (needs_psb)
		pt_write_psb(&cpu->pt);
	pt_write_tsc(&cpu->pt, crowd->now.time);
	if (needs_psb) {
		pt_write_mode_64(&cpu->pt);
		pt_write_psbend(&cpu->pt);
	}
}

static void take_turn(struct crowd *crowd, uint32_t turn)
{
	const struct shape *shape = &crowd->shape;
	crowd->now.tid = PID + turn % shape->threads;
	crowd->now.cpu = turn % shape->cpus;
	struct cpu *cpu = &crowd->cpus[crowd->now.cpu];

	write_sideband(crowd, PERF_RECORD_SWITCH, 0, (struct bytes){ 0 }, NULL);
	uint32_t passes = shape->errors_per_turn ? PASSES_PER_ERROR : PASSES_PER_TURN;
	for (uint32_t i = 0; i < MAX(shape->errors_per_turn, 1u); i++) {
		stamp_time(crowd, cpu);
		run_loop(crowd, &cpu->pt, mapping_address(turn % shape->mappings), passes);
		if (shape->errors_per_turn) {
			pt_write_ip(&cpu->pt, PT_TIP_PGE, UNMAPPED);
			pt_write_disable(&cpu->pt);
		}
	}
	write_sideband(crowd, PERF_RECORD_SWITCH, PERF_RECORD_MISC_SWITCH_OUT, (struct bytes){ 0 },
		       NULL);
	if (cpu->pt.at - cpu->packets >= PSB_PERIOD)
		flush_cpu(crowd, cpu);
}

static void take_turns(struct crowd *crowd)
{
	assert(crowd->shape.cpus);
	CLEANUP(free) struct cpu *cpus = xcalloc(crowd->shape.cpus, sizeof(*cpus));
	for (uint32_t i = 0; i < crowd->shape.cpus; i++) {
		cpus[i].stream = (struct perf_aux_stream){ .index = i, .tid = -1, .cpu = i };
		cpus[i].pt.at = cpus[i].packets;
	}
	crowd->cpus = cpus;
	for (uint32_t turn = 0; turn < crowd->shape.turns; turn++)
		take_turn(crowd, turn);
	for (uint32_t i = 0; i < crowd->shape.cpus; i++)
		flush_cpu(crowd, &cpus[i]);
	crowd->cpus = NULL;
}

static struct perf_writer *begin_recording(int fd, const char *path)
{
	const struct perf_event_attr event = {
		.type = PT_TYPE,
		.size = sizeof(event),
		.config = RTIT_TSC,
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_CPU | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_TID,
		.context_switch = 1,
		.sample_id_all = 1,
	};
	const struct perf_pt_info info = {
		.type = PERF_AUXTRACE_INTEL_PT,
		.pmu_type = PT_TYPE,
		.per_cpu = 1,
		.switch_records = SWITCHES_PER_TASK,
		.tsc_mask = RTIT_TSC,
		.has_time_zero = 1,
		.time.mult = 1,
	};
	struct perf_writer *writer = perf_writer_create(fd, path, &event, 1);
	perf_write_pt_info(writer, &info);
	return writer;
}

static struct error *run(const char *folder, struct shape shape)
{
	CLEANUP(free) char *path = xasprintf("%s/crowd.data", folder);
	CLEANUP(close) int fd = -1;
	TRY(create_file(path, &fd));
	CLEANUP(perf_writer_destroy) struct perf_writer *writer = begin_recording(fd, path);

	struct crowd crowd = { shape, writer, .now = { PID, PID, .time = 1000000 } };
	TRY(start_process(&crowd, folder));
	take_turns(&crowd);
	perf_write_own(writer, OWN_END, (struct bytes){ 0 }, (struct bytes){ 0 });
	TRY(perf_writer_flush(writer));
	printf("%" PRIu64 "\n", crowd.insns);
	return NULL;
}

static bool parse_shape(char **words, struct shape *shape)
{
	uint32_t *fields[] = { &shape->turns, &shape->threads, &shape->cpus, &shape->mappings,
			       &shape->errors_per_turn };
	for (size_t i = 0; i < ARRAY_LEN(fields); i++) {
		char *end;
		*fields[i] = strtoul(words[i], &end, 10);
		if (*end)
			return false;
	}
	return shape->threads && shape->cpus && shape->mappings &&
	       shape->errors_per_turn <= MOST_ERRORS_PER_TURN;
}

int main(int argc, char **argv)
{
	struct shape shape;
	if (argc != 7 || !parse_shape(argv + 2, &shape))
		return exit_status(error_new(
			ERROR_USAGE,
			"usage: crowd FOLDER TURNS THREADS CPUS MAPPINGS ERRORS-PER-TURN"));
	return exit_status(run(argv[1], shape));
}
