#include "src/record/sink.h"

#include <errno.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <xxhash.h>

#include "base/number.h"
#include "src/record/tsc.h"

enum {
	CLOSING_BYTES = 16 << 10,
	MOST_CREDIT_BYTES = 4 << 20, /* others may be filling the same disk */
	MOST_SPARE_DISK_BYTES = 256 << 20,
	MOST_IMAGE_BYTES = 1 << 30,
	MOST_MESSAGES = 100,
};

enum { RUNNING = 1, ENDED };

struct room {
	uint64_t bytes;
	enum { BY_OPTION, BY_ULIMIT, BY_DISK } bound;
};

struct error *sink_init(struct sink *sink, const char *path, const struct perf_event_attr *attrs,
			size_t attr_count)
{
	sink->out = perf_writer_create(sink->fd, path, attrs, attr_count);
	return image_writer_create(sink->out, &sink->images);
}

void sink_deinit(struct sink *sink)
{
	image_writer_destroy(sink->images);
	perf_writer_destroy(sink->out);
	map_deinit(&sink->said);
	map_deinit(&sink->ended);
}

static void say(struct sink *sink, uint32_t pid, const char *message)
{
	uint64_t time = tsc_to_perf_time(&sink->time, tsc_now());
	perf_write_message(sink->out, (struct own_message){ time, pid, OWN_FROM_RECORDER },
			   message);
	sink->announce(sink->context, message);
}

void sink_say(struct sink *sink, uint32_t pid, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	CLEANUP(free) char *message = xvasprintf(format, args);
	va_end(args);

	uint64_t hash = XXH3_64bits(message, strlen(message));
	if (map_get(&sink->said, hash) || sink->said.count >= MOST_MESSAGES)
		return;
	map_put(&sink->said, hash, true);
	say(sink, pid, message);
}

static void stop(struct sink *sink, const char *cause, const char *remedy)
{
	CLEANUP(free)
	char *message = xasprintf("recording stopped at %s and the program ran on: %s; %s",
				  format_size(perf_writer_size(sink->out) + sink->held_bytes).text,
				  cause, remedy);
	sink->stopped = true;
	sink->credit_bytes = 0;
	say(sink, 0, message);
}

static void narrow(struct room *room, uint64_t total, uint64_t used, int bound)
{
	uint64_t bytes = total > used ? total - used : 0;
	if (bytes < room->bytes)
		*room = (struct room){ bytes, bound };
}

static struct room measure_room(struct sink *sink)
{
	uint64_t owed = sink->held_bytes + image_writer_backlog(sink->images) + CLOSING_BYTES;
	uint64_t used = owed + perf_writer_size(sink->out);

	struct room room = { UINT64_MAX };
	narrow(&room, sink->most_bytes, used, BY_OPTION);
	struct rlimit file_size;
	if (!getrlimit(RLIMIT_FSIZE, &file_size))
		narrow(&room, file_size.rlim_cur, used, BY_ULIMIT);
	struct statvfs disk;
	if (!fstatvfs(sink->fd, &disk) && disk.f_blocks) {
		uint64_t spare = MIN(disk.f_blocks * disk.f_frsize / 20, MOST_SPARE_DISK_BYTES);
		narrow(&room, disk.f_bavail * disk.f_frsize, owed + spare, BY_DISK);
	}
	return room;
}

/* An image counts at its full size until it is compressed, so waiting can make room. */
static struct room find_room(struct sink *sink, uint64_t wanted_bytes)
{
	struct room room = measure_room(sink);
	if (room.bytes >= wanted_bytes)
		return room;
	image_writer_wait(sink->images);
	return measure_room(sink);
}

bool sink_admit(struct sink *sink, uint64_t size)
{
	static const char *const words[][2] = {
		[BY_OPTION] = { "that is the size limit", "raise it with --max-size" },
		[BY_ULIMIT] = { "no file may be larger", "raise 'ulimit -f'" },
		[BY_DISK] = { "the disk is nearly full", "make room, or choose another with -o" },
	};
	if (size > sink->credit_bytes && !sink->stopped) {
		struct room room = find_room(sink, size);
		sink->credit_bytes = MIN(room.bytes, MOST_CREDIT_BYTES);
		if (room.bytes < size)
			stop(sink, words[room.bound][0], words[room.bound][1]);
	}
	if (sink->stopped)
		return false;
	sink->credit_bytes -= size;
	return true;
}

bool sink_store_file(struct sink *sink, int fd, const char *path, struct perf_file_id *id)
{
	struct stat status;
	if (sink->stopped || fstat(fd, &status))
		return false;
	uint64_t most_bytes = MIN(MOST_IMAGE_BYTES, status.st_size);
	uint64_t room_bytes = find_room(sink, most_bytes).bytes;
	sink->credit_bytes = 0;

	CLEANUP(error_destroy)
	struct error *err =
		image_writer_add(sink->images, fd, path, MIN(MOST_IMAGE_BYTES, room_bytes), id);
	static const char outcome[] = "the code that ran is kept, but without names";
	if (err && err->errnum == EFBIG)
		sink_say(sink, 0, "'%s' does not fit in the recording; %s", path, outcome);
	else if (err && err->errnum != ENOEXEC)
		sink_say(sink, 0, "%s; %s", err->message, outcome);
	return !err;
}

void sink_process_began(struct sink *sink, uint32_t pid)
{
	map_put(&sink->ended, pid, RUNNING);
}

void sink_process_ended(struct sink *sink, uint32_t pid, int status, uint64_t tsc)
{
	if (map_get(&sink->ended, pid) == ENDED)
		return;
	map_put(&sink->ended, pid, ENDED);
	struct own_exit body = { tsc_to_perf_time(&sink->time, tsc), pid, status };
	perf_write_own(sink->out, OWN_EXIT, BYTES_OF(body), (struct bytes){ 0 });
}

void sink_flush(struct sink *sink)
{
	CLEANUP(error_destroy) struct error *err = perf_writer_flush(sink->out);
	if (err && !sink->stopped)
		stop(sink, err->message, "choose another place with -o");
}
