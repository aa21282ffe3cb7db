#include <fcntl.h>
#include <ftw.h>
#include <gelf.h>
#include <stdio.h>

#include "tests/synth_private.h"
#include "tests/unit.h"

enum { PT_TYPE = 8, TOY_BASE = 0x400000 };

#define TOY_PATH "/bin/toy"

void synth_begin_file(struct synth *synth, uint64_t timing)
{
	const struct perf_event_attr attr = {
		.type = PT_TYPE,
		.size = sizeof(attr),
		.config = timing | SYNTH_MTC_PERIOD << RTIT_MTC_PERIOD_AT,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER,
		.sample_id_all = 1,
		.context_switch = 1,
	};
	perf_writer_destroy(synth->writer);
	assert_int_equal(lseek(synth->fd, 0, SEEK_SET), 0);
	synth->writer = perf_writer_create(synth->fd, synth->path, &attr, 1);
}

struct synth *synth_create(void)
{
	struct synth *synth = xcalloc(1, sizeof(*synth));
	synth->folder = xasprintf("%s/ptscope-test-XXXXXX", getenv("TMPDIR") ?: P_tmpdir);
	assert_non_null(mkdtemp(synth->folder));
	setenv("XDG_CACHE_HOME", synth->folder, 1);
	setenv("XDG_STATE_HOME", synth->folder, 1);
	synth->path = xasprintf("%s/toy.data", synth->folder);
	synth->fd = open(synth->path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	synth->tsc = 1000000;
	synth->psb_period = SIZE_MAX;
	assert_ok(mapped_file_init(&synth->toy, TOY_PROGRAM));
	assert_int_equal(cs_open(CS_ARCH_X86, CS_MODE_64, &synth->capstone), CS_ERR_OK);
	synth_begin_file(synth, RTIT_CYC | RTIT_MTC | RTIT_TSC);
	return synth;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	(void)status, (void)type, (void)walk;
	return remove(path);
}

void synth_destroy(struct synth *synth)
{
	for (size_t i = 0; i < SYNTH_MOST; i++) {
		array_deinit(&synth->threads[i].stack);
		array_deinit(&synth->threads[i].truth);
		array_deinit(&synth->streams[i].returns);
		text_deinit(&synth->streams[i].unwritten);
	}
	perf_writer_destroy(synth->writer);
	close(synth->fd);
	cs_close(&synth->capstone);
	mapped_file_deinit(&synth->toy);
	nftw(synth->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
	free(synth->folder);
	free(synth->path);
	free(synth);
}

struct perf_stamp synth_stamp(const struct synth *synth)
{
	return (struct perf_stamp){
		.pid = synth->thread ? synth->thread->pid : 0,
		.tid = synth->thread ? synth->thread->tid : 0,
		.time = synth->is_untimed ? 0 : synth->tsc,
		.cpu = synth->is_per_cpu ? synth->stream->aux.cpu : UINT32_MAX,
	};
}

void synth_map(struct synth *synth, int32_t pid, uint64_t address, uint64_t size, uint64_t offset,
	       const char *path)
{
	struct perf_mmap2 mmap = { .range = { pid, pid, address, size, offset }, .prot = 5 };
	perf_write_stamped(synth->writer, PERF_RECORD_MMAP2,
			   pid == -1 ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
			   BYTES_OF(mmap), path, synth_stamp(synth));
}

void synth_map_toy(struct synth *synth, int32_t pid, uint64_t bias)
{
	synth_map(synth, pid, TOY_BASE + bias, synth->toy.bytes.size, 0, TOY_PATH);
}

struct bytes synth_code_at(const struct synth *synth, uint64_t address)
{
	return bytes_slice(synth->toy.bytes, address - TOY_BASE, UINT64_MAX);
}

uint64_t synth_address(const struct synth *synth, const char *label)
{
	elf_version(EV_CURRENT);
	Elf *elf = elf_memory((char *)synth->toy.bytes.at, synth->toy.bytes.size);
	uint64_t address = 0;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		GElf_Sym symbol;
		for (int i = 0; gelf_getshdr(section, &header)->sh_type == SHT_SYMTAB &&
				gelf_getsym(elf_getdata(section, NULL), i, &symbol);
		     i++)
			if (!strcmp(elf_strptr(elf, header.sh_link, symbol.st_name), label))
				address = symbol.st_value;
	}
	elf_end(elf);
	if (!address)
		fail_test("the toy program has no label '%s'", label);
	return address;
}

const uint64_t *synth_truth(const struct synth *synth, int32_t tid, size_t *count)
{
	const struct synth_thread *thread = synth->threads;
	while (thread->tid != tid)
		assert_true(++thread < synth->threads + synth->thread_count);
	*count = thread->truth.count;
	return thread->truth.at;
}

/* Like perf, pad the record without counting that in the stream's offsets. */
void synth_write_stream(struct synth *synth, struct synth_stream *stream)
{
	struct text *packets = &stream->unwritten;
	uint64_t end = stream->aux.offset + packets->length;
	if (packets->length)
		perf_write_auxtrace(synth->writer, &stream->aux, synth->tsc,
				    (struct bytes){ (uint8_t *)packets->at, packets->length });
	stream->aux.offset = end;
	packets->length = 0;
}

static void describe_trace(struct synth *synth)
{
	perf_write_pt_info(synth->writer, &(struct perf_pt_info){
						  .type = PERF_AUXTRACE_INTEL_PT,
						  .pmu_type = PT_TYPE,
						  .time = { .mult = 1 },
						  .has_time_zero = !synth->is_untimed,
						  .tsc_mask = RTIT_TSC,
						  .switch_records = synth->is_cpu_wide	? 3
								    : synth->is_per_cpu ? 2
											: 0,
						  .snapshot = synth->is_snapshot,
						  .per_cpu = synth->is_per_cpu,
						  .mtc_mask = RTIT_MTC,
						  .mtc_period_mask = 15 << RTIT_MTC_PERIOD_AT,
						  .cpuid_15_ebx = SYNTH_TICKS_PER_CTC,
						  .cpuid_15_eax = 1,
						  .cyc_mask = RTIT_CYC,
						  .max_non_turbo_ratio = SYNTH_CORE_RATIO,
					  });
}

const char *synth_path(struct synth *synth)
{
	if (!synth->writer)
		return synth->path;
	describe_trace(synth);
	perf_write_image(synth->writer, 1, TOY_PATH, (struct perf_file_id){ 0 }, synth->toy.bytes);
	for (synth->stream = synth->streams; synth->stream < synth->streams + synth->stream_count;
	     synth->stream++) {
		synth_flush_branches(synth);
		synth_write_stream(synth, synth->stream);
	}
	perf_write_own(synth->writer, OWN_END, (struct bytes){ 0 }, (struct bytes){ 0 });
	assert_ok(perf_writer_flush(synth->writer));
	perf_writer_destroy(TAKE(synth->writer));
	return synth->path;
}

struct index *synth_open(struct synth *synth)
{
	struct index *index = NULL;
	assert_ok(index_open(synth_path(synth), &(struct index_options){ 0 }, &index));
	return index;
}
