#include "src/record/tracee.h"

#include <stdatomic.h>
#include <sys/mman.h>

#include "base/array.h"
#include "base/text.h"
#include "decode/format/pt_writer.h"
#include "src/record/advice.h"
#include "src/record/protocol.h"
#include "src/record/tsc.h"

enum {
	RECORD_BYTES = 256 << 10, /* of packets in one AUXTRACE record, when they come fast */
	OVERHEAD_BYTES = 64,	  /* the most that a record adds to a note's payload */
	ENDING_BYTES = 256,	  /* the most that it takes to close a stream */
};

struct stream {
	struct perf_aux_stream aux;
	struct text packets; /* not yet written */
	bool on;	     /* these three describe the end of the packets */
	uint64_t ip, tsc;
};

struct tracee {
	struct sink *sink;
	uint32_t pid;
	struct ring *ring;
	uint64_t read;
	ARRAY(struct stream) streams;
	size_t latest;	 /* the stream that was used last, which is likely to be used next */
	struct text log; /* an unfinished line */
	bool replaced;	 /* by an exec, so that its last thread lives on */
};

struct error *tracee_create(struct sink *sink, uint32_t pid, int *ring_fd, struct tracee **out)
{
	CLEANUP(close) int fd = memfd_create("ptscope", MFD_CLOEXEC);
	struct ring *ring = MAP_FAILED;
	if (fd >= 0 && !ftruncate(fd, sizeof(*ring)))
		ring = mmap(NULL, sizeof(*ring), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (ring == MAP_FAILED)
		return error_errno("cannot make its buffer");

	sink_process_began(sink, pid);
	*out = xmalloc(sizeof(**out));
	**out = (struct tracee){ .sink = sink, .pid = pid, .ring = ring };
	*ring_fd = take_fd(&fd);
	return NULL;
}

static struct perf_stamp stamp_of(const struct tracee *tracee, uint32_t tid, uint64_t tsc)
{
	return (struct perf_stamp){ tracee->pid, tid, tsc_to_perf_time(&tracee->sink->time, tsc) };
}

static struct stream *find_stream(struct tracee *tracee, uint32_t tid)
{
	for (size_t tried = 0; tried < tracee->streams.count; tried++, tracee->latest++) {
		if (tracee->latest >= tracee->streams.count)
			tracee->latest = 0;
		if (tracee->streams.at[tracee->latest].aux.tid == tid)
			return &tracee->streams.at[tracee->latest];
	}
	tracee->sink->held_bytes += ENDING_BYTES;
	sink_admit(tracee->sink, ENDING_BYTES);
	struct perf_aux_stream aux = { tracee->sink->stream_count++, tid, .cpu = -1 };
	return array_add(&tracee->streams, { .aux = aux });
}

static void flush_stream(struct sink *sink, struct stream *stream)
{
	struct bytes packets = { (uint8_t *)stream->packets.at, stream->packets.length };
	if (!packets.size)
		return;
	perf_write_auxtrace(sink->out, &stream->aux, stream->tsc, packets);
	sink->held_bytes -= packets.size;
	stream->packets.length = 0;
}

static void add_packets(struct sink *sink, struct stream *stream, const void *packets, size_t size)
{
	text_add_bytes(&stream->packets, packets, size);
	sink->held_bytes += size;
	if (stream->packets.length >= RECORD_BYTES)
		flush_stream(sink, stream);
}

/* A thread that was killed or abandoned could not turn tracing off itself. */
static void close_stream(struct sink *sink, struct stream *stream, bool runs_on)
{
	uint8_t packets[ENDING_BYTES];
	struct pt_writer pt = { .at = packets };
	if (stream->on) {
		pt_write_whole_ip(&pt, PT_FUP, stream->ip);
		pt_write_disable(&pt);
	}
	if (runs_on && stream->tsc)
		pt_write_mnt(&pt, REMARK_STOPPED);
	add_packets(sink, stream, packets, pt.at - packets);
	flush_stream(sink, stream);
	text_deinit(&stream->packets);
	sink->held_bytes -= ENDING_BYTES;
}

static void write_exit(struct tracee *tracee, uint32_t tid, uint64_t tsc)
{
	struct perf_stamp stamp = stamp_of(tracee, tid, tsc);
	struct perf_fork body = { tracee->pid, tracee->pid, tid, tid, stamp.time };
	perf_write_stamped(tracee->sink->out, PERF_RECORD_EXIT, 0, BYTES_OF(body), NULL, stamp);
}

static void take_trace(struct tracee *tracee, const struct note *note, const uint8_t *packets)
{
	struct stream *stream = find_stream(tracee, note->tid);
	stream->on = note->value;
	stream->ip = note->address;
	stream->tsc = note->tsc;
	add_packets(tracee->sink, stream, packets, note->size);
}

static void take_fork(struct tracee *tracee, const struct note *note, const uint8_t *payload)
{
	(void)payload;
	struct perf_stamp stamp = stamp_of(tracee, note->value, note->tsc);
	stamp.pid = note->address;
	struct perf_fork body = { tracee->pid, stamp.pid, note->tid, stamp.tid, stamp.time };
	perf_write_stamped(tracee->sink->out, PERF_RECORD_FORK, 0, BYTES_OF(body), NULL, stamp);
}

static void take_name(struct tracee *tracee, const struct note *note, const uint8_t *payload)
{
	CLEANUP(free) char *name = xstrndup((const char *)payload, note->size);
	struct perf_task_id body = { tracee->pid, note->tid };
	perf_write_stamped(tracee->sink->out, PERF_RECORD_COMM,
			   note->value ? PERF_RECORD_MISC_COMM_EXEC : 0, BYTES_OF(body), name,
			   stamp_of(tracee, note->tid, note->tsc));
}

static void take_thread_exit(struct tracee *tracee, const struct note *note, const uint8_t *payload)
{
	(void)payload;
	struct stream *stream = find_stream(tracee, note->tid);
	close_stream(tracee->sink, stream, false);
	*stream = *array_last(&tracee->streams);
	tracee->streams.count--;
	write_exit(tracee, note->tid, note->tsc);
}

static void take_status(struct tracee *tracee, const struct note *note, const uint8_t *payload)
{
	(void)payload;
	sink_process_ended(tracee->sink, note->tid, note->value, note->tsc);
}

static void take_exec(struct tracee *tracee, const struct note *note, const uint8_t *path)
{
	tracee->replaced = true;
	if (note->value == OBSTACLE_NONE || note->value >= OBSTACLE_COUNT)
		return;
	struct advice advice = advise_on_obstacle(note->value);
	sink_say(tracee->sink, tracee->pid, "'%.*s' ran natively and is not recorded: %s; %s",
		 (int)note->size, path, advice.cause, advice.remedy);
}

static void take_map(struct tracee *tracee, const struct note *note, const uint8_t *payload)
{
	struct perf_mmap2 body;
	if (note->size < sizeof(body))
		return;
	memcpy(&body, payload, sizeof(body));
	body.range.pid = tracee->pid;
	body.range.tid = note->tid;
	CLEANUP(free)
	char *path = xstrndup((const char *)payload + sizeof(body), note->size - sizeof(body));
	perf_write_stamped(tracee->sink->out, PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER,
			   BYTES_OF(body), path, stamp_of(tracee, note->tid, note->tsc));
}

static void take_code(struct tracee *tracee, const struct note *note, const uint8_t *code)
{
	struct own_code body = { stamp_of(tracee, 0, note->tsc).time, note->address, tracee->pid };
	perf_write_own(tracee->sink->out, OWN_CODE, BYTES_OF(body),
		       (struct bytes){ code, note->size });
}

static void take_log_line(struct tracee *tracee, uint64_t tsc)
{
	/* Most lines begin with "==PID== " or "--PID-- ". */
	const char *line = text_string(&tracee->log);
	if (strspn(line, "=-") == 2)
		line += strspn(line, "=-0123456789");
	line += *line == ' ';
	if (!*line || !sink_admit(tracee->sink, OVERHEAD_BYTES))
		return;

	struct own_message body = { stamp_of(tracee, 0, tsc).time, tracee->pid, OWN_FROM_VALGRIND };
	perf_write_message(tracee->sink->out, body, line);
	CLEANUP(free) char *advice = advise_on_log(line);
	if (advice)
		sink_say(tracee->sink, tracee->pid, "%s", advice);
}

static void take_log(struct tracee *tracee, const struct note *note, const uint8_t *text)
{
	for (const uint8_t *c = text; c < text + note->size; c++) {
		if (*c != '\n')
			text_add_char(&tracee->log, *c);
		if (*c == '\n' || tracee->log.length == NOTE_MOST_BYTES) {
			take_log_line(tracee, note->tsc);
			tracee->log.length = 0;
		}
	}
}

static void (*const takers[])(struct tracee *, const struct note *, const uint8_t *) = {
	[NOTE_TRACE] = take_trace,   [NOTE_FORK] = take_fork,
	[NOTE_NAME] = take_name,     [NOTE_THREAD_EXIT] = take_thread_exit,
	[NOTE_STATUS] = take_status, [NOTE_EXEC] = take_exec,
	[NOTE_MAP] = take_map,	     [NOTE_CODE] = take_code,
	[NOTE_LOG] = take_log,
};

/* Returns how far the next note is, or 0 if this one cannot be taken. */
static uint64_t take_note(struct tracee *tracee)
{
	uint64_t place = tracee->read % RING_BYTES;
	struct note note;
	memcpy(&note, tracee->ring->data + place, sizeof(note));
	if (note.kind == NOTE_WRAP && place)
		return RING_BYTES - place;
	if (note.kind == NOTE_WRAP || note.kind >= ARRAY_LEN(takers) ||
	    note.size > NOTE_MOST_BYTES || note_span(note.size) > RING_BYTES - place ||
	    !sink_admit(tracee->sink, note.size + OVERHEAD_BYTES))
		return 0;
	takers[note.kind](tracee, &note, tracee->ring->data + place + sizeof(note));
	return note_span(note.size);
}

bool tracee_drain(struct tracee *tracee)
{
	uint64_t written = atomic_load_explicit(&tracee->ring->written, memory_order_acquire);
	while (tracee->read != written) {
		uint64_t span = written - tracee->read <= RING_BYTES ? take_note(tracee) : 0;
		if (!span)
			break;
		tracee->read += span;
	}
	atomic_store_explicit(&tracee->ring->read, tracee->read, memory_order_release);
	if (tracee->read != written && !tracee->sink->stopped)
		sink_say(tracee->sink, tracee->pid,
			 "process %u overwrote the recorder's memory, and is recorded no further",
			 tracee->pid);
	return tracee->read == written;
}

void tracee_flush(struct tracee *tracee)
{
	array_each(stream, &tracee->streams) {
		flush_stream(tracee->sink, stream);
		text_deinit(&stream->packets);
	}
}

void tracee_destroy(struct tracee *tracee, bool is_gone)
{
	bool is_whole = tracee_drain(tracee) && is_gone;
	array_each(stream, &tracee->streams) {
		close_stream(tracee->sink, stream, !is_whole);
		/* A thread that calls exec takes over the leader's tid. */
		if (is_whole && !(tracee->replaced && stream->aux.tid == tracee->pid))
			write_exit(tracee, stream->aux.tid,
				   tracee->replaced ? stream->tsc + 1 : tsc_now());
	}
	array_deinit(&tracee->streams);
	text_deinit(&tracee->log);
	munmap(tracee->ring, sizeof(*tracee->ring));
	free(tracee);
}
