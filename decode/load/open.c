#include "decode/load/open.h"

#include "decode/format/newer_packets.h"
#include "decode/load/input.h"
#include "decode/load/perf_load.h"
#include "decode/trace/segment.h"

/* A thread's stream has an owner even if the side band never mentions it. */
static void find_owners(struct recording *recording)
{
	array_each(stream, &recording->streams) {
		if (stream->cpu >= 0 || stream->tid == -1 || stream->schedule->turns.count)
			continue;
		struct perf_task_id id = { UINT32_MAX, stream->tid };
		schedule_start(recording_tid_schedule(recording, stream->tid), NO_TSC, -1,
			       tasks_thread(&recording->tasks, id, -1));
	}
	recording->unknown_thread = tasks_add_unknown(&recording->tasks);
}

/* The time of the first packet or of the first thing that happened to a thread. */
static uint64_t find_start(const struct recording *recording)
{
	uint64_t start = NO_TSC;
	array_each(stream, &recording->streams)
		start = tsc_earlier(start, stream_tsc_from(recording, stream, 0));
	array_each(thread, &recording->tasks.threads)
		if ((*thread)->events.count)
			start = tsc_earlier(start, (*thread)->events.at[0].tsc);
	return start;
}

struct error *recording_open(const char *path, const struct image_options *options,
			     struct recording **out)
{
	CLEANUP(recording_close) struct recording *recording = xcalloc(1, sizeof(*recording));
	recording->images.options = *options;
	pt_config_init(&recording->pt);
	recording->pt.decode.callback = newer_packets_remove;
	TRY(input_open(recording, path));
	recording->images.recording_fingerprint = recording->fingerprint;

	TRY(error_context(perf_load(recording), "cannot read '%s'", path));
	find_owners(recording);
	tasks_freeze(&recording->tasks);
	recording->clock.start_tsc = find_start(recording);
	*out = TAKE(recording);
	return NULL;
}
