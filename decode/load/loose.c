#include "decode/load/loose.h"

#include <gelf.h>
#include <sys/mman.h>
#include <xxhash.h>

#include "decode/load/perf_copy.h"
#include "decode/trace/clock.h"
#include "decode/trace/stream.h"

/* Any type will do that the kernel does not fix. */
enum { PMU_TYPE = PERF_TYPE_MAX };

DEFINE_CLEANUP(Elf *, elf_end)

void loose_deinit(struct loose *loose)
{
	array_each(trace, &loose->traces) {
		mapped_file_deinit(&trace->packets);
		mapped_file_deinit(&trace->switches);
	}
	array_each(thread, &loose->threads)
		free(thread->name);
	array_each(warning, &loose->warnings)
		free(*warning);
	array_deinit(&loose->warnings);
	array_deinit(&loose->traces);
	array_deinit(&loose->threads);
	array_deinit(&loose->mappings);
	text_deinit(&loose->filters);
	images_deinit(&loose->images);
}

struct image *loose_image(struct loose *loose, const char *path, const char *file,
			  const struct build_id *build_id)
{
	/* Two processes can know different files by one path. */
	struct perf_mmap2 identity = { 0 };
	if (build_id->size) {
		identity.build_id.size = build_id->size;
		memcpy(identity.build_id.bytes, build_id->bytes, build_id->size);
	} else if (file) {
		identity.file.generation = XXH3_64bits(file, strlen(file));
	}
	struct image *image = images_get(&loose->images, path, &identity.file);
	image->build_id = *build_id;
	if (file && !image->named_file)
		image_set_file(image, file);
	return image;
}

/* The address that `kind` refers to, as the file was linked. */
static uint64_t linked_base(Elf *elf, enum loose_base kind)
{
	uint64_t lowest = UINT64_MAX;
	GElf_Phdr segment;
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && (kind == BASE_OF_FILE || segment.p_flags & PF_X))
			lowest = MIN(lowest, segment.p_vaddr);
	return lowest;
}

struct error *loose_map_elf(struct loose *loose, int32_t pid, struct image *image,
			    enum loose_base kind, uint64_t base)
{
	struct bytes file = image_bytes(image);
	if (image->problem)
		return error_new(ERROR_FAILED, "%s", image->problem);
	elf_version(EV_CURRENT);
	CLEANUP(elf_end) Elf *elf = elf_memory((char *)file.at, file.size);
	if (elf_kind(elf) != ELF_K_ELF)
		return error_new(ERROR_FAILED, "it is not an ELF file");
	loose->is_32_bit |= gelf_getclass(elf) == ELFCLASS32;

	uint64_t bias = kind == BASE_AS_LINKED ? 0 : base - linked_base(elf, kind);
	size_t before = loose->mappings.count;
	GElf_Phdr segment;
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
			array_add(&loose->mappings, { { pid, pid, segment.p_vaddr + bias,
							segment.p_filesz, segment.p_offset },
						      image });
	return loose->mappings.count > before
		       ? NULL
		       : error_new(ERROR_FAILED, "it has no executable segment");
}

static uint64_t mix(uint64_t hash, struct bytes bytes)
{
	return XXH3_64bits_withSeed(bytes.at, bytes.size, hash);
}

uint64_t loose_fingerprint(const struct loose *loose)
{
	const struct pt_config *pt = &loose->pt;
	uint64_t settings[] = { pt->cpu.vendor,	    pt->cpu.family,	pt->cpu.model,
				pt->cpu.stepping,   pt->mtc_freq,	pt->nom_freq,
				pt->cpuid_0x15_eax, pt->cpuid_0x15_ebx, loose->is_32_bit };
	uint64_t hash = mix(loose->embeds_images, BYTES_OF(settings));
	hash = mix(mix(hash, string_bytes(loose->filters.at ?: "")), BYTES_OF(loose->time));
	array_each(trace, &loose->traces) {
		uint64_t facts[] = { trace->cpu, trace->tid,
				     file_fingerprint(&trace->packets.status),
				     file_fingerprint(&trace->switches.status) };
		hash = mix(hash, BYTES_OF(facts));
	}
	array_each(thread, &loose->threads)
		hash = mix(mix(hash, BYTES_OF(thread->id)), string_bytes(thread->name));
	array_each(warning, &loose->warnings)
		hash = mix(hash, string_bytes(*warning));
	array_each(mapping, &loose->mappings) {
		const struct image *image = mapping->image;
		hash = mix(hash ^ file_fingerprint(&image->code.file.status),
			   BYTES_OF(image->file));
		hash = mix(mix(hash, BYTES_OF(mapping->range)), string_bytes(image->path));
	}
	return hash;
}

static bool is_per_cpu(const struct loose *loose)
{
	return loose->traces.count && loose->traces.at[0].cpu >= 0;
}

static void write_settings(struct perf_writer *writer, const struct loose *loose)
{
	const struct pt_config *pt = &loose->pt;
	CLEANUP(free)
	char *cpu =
		xasprintf("GenuineIntel,%d,%d,%d", pt->cpu.family, pt->cpu.model, pt->cpu.stepping);
	if (pt->cpu.vendor == pcv_intel)
		perf_write_meta(writer, "cpu", cpu);
	perf_write_meta(writer, "arch", loose->is_32_bit ? "x86" : "x86_64");
	if (loose->filters.length)
		perf_write_meta(writer, "address_filters", loose->filters.at);
	perf_write_pt_info(writer, &(struct perf_pt_info){
					   .type = PERF_AUXTRACE_INTEL_PT,
					   .pmu_type = PMU_TYPE,
					   .time = loose->time,
					   .has_time_zero = loose->time.mult != 0,
					   .tsc_mask = RTIT_TSC,
					   .switch_records = is_per_cpu(loose) ? SWITCHES_CPU_WIDE
									       : SWITCHES_NONE,
					   .per_cpu = is_per_cpu(loose),
					   .mtc_mask = RTIT_MTC,
					   .mtc_period_mask = 15 << RTIT_MTC_PERIOD_AT,
					   .cpuid_15_ebx = pt->cpuid_0x15_ebx,
					   .cpuid_15_eax = pt->cpuid_0x15_eax,
					   .cyc_mask = RTIT_CYC,
					   .max_non_turbo_ratio = pt->nom_freq,
				   });
}

static void write_tasks(struct perf_writer *writer, const struct loose *loose)
{
	array_each(thread, &loose->threads)
		perf_write_stamped(writer, PERF_RECORD_COMM, 0, BYTES_OF(thread->id), thread->name,
				   (struct perf_stamp){ thread->id.pid, thread->id.tid });
	array_each(mapping, &loose->mappings) {
		const struct image *image = mapping->image;
		uint32_t pid = mapping->range.pid;
		struct perf_mmap2 mmap = { mapping->range, .file = image->file,
					   .prot = PROT_READ | PROT_EXEC };
		uint16_t misc = pid == UINT32_MAX ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
		perf_write_stamped(
			writer, PERF_RECORD_MMAP2,
			misc | (image->build_id.size ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0),
			BYTES_OF(mmap), image->path, (struct perf_stamp){ pid, pid });
	}
}

/* Returns the time of the last, or 0. */
static uint64_t write_switches(struct perf_writer *writer, const struct loose_trace *trace)
{
	struct bytes records = trace->switches.bytes;
	uint64_t time = 0;
	for (struct perf_record record; perf_record_take(&records, &record) == PERF_READ_OK;) {
		/* LOST is sixteen bytes and SWITCH_CPU_WIDE eight, and then comes this. */
		struct {
			struct perf_task_id task;
			uint64_t time;
		} id;
		uint32_t type = record.header.type;
		struct bytes body = bytes_slice(record.body, 0, type == PERF_RECORD_LOST ? 16 : 8);
		if ((type != PERF_RECORD_LOST && type != PERF_RECORD_SWITCH_CPU_WIDE) ||
		    !bytes_skip(&record.body, body.size) || !BYTES_TAKE(&record.body, &id))
			continue;
		time = id.time;
		perf_write_stamped(
			writer, type, record.header.misc, body, NULL,
			(struct perf_stamp){ id.task.pid, id.task.tid, time, trace->cpu });
	}
	return time;
}

/* Each record begins at a PSB and has its padding in front: behind a packet that is cut short,
 * the zeros would complete it. */
static void write_packets(struct perf_writer *writer, const struct loose_trace *trace,
			  uint32_t index, uint64_t reference_tsc)
{
	enum { RECORD_SIZE = 1 << 20 };
	struct bytes rest = trace->packets.bytes;
	struct perf_aux_stream stream = { index, trace->tid, trace->cpu, find_psb(rest) };
	bytes_skip(&rest, stream.offset);
	while (rest.size) {
		size_t size = MIN(RECORD_SIZE, rest.size) +
			      find_psb(bytes_slice(rest, RECORD_SIZE, UINT64_MAX));
		size_t padding = -size % 8;
		CLEANUP(free) uint8_t *padded = xcalloc(padding + size, 1);
		bytes_take(&rest, padded + padding, size);
		perf_write_auxtrace(writer, &stream, reference_tsc,
				    (struct bytes){ padded, padding + size });
	}
}

struct error *loose_write(int fd, void *context)
{
	const struct loose *loose = context;
	const struct perf_event_attr attr = {
		.type = PMU_TYPE,
		.size = sizeof(attr),
		.config = RTIT_TSC | (loose->pt.cpuid_0x15_eax ? RTIT_MTC : 0) |
			  loose->pt.mtc_freq << RTIT_MTC_PERIOD_AT,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER,
		.exclude_kernel = is_per_cpu(loose) && loose->threads.count,
		.sample_id_all = 1,
		.context_switch = is_per_cpu(loose),
	};
	CLEANUP(perf_writer_destroy)
	struct perf_writer *writer = perf_writer_create(fd, "the cache", &attr, 1);
	write_settings(writer, loose);
	write_tasks(writer, loose);
	array_each(warning, &loose->warnings)
		perf_write_message(writer, (struct own_message){ .source = OWN_FROM_RECORDER },
				   *warning);
	const struct clock clock = { loose->time.shift, loose->time.mult, loose->time.zero };
	array_each(trace, &loose->traces) {
		uint64_t tsc = clock_tsc_from_perf(&clock, write_switches(writer, trace));
		write_packets(writer, trace, trace - loose->traces.at, tsc);
	}
	array_each(image, &loose->images.all)
		if (loose->embeds_images)
			perf_write_image(writer, (*image)->number, (*image)->path, (*image)->file,
					 image_bytes(*image));
	perf_write_own(writer, OWN_END, (struct bytes){ 0 }, (struct bytes){ 0 });
	return perf_writer_flush(writer);
}
