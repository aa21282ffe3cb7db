#include "decode/trace/recording.h"

enum { MOST_WARNINGS = 50 };

uint64_t recording_trace_bytes(const struct recording *recording)
{
	uint64_t size = 0;
	array_each(stream, &recording->streams)
		size += stream->size;
	return size;
}

const char *recording_meta(const struct recording *recording, const char *key)
{
	array_each(entry, &recording->meta)
		if (!strcmp(entry->key, key))
			return entry->value;
	return NULL;
}

void recording_set_meta(struct recording *recording, const char *key, const char *value)
{
	enum { MOST_KEYS = 1000 };
	array_each(entry, &recording->meta) {
		if (!strcmp(entry->key, key)) {
			free(entry->value);
			entry->value = xstrdup(value);
			return;
		}
	}
	if (recording->meta.count < MOST_KEYS)
		array_add(&recording->meta, { xstrdup(key), xstrdup(value) });
}

void recording_warn(struct recording *recording, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	CLEANUP(free) char *warning = xvasprintf(format, args);
	va_end(args);

	array_each(earlier, &recording->warnings)
		if (!strcmp(*earlier, warning))
			return;
	if (recording->warnings.count < MOST_WARNINGS)
		array_add(&recording->warnings, TAKE(warning));
}

void recording_set_cpu(struct recording *recording, struct pt_cpu cpu)
{
	struct pt_config *pt = &recording->pt;
	pt->cpu = cpu;
	/* Every model since those that libipt 2.0 knows has had these. */
	if (cpu.vendor == pcv_intel && pt_cpu_errata(&pt->errata, &cpu) < 0)
		pt->errata = (struct pt_errata){ .bdm70 = 1, .skd022 = 1, .apl11 = 1 };
}

static uint64_t owner_key(int32_t cpu, int32_t tid)
{
	return cpu >= 0 ? (uint64_t)1 << 32 | cpu : (uint32_t)tid;
}

static struct schedule *find_schedule(const struct recording *recording, uint64_t key)
{
	return (struct schedule *)map_get(&recording->schedule_by_owner, key);
}

struct schedule *recording_cpu_schedule(const struct recording *recording, int32_t cpu)
{
	return cpu < 0 ? NULL : find_schedule(recording, owner_key(cpu, -1));
}

struct schedule *recording_tid_schedule(const struct recording *recording, int32_t tid)
{
	return find_schedule(recording, owner_key(-1, tid));
}

struct stream *recording_add_stream(struct recording *recording, int32_t cpu, int32_t tid)
{
	struct schedule *schedule = find_schedule(recording, owner_key(cpu, tid));
	if (!schedule) {
		schedule = *array_add(&recording->schedules, xcalloc(1, sizeof(struct schedule)));
		map_put(&recording->schedule_by_owner, owner_key(cpu, tid), (uintptr_t)schedule);
	}
	return array_add(&recording->streams, { .cpu = cpu, .tid = tid, .schedule = schedule });
}

void recording_close(struct recording *recording)
{
	if (!recording)
		return;
	array_each(stream, &recording->streams)
		stream_deinit(stream);
	array_each(schedule, &recording->schedules) {
		schedule_deinit(*schedule);
		free(*schedule);
	}
	array_each(entry, &recording->meta) {
		free(entry->key);
		free(entry->value);
	}
	array_each(warning, &recording->warnings)
		free(*warning);
	array_deinit(&recording->streams);
	array_deinit(&recording->schedules);
	array_deinit(&recording->meta);
	array_deinit(&recording->messages);
	array_deinit(&recording->warnings);
	map_deinit(&recording->schedule_by_owner);
	tasks_deinit(&recording->tasks);
	images_deinit(&recording->images);
	mapped_file_deinit(&recording->converted);
	mapped_file_deinit(&recording->file);
	free(recording->path);
	free(recording);
}
