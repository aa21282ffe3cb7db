/* decode/format/perf_format.h: the parts of perf.data that <linux/perf_event.h> leaves out. */
#ifndef DECODE_FORMAT_PERF_FORMAT_H
#define DECODE_FORMAT_PERF_FORMAT_H

#include <linux/perf_event.h>
#include <stdint.h>

#define PERF_MAGIC "PERFILE2"

struct perf_section {
	uint64_t offset, size;
};

/* Piped files have only the first two fields, and carry the rest as records. */
struct perf_file_header {
	char magic[8];
	uint64_t size;
	uint64_t attr_size; /* of a perf_event_attr and the section of its ids together */
	struct perf_section attrs, data, event_types;
	uint64_t features[4]; /* for each set bit, a perf_section follows the data */
};

enum perf_feature {
	PERF_FEATURE_TRACING_DATA = 1,
	PERF_FEATURE_BUILD_ID = 2,
	PERF_FEATURE_HOSTNAME = 3,
	PERF_FEATURE_OSRELEASE = 4,
	PERF_FEATURE_ARCH = 6,
	PERF_FEATURE_CPUID = 9,
	PERF_FEATURE_CMDLINE = 11,
	PERF_FEATURE_AUXTRACE = 18,
	PERF_FEATURE_DIR_FORMAT = 24,
	PERF_FEATURE_COMPRESSED = 27,
};

/* Records that the perf tool writes; the kernel's end below 64. */
enum perf_user_record {
	PERF_USER_ATTR = 64,
	PERF_USER_EVENT_TYPE = 65, /* retired: see decode/format/own_format.h */
	PERF_USER_TRACING_DATA = 66,
	PERF_USER_BUILD_ID = 67,
	PERF_USER_FINISHED_ROUND = 68,
	PERF_USER_ID_INDEX = 69,
	PERF_USER_AUXTRACE_INFO = 70,
	PERF_USER_AUXTRACE = 71,
	PERF_USER_TIME_CONV = 79,
	PERF_USER_FEATURE = 80,
	PERF_USER_COMPRESSED = 81,
	PERF_USER_COMPRESSED2 = 83,
};

/* The bodies below follow a perf_event_header. The kernel's end with their event's sample id. */

struct perf_mmap {
	uint32_t pid, tid;
	uint64_t address, size, file_offset;
	/* The path follows. */
};

struct perf_file_id {
	uint32_t major, minor;
	uint64_t inode, generation;
};

struct perf_mmap2 {
	struct perf_mmap range;
	union {
		struct perf_file_id file;
		struct { /* with PERF_RECORD_MISC_MMAP_BUILD_ID */
			uint8_t size, reserved[3], bytes[20];
		} build_id;
	};
	uint32_t prot, flags;
	/* The path follows. */
};

/* COMM, with the name after it; ITRACE_START; SWITCH_CPU_WIDE, naming the other thread. */
struct perf_task_id {
	uint32_t pid, tid;
};

/* FORK and EXIT. */
struct perf_fork {
	uint32_t pid, parent_pid, tid, parent_tid;
	uint64_t time;
};

struct perf_aux {
	uint64_t offset, size, flags;
};

/* `size` bytes of trace follow the record, outside its header's size. */
struct perf_auxtrace {
	uint64_t size, offset;
	uint64_t reference; /* a TSC near these bytes, for the top byte that packets lack */
	uint32_t index, tid, cpu, reserved;
};

/* perf time = zero + (tsc * mult >> shift) */
struct perf_time_conv {
	uint64_t shift, mult, zero;
};

enum { PERF_AUXTRACE_INTEL_PT = 1 };

/* The PT event's config has its bits where IA32_RTIT_CTL does, except for the first. */
enum {
	RTIT_BRANCH_IS_GIVEN = 1 << 0,
	RTIT_CYC = 1 << 1,
	RTIT_MTC = 1 << 9,
	RTIT_TSC = 1 << 10,
	RTIT_NO_RETURN_COMPRESSION = 1 << 11,
	RTIT_BRANCH = 1 << 13,
	RTIT_MTC_PERIOD_AT = 14,
	RTIT_NO_TNT_AT = 55,
};

enum { SWITCHES_NONE, SWITCHES_TRACEPOINT, SWITCHES_PER_TASK, SWITCHES_CPU_WIDE };

/* AUXTRACE_INFO for Intel PT. Older perfs stop early; the masks apply to the event's config. */
struct perf_pt_info {
	uint32_t type, reserved;
	uint64_t pmu_type;
	struct perf_time_conv time;
	uint64_t has_time_zero;
	uint64_t tsc_mask, noretcomp_mask;
	uint64_t switch_records; /* SWITCHES_NONE and the others */
	uint64_t snapshot, per_cpu;
	uint64_t mtc_mask, mtc_period_mask;
	uint64_t cpuid_15_ebx, cpuid_15_eax;
	uint64_t cyc_mask;
	uint64_t max_non_turbo_ratio;
	uint64_t filter_size;
};

#endif
