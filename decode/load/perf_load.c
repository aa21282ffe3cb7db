#include "decode/load/perf_load.h"

#include <stdio.h>

#include "base/number.h"
#include "decode/load/perf_loader.h"

static void loader_deinit(struct perf_loader *loader)
{
	perf_file_deinit(&loader->file);
	array_deinit(&loader->timed);
	array_deinit(&loader->parts);
	array_deinit(&loader->losses);
	map_deinit(&loader->described_pids);
	map_deinit(&loader->pid_by_tid);
	map_deinit(&loader->image_by_own_number);
}

static void read_trace_info(struct perf_loader *loader, struct bytes body)
{
	BYTES_TAKE(&body, &loader->pt_info);
	loader->trace_type = loader->pt_info.type;
}

static struct error *read_record(struct perf_loader *loader, struct perf_record *record,
				 const uint8_t *at)
{
	perf_file_learn(&loader->file, record);
	struct perf_auxtrace header;
	switch (record->header.type) {
	case PERF_USER_EVENT_TYPE:
		return perf_read_own(loader, record, at);
	case PERF_USER_AUXTRACE_INFO:
		read_trace_info(loader, record->body);
		return NULL;
	case PERF_USER_AUXTRACE:
		if (BYTES_TAKE(&record->body, &header))
			array_add(&loader->parts, { header, record->payload });
		return NULL;
	case PERF_RECORD_AUX:
		perf_read_aux(loader, record);
		return NULL;
	default:
		perf_read_sideband(loader, record, at);
		return NULL;
	}
}

static void warn_of_ending(struct perf_loader *loader, enum perf_read ending, struct bytes unread)
{
	struct recording *recording = loader->recording;
	if (ending == PERF_READ_DAMAGED)
		recording_warn(
			recording,
			"the file is damaged at byte %s, and the %s after that cannot be read",
			format_count(unread.at - loader->file.whole.at).text,
			format_size(unread.size).text);
	else if (ending == PERF_READ_CUT || loader->file.is_cut_short ||
		 loader->own_began > loader->own_ended)
		recording_warn(
			recording,
			"the file is cut short, or still being written: this is as far as it goes");
}

static struct error *read_records(struct perf_loader *loader)
{
	struct bytes data = loader->file.data;
	enum perf_read status;
	do {
		const uint8_t *at = data.at;
		struct perf_record record;
		status = perf_record_take(&data, &record);
		TRY(read_record(loader, &record, at));
	} while (status == PERF_READ_OK);
	warn_of_ending(loader, status, data);
	return NULL;
}

static void read_features(struct perf_loader *loader)
{
	struct recording *recording = loader->recording;
	const char *cpuid = perf_feature_string(&loader->file, PERF_FEATURE_CPUID);
	if (cpuid)
		recording_set_meta(recording, "cpu", cpuid);
	struct pt_cpu cpu = { .vendor = pcv_intel };
	if (sscanf(recording_meta(recording, "cpu") ?: "",
		   "GenuineIntel%*1[,-]%hu%*1[,-]%hhu%*1[,-]%hhu", &cpu.family, &cpu.model,
		   &cpu.stepping) >= 2)
		recording_set_cpu(recording, cpu);

	const char *arch = perf_feature_string(&loader->file, PERF_FEATURE_ARCH) ?: "x86_64";
	if (!recording_meta(recording, "arch"))
		recording_set_meta(recording, "arch", strcmp(arch, "x86_64") ? "x86" : arch);
	if (!recording_meta(recording, "backend"))
		recording_set_meta(recording, "backend", "pt");
	recording->is_emulated = !strcmp(recording_meta(recording, "backend"), "emulate");
}

static int by_time_and_place(const void *left, const void *right)
{
	const struct timed_record *a = left, *b = right;
	return COMPARE(a->time, b->time) ?: COMPARE(a->at, b->at);
}

static void apply_in_order(struct perf_loader *loader)
{
	const struct bytes data = loader->file.data;
	array_sort(&loader->timed, by_time_and_place);
	array_each(timed, &loader->timed) {
		struct perf_record record;
		perf_record_take(&(struct bytes){ timed->at, data.at + data.size - timed->at },
				 &record);
		if (record.header.type == PERF_USER_EVENT_TYPE)
			perf_apply_own(loader, &record);
		else
			perf_apply_sideband(loader, &record);
	}
}

struct error *perf_load(struct recording *recording)
{
	DEINIT(loader_deinit) struct perf_loader loader = { .recording = recording };
	TRY(perf_file_init(&loader.file, recording->perf_data));
	TRY(read_records(&loader));
	read_features(&loader);
	TRY(perf_load_trace(&loader));
	perf_begin_switches(&loader);
	apply_in_order(&loader);
	perf_finish_switches(&loader);
	perf_finish_trace(&loader);
	perf_finish_code(&loader);
	return NULL;
}
