/* decode/load/perf_trace.c: the PT streams of a perf.data file, and how to decode them. */
#include <inttypes.h>
#include <stdio.h>

#include "decode/format/packets.h"
#include "decode/load/perf_loader.h"
#include "decode/trace/segment.h"

static const struct perf_event_attr *pt_event(const struct perf_loader *loader)
{
	static const struct perf_event_attr none;
	array_each(event, &loader->file.events)
		if (event->type == loader->pt_info.pmu_type)
			return event;
	return &none;
}

/* libipt needs the ranges only for erratum SKL014. */
static void apply_filters(struct pt_conf_addr_filter *filter, const char *text)
{
	uint64_t first, last;
	for (int used = 0;
	     text && sscanf(text, "%" SCNx64 "-%" SCNx64 "%n", &first, &last, &used) == 2;
	     text += used)
		address_filter_add(filter, first, last);
}

static void apply_settings(struct perf_loader *loader)
{
	const struct perf_pt_info *info = &loader->pt_info;
	struct recording *recording = loader->recording;
	if (info->has_time_zero && info->time.shift < 64 && info->time.mult <= UINT32_MAX)
		recording->clock =
			(struct clock){ info->time.shift, info->time.mult, info->time.zero };

	uint64_t period = pt_event(loader)->config & info->mtc_period_mask;
	recording->pt.mtc_freq =
		period ? (period >> __builtin_ctzll(info->mtc_period_mask)) & 15 : 0;
	recording->pt.cpuid_0x15_eax = info->cpuid_15_eax;
	recording->pt.cpuid_0x15_ebx = info->cpuid_15_ebx;
	recording->pt.nom_freq = info->max_non_turbo_ratio;
	apply_filters(&recording->pt.addr_filter, recording_meta(recording, "address_filters"));
}

/* Tracing that follows tasks starts again at each switch, which writes a TSC packet. */
static void find_scope(struct perf_loader *loader)
{
	struct recording *recording = loader->recording;
	array_each(stream, &recording->streams)
		loader->is_whole_system |= stream->cpu >= 0 && stream->tid == -1;
	recording->traces_kernel = !pt_event(loader)->exclude_kernel;
	uint64_t config = pt_event(loader)->config;
	recording->has_coarse_time = !(config & RTIT_TSC) || !(config & (RTIT_MTC | RTIT_CYC));
	recording->has_blind_switches = loader->is_whole_system && recording->has_coarse_time;
}

void perf_read_aux(struct perf_loader *loader, struct perf_record *record)
{
	struct perf_sample_id id = perf_record_take_id(&loader->file, record);
	struct perf_aux aux;
	BYTES_TAKE(&record->body, &aux);
	if (aux.flags & (PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_PARTIAL))
		array_add(&loader->losses, { id.cpu, id.task.tid, aux.offset + aux.size });
	if (aux.flags & PERF_AUX_FLAG_PARTIAL)
		recording_warn(loader->recording,
			       "this CPU cannot trace while virtualization is on, so the trace has "
			       "gaps; stop any virtual machines, or unload kvm_intel");
}

static int by_buffer_and_offset(const void *left, const void *right)
{
	const struct trace_loss *a = left, *b = right;
	return COMPARE(a->cpu, b->cpu) ?: COMPARE(a->tid, b->tid) ?: COMPARE(a->offset, b->offset);
}

/* A record names a CPU and a thread, but its buffer belongs to only one of them. */
static void sort_losses(struct perf_loader *loader, bool is_per_cpu)
{
	array_each(loss, &loader->losses)
		*(is_per_cpu ? &loss->tid : &loss->cpu) = -1;
	array_sort(&loader->losses, by_buffer_and_offset);
}

/* The first loss in the stream's buffer after `offset`, or UINT64_MAX. */
static uint64_t next_loss(const struct perf_loader *loader, const struct stream *stream,
			  uint64_t offset)
{
	struct trace_loss here = { stream->cpu, stream->cpu >= 0 ? -1 : stream->tid, offset };
	const struct trace_loss *losses = loader->losses.at;
	size_t next = BISECT(i, loader->losses.count, by_buffer_and_offset(&losses[i], &here) > 0);
	bool is_found = next < loader->losses.count && losses[next].cpu == here.cpu &&
			losses[next].tid == here.tid;
	return is_found ? losses[next].offset : UINT64_MAX;
}

/* `next` is the part that follows in the same buffer, or NULL. */
static void append_part(const struct perf_loader *loader, struct stream *stream,
			const struct trace_part *part, const struct trace_part *next)
{
	struct bytes bytes = part->bytes;
	uint64_t offset = part->header.offset;
	/* perf pads each part to eight bytes, even in the middle of a packet. */
	uint64_t written = next ? next->header.offset - offset : bytes.size;
	if (bytes.size - written < 8)
		bytes.size = written;
	bool ends_in_loss = written != bytes.size;

	for (uint64_t loss; (loss = next_loss(loader, stream, offset)) != UINT64_MAX &&
			    loss - offset <= bytes.size;
	     offset = loss) {
		stream_append(stream, bytes_slice(bytes, 0, loss - offset), part->header.reference);
		stream_lose(stream);
		bytes_skip(&bytes, loss - offset);
	}
	stream_append(stream, bytes, part->header.reference);
	if (ends_in_loss)
		stream_lose(stream);
}

static void make_stream(struct perf_loader *loader, const struct trace_part *parts, size_t count)
{
	struct stream *stream = recording_add_stream(
		loader->recording, MAX((int32_t)parts->header.cpu, -1), parts->header.tid);
	stream->is_wrapped = parts->header.offset;
	if (loader->pt_info.snapshot)
		perf_join_snapshots(stream, parts, count);
	else
		for (size_t i = 0; i < count; i++)
			append_part(loader, stream, &parts[i],
				    i + 1 < count ? &parts[i + 1] : NULL);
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

static void make_streams(struct perf_loader *loader)
{
	const struct trace_part *parts = loader->parts.at;
	if (!parts)
		return;
	array_sort(&loader->parts, by_buffer_and_place);
	sort_losses(loader, parts->header.cpu != UINT32_MAX);
	for (size_t first = 0, end = 0; first < loader->parts.count; first = end) {
		while (end < loader->parts.count && same_buffer(&parts[first], &parts[end]))
			end++;
		make_stream(loader, &parts[first], end - first);
	}
}

static struct error *check_decodable(const struct perf_loader *loader)
{
	if (loader->trace_type != PERF_AUXTRACE_INTEL_PT && loader->recording->warnings.count)
		return error_hint(error_new(ERROR_FAILED,
					    "it is cut short or damaged before its trace begins"),
				  "copy it again, or record again");
	if (loader->trace_type != PERF_AUXTRACE_INTEL_PT)
		return error_hint(
			error_new(ERROR_FAILED, "it holds no Intel PT trace"),
			"record with 'ptscope record -- COMMAND' or 'perf record -e intel_pt//u'");

	uint64_t config = pt_event(loader)->config;
	if (config >> RTIT_NO_TNT_AT & 1)
		return error_hint(
			error_new(ERROR_FAILED,
				  "it was recorded with TNT disabled, so nothing says which "
				  "way branches went and it cannot be decoded"),
			"record again without 'notnt'");
	if (config & RTIT_BRANCH_IS_GIVEN && !(config & RTIT_BRANCH))
		recording_warn(
			loader->recording,
			"it was recorded with branch=0, so it has events but no instructions");
	return NULL;
}

struct error *perf_load_trace(struct perf_loader *loader)
{
	TRY(check_decodable(loader));
	apply_settings(loader);
	make_streams(loader);
	find_scope(loader);
	return NULL;
}

/* Rings cover different periods. A thread that has instructions in an old one must not seem to
 * run straight on into a younger one, so the turns that the younger has lost become gaps. */
void perf_finish_trace(struct perf_loader *loader)
{
	struct recording *recording = loader->recording;
	uint64_t oldest = NO_TSC;
	array_each(stream, &recording->streams)
		oldest = tsc_earlier(oldest, stream_tsc_from(recording, stream, 0));

	array_each(stream, &recording->streams) {
		if (!stream->is_wrapped || stream->cpu < 0 || !clock_has_rate(&recording->clock))
			continue;
		const struct turn *turn = schedule_at(stream->schedule, oldest);
		while (turn && turn->owner == OWNER_NONE)
			turn = schedule_next(stream->schedule, turn);
		if (turn && MAX(turn->tsc, oldest) < stream_tsc_from(recording, stream, 0))
			stream_lose_since(stream, MAX(turn->tsc, oldest));
	}
}
