/* decode/load/loose.h: loose files of packets and code, as LLDB and ptxed have them.
 *
 * It is rewritten as perf.data, so that one reader and one `pack` serve every format.
 */
#ifndef DECODE_LOAD_LOOSE_H
#define DECODE_LOAD_LOOSE_H

#include <intel-pt.h>

#include "base/text.h"
#include "decode/code/image.h"

struct loose_trace {
	int32_t cpu, tid;	     /* one of them is -1 */
	struct mapped_file packets;  /* what comes before their first PSB is left out */
	struct mapped_file switches; /* SWITCH_CPU_WIDE records, with the tid and the time */
};

struct loose_thread {
	struct perf_task_id id;
	char *name;
};

struct loose_mapping {
	struct perf_mmap range; /* a pid of -1 is the kernel */
	struct image *image;
};

/* A zeroed one is empty. It owns what is put in it. */
struct loose {
	struct pt_config pt; /* the CPU and its clock settings */
	struct text filters; /* address ranges, as a string: "0x1000-0x1fff 0x4000-0x40ff" */
	struct perf_time_conv time;
	bool is_32_bit;
	ARRAY(struct loose_trace) traces;
	ARRAY(struct loose_thread) threads;
	ARRAY(struct loose_mapping) mappings;
	ARRAY(char *) warnings;
	struct images images;
	bool embeds_images;
};

void loose_deinit(struct loose *loose);

/* The image that a process knew as `path`, and that is now in `file`, which may be NULL. */
struct image *loose_image(struct loose *loose, const char *path, const char *file,
			  const struct build_id *build_id);

enum loose_base {
	BASE_AS_LINKED,
	BASE_OF_FILE, /* the address of the lowest segment */
	BASE_OF_CODE, /* the address of the lowest executable segment */
};

/* Map the segments of an ELF file. */
MUST_CHECK struct error *loose_map_elf(struct loose *loose, int32_t pid, struct image *image,
				       enum loose_base kind, uint64_t base);

/* A number that changes with anything that loose_write would write. */
uint64_t loose_fingerprint(const struct loose *loose);

/* Write it to the empty file `fd`. `loose` is a struct loose, so that this can fill the cache. */
MUST_CHECK struct error *loose_write(int fd, void *loose);

#endif
