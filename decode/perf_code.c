/* decode/perf_code.c: what a perf.data file says of where code was, and which files held it. */
#include "decode/perf_loader.h"

static void add_mapping(struct sideband *record, const struct perf_mmap *range,
			const struct perf_file_id *file)
{
	const char *path = bytes_take_string(&record->body);
	if (!path)
		return;
	struct image *image = images_get(&record->recording->images, path, file);
	bool in_kernel = (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
	space_add(tasks_space(record->tasks, in_kernel ? -1 : (int32_t)range->pid),
		  &(struct mapping){
			  .start = range->address,
			  .end = range->address + MIN(range->size, UINT64_MAX - range->address),
			  .tsc = record->tsc,
			  .image = image,
			  .offset = range->file_offset,
		  });
}

static void on_mmap(struct sideband *record)
{
	struct perf_mmap range;
	if (BYTES_TAKE(&record->body, &range) && !(record->misc & PERF_RECORD_MISC_MMAP_DATA))
		add_mapping(record, &range, NULL);
}

static void on_mmap2(struct sideband *record)
{
	struct perf_mmap2 mmap;
	if (BYTES_TAKE(&record->body, &mmap) && !(record->misc & PERF_RECORD_MISC_MMAP_DATA))
		add_mapping(record, &mmap.range, &mmap.file);
}

sideband_handler perf_code_handler(uint32_t type)
{
	static const sideband_handler handlers[] = {
		[PERF_RECORD_MMAP] = on_mmap,
		[PERF_RECORD_MMAP2] = on_mmap2,
	};
	return type < ARRAY_LEN(handlers) ? handlers[type] : NULL;
}

void perf_finish_code(struct perf_loader *loader)
{
	const char *host = perf_feature_string(&loader->file, PERF_FEATURE_HOSTNAME);
	if (host)
		recording_set_meta(loader->recording, "host", host);
}
