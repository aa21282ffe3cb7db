/* decode/perf_trace.c: the PT streams of a perf.data file, and the settings to decode them with. */
#include "decode/perf_loader.h"

static uint64_t pt_event_config(const struct perf_loader *loader)
{
	array_each(event, &loader->file.events)
		if (event->type == loader->pt_info.pmu_type)
			return event->config;
	return 0;
}

static void apply_settings(struct perf_loader *loader)
{
	const struct perf_pt_info *info = &loader->pt_info;
	struct recording *recording = loader->recording;
	if (info->has_time_zero && info->time.shift < 64 && info->time.mult <= UINT32_MAX)
		recording->clock =
			(struct clock){ info->time.shift, info->time.mult, info->time.zero };

	uint64_t period = pt_event_config(loader) & info->mtc_period_mask;
	recording->pt.mtc_freq =
		period ? (period >> __builtin_ctzll(info->mtc_period_mask)) & 15 : 0;
	recording->pt.cpuid_0x15_eax = info->cpuid_15_eax;
	recording->pt.cpuid_0x15_ebx = info->cpuid_15_ebx;
	recording->pt.nom_freq = info->max_non_turbo_ratio;
}

static int by_buffer_and_place(const void *left, const void *right)
{
	const struct trace_part *a = left, *b = right;
	return COMPARE(a->header.index, b->header.index) ?: COMPARE(a->bytes.at, b->bytes.at);
}

static bool same_buffer(const struct trace_part *a, const struct trace_part *b)
{
	return a->header.index == b->header.index && a->header.cpu == b->header.cpu &&
	       (a->header.cpu != UINT32_MAX || a->header.tid == b->header.tid);
}

/* `next` is the part that follows in the same buffer, or NULL. */
static void append_part(struct stream *stream, const struct trace_part *part,
			const struct trace_part *next)
{
	struct bytes bytes = part->bytes;
	/* perf pads each part to eight bytes, even in the middle of a packet. */
	uint64_t written = next ? next->header.offset - part->header.offset : bytes.size;
	if (bytes.size - written < 8)
		bytes.size = written;
	stream_append(stream, bytes, part->header.reference);
	if (written > bytes.size)
		stream_lose(stream);
}

static void make_streams(struct perf_loader *loader)
{
	array_sort(&loader->parts, by_buffer_and_place);
	struct stream *stream = NULL;
	array_each(part, &loader->parts) {
		stream = stream
				 ?: recording_add_stream(loader->recording,
							 MAX((int32_t)part->header.cpu, -1),
							 part->header.tid);
		bool goes_on = part != array_last(&loader->parts) && same_buffer(part, part + 1);
		append_part(stream, part, goes_on ? part + 1 : NULL);
		if (!goes_on)
			stream = NULL;
	}
}

struct error *perf_load_trace(struct perf_loader *loader)
{
	const struct recording *recording = loader->recording;
	if (loader->trace_type != PERF_AUXTRACE_INTEL_PT && recording->warnings.count)
		return error_hint(error_new(ERROR_FAILED,
					    "it is cut short or damaged before its trace begins"),
				  "copy it again, or record again");
	if (loader->trace_type != PERF_AUXTRACE_INTEL_PT)
		return error_hint(
			error_new(ERROR_FAILED, "it holds no Intel PT trace"),
			"record with 'ptscope record -- COMMAND' or 'perf record -e intel_pt//u'");
	apply_settings(loader);
	make_streams(loader);
	return NULL;
}
