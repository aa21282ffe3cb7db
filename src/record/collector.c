#include "src/record/collector.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "base/array.h"
#include "src/record/kernel.h"
#include "src/record/protocol.h"
#include "src/record/tracee.h"

enum {
	FLUSH_MS = 500,
	GRACE_MS = 250, /* for the command's children to end after it */
	MOST_HELD_BYTES = 32 << 20,

	/* Any type above the kernel's fixed ones will do.  */
	PT_PMU_TYPE = 8,

};

struct collector {
	struct sink sink;
	int epoll, door, control;	/* the last two are -1 once closed */
	ARRAY(struct tracee *) tracees; /* by the descriptor of the line; NULL for others */
	size_t tracee_count;
	uint64_t flush_due_ms;
	bool command_ended;
};

static uint64_t now_ms(const struct collector *collector)
{
	return tsc_to_perf_time(&collector->sink.time, tsc_now()) / 1000000;
}

static void send_news(struct collector *collector, int kind, const char *text)
{
	struct news news = { .kind = kind, .file_bytes = perf_writer_size(collector->sink.out) };
	snprintf(news.text, sizeof(news.text), "%s", text);
	/* While the command runs, ptscope may be suspended and must not hold it up. */
	int flags = kind >= NEWS_FAILED ? 0 : MSG_DONTWAIT;
	if (collector->control >= 0)
		send_with_fd(collector->control, &news, sizeof(news), -1, flags);
}

static void announce(void *context, const char *message)
{
	struct collector *collector = context;
	send_news(collector, collector->sink.stopped ? NEWS_STOPPED : NEWS_MESSAGE, message);
}

static struct error *watch(struct collector *collector, int fd)
{
	struct epoll_event event = { .events = EPOLLIN, .data.fd = fd };
	if (epoll_ctl(collector->epoll, EPOLL_CTL_ADD, fd, &event))
		return error_errno("cannot watch a socket");
	return NULL;
}

static void hang_up(struct collector *collector, int fd)
{
	epoll_ctl(collector->epoll, EPOLL_CTL_DEL, fd, NULL);
	close(fd);
}

static void drop(struct collector *collector, int line, bool is_gone)
{
	tracee_destroy(TAKE(collector->tracees.at[line]), is_gone);
	collector->tracee_count--;
	hang_up(collector, line);
}

static void drain_all(struct collector *collector)
{
	array_each(tracee, &collector->tracees)
		if (*tracee && !tracee_drain(*tracee))
			drop(collector, tracee - collector->tracees.at, false);
}

static void flush_all(struct collector *collector)
{
	drain_all(collector);
	array_each(tracee, &collector->tracees)
		if (*tracee)
			tracee_flush(*tracee);
	sink_flush(&collector->sink);
	collector->flush_due_ms = now_ms(collector) + FLUSH_MS;
}

static struct error *admit(struct collector *collector, uint32_t pid, int *line)
{
	if (*line < 0)
		return error_new(ERROR_FAILED,
				 "too many processes run at once; raise 'ulimit -Hn'");
	TRY(watch(collector, *line));
	while (collector->tracees.count <= (size_t)*line)
		array_add(&collector->tracees, NULL);

	CLEANUP(close) int ring = -1;
	TRY(tracee_create(&collector->sink, pid, &ring, &collector->tracees.at[*line]));
	collector->tracee_count++;
	struct reply reply = { 0 };
	send_with_fd(take_fd(line), &reply, sizeof(reply), ring, MSG_DONTWAIT);
	return NULL;
}

/* As receive_with_fd, without waiting. */
static long receive_request(int socket, struct request *request, int *fd)
{
	memset(request, 0, sizeof(*request));
	long size = receive_with_fd(socket, request, sizeof(*request) - 1, fd, MSG_DONTWAIT);
	return size < 0 && size != -EAGAIN ? 0 : size;
}

static void serve_door(struct collector *collector)
{
	struct request request;
	CLEANUP(close) int line = -1;
	long size = receive_request(collector->door, &request, &line);
	if (!size)
		hang_up(collector, take_fd(&collector->door));
	if (size <= 0)
		return;

	/* A file that is cut short must not have a child without what its parent had mapped. */
	drain_all(collector);
	CLEANUP(error_destroy) struct error *err = admit(collector, request.pid, &line);
	if (err)
		sink_say(&collector->sink, request.pid, "a process is not recorded: %s",
			 err->message);
}

static void serve_line(struct collector *collector, int line)
{
	struct request request;
	CLEANUP(close) int file = -1;
	long size = receive_request(line, &request, &file);
	if (!size || !tracee_drain(collector->tracees.at[line])) {
		drop(collector, line, !size);
		return;
	}
	struct reply reply = { 0 };
	if (request.kind == REQUEST_STORE)
		reply.stored = sink_store_file(&collector->sink, file, request.path, &reply.file);
	if (request.kind == REQUEST_STORE || request.kind == REQUEST_ROOM)
		send_with_fd(line, &reply, sizeof(reply), -1, MSG_DONTWAIT);
}

static void serve_control(struct collector *collector)
{
	struct command_end end;
	if (read(collector->control, &end, sizeof(end)) != sizeof(end)) {
		hang_up(collector, take_fd(&collector->control));
		return;
	}
	drain_all(collector);
	sink_process_ended(&collector->sink, end.pid, end.status, end.tsc);
	collector->command_ended = true;
	collector->flush_due_ms = now_ms(collector) + GRACE_MS;
}

static void serve(struct collector *collector, int fd)
{
	if (fd == collector->door)
		serve_door(collector);
	else if (fd == collector->control)
		serve_control(collector);
	else
		serve_line(collector, fd);
}

/* The traced processes find their lines dead, and run on. */
static void abandon_all(struct collector *collector)
{
	array_each(tracee, &collector->tracees)
		if (*tracee)
			drop(collector, tracee - collector->tracees.at, false);
	if (collector->door >= 0)
		hang_up(collector, take_fd(&collector->door));
}

/* Let ptscope return to the shell, with a file that can be opened. */
static void release_ptscope(struct collector *collector)
{
	image_writer_wait(collector->sink.images);
	sink_flush(&collector->sink);
	send_news(collector, NEWS_LINGERING, "");
	hang_up(collector, take_fd(&collector->control));
}

static bool is_finished(const struct collector *collector)
{
	return collector->door < 0 && !collector->tracee_count &&
	       (collector->command_ended || collector->control < 0);
}

static void collect(struct collector *collector)
{
	while (!is_finished(collector)) {
		int64_t wait_ms = collector->flush_due_ms - now_ms(collector);
		struct epoll_event event;
		if (epoll_wait(collector->epoll, &event, 1, CLAMP(wait_ms, 0, FLUSH_MS)) == 1)
			serve(collector, event.data.fd);

		bool is_due = now_ms(collector) >= collector->flush_due_ms;
		if (is_due || collector->sink.held_bytes > MOST_HELD_BYTES)
			flush_all(collector);
		if (collector->sink.stopped)
			abandon_all(collector);
		if (is_due && collector->command_ended && collector->control >= 0 &&
		    !is_finished(collector))
			release_ptscope(collector);
	}
}

static void write_number(struct perf_writer *out, const char *key, uint64_t value)
{
	CLEANUP(free) char *digits = xasprintf("%" PRIu64, value);
	perf_write_meta(out, key, digits);
}

static void write_description(struct sink *sink, const struct collector_setup *setup)
{
	struct perf_pt_info info = {
		.type = PERF_AUXTRACE_INTEL_PT,
		.pmu_type = PT_PMU_TYPE,
		.time = sink->time,
		.has_time_zero = true,
		.tsc_mask = RTIT_TSC,
		.noretcomp_mask = RTIT_NO_RETURN_COMPRESSION,
		.mtc_mask = RTIT_MTC,
		.mtc_period_mask = 15 << RTIT_MTC_PERIOD_AT,
		.cyc_mask = RTIT_CYC,
	};
	perf_write_pt_info(sink->out, &info);

	CLEANUP(free) char *interval = xasprintf("every %d bytes of trace", STAMP_BYTES);
	perf_write_meta(sink->out, "backend", "emulate");
	perf_write_meta(sink->out, "arch", "x86_64");
	perf_write_meta(sink->out, "version", PACKAGE_VERSION);
	perf_write_meta(sink->out, "command", setup->command);
	perf_write_meta(sink->out, "time_interval", interval);
	write_number(sink->out, "start_wall_ns", setup->start.wall_ns);
	write_number(sink->out, "start_time", setup->start.perf_ns);
}

static struct error *record(struct collector *collector, const struct collector_setup *setup)
{
	static const struct perf_event_attr event = {
		.type = PT_PMU_TYPE,
		.size = sizeof(event),
		.config = RTIT_BRANCH_IS_GIVEN | RTIT_BRANCH | RTIT_TSC,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_IDENTIFIER,
		.exclude_kernel = true,
		.exclude_hv = true,
		.mmap = true,
		.mmap2 = true,
		.comm = true,
		.comm_exec = true,
		.task = true,
		.sample_id_all = true,
	};
	struct sink *sink = &collector->sink;
	TRY(sink_init(sink, setup->path, &event, 1));
	write_description(sink, setup);
	TRY(perf_writer_flush(sink->out));

	collector->epoll = epoll_create1(0);
	TRY(watch(collector, collector->door));
	TRY(watch(collector, collector->control));
	collect(collector);

	image_writer_wait(sink->images);
	perf_write_own(sink->out, OWN_END, (struct bytes){ 0 }, (struct bytes){ 0 });
	sink_flush(sink);
	return NULL;
}

/* A pipe that stayed open here would keep its reader waiting. */
static void close_inherited(const struct collector_setup *setup)
{
	DIR *fds = opendir("/proc/self/fd");
	if (!fds)
		return;
	for (const struct dirent *entry; (entry = readdir(fds));) {
		int fd = atoi(entry->d_name);
		if (fd > STDERR_FILENO && fd != dirfd(fds) && fd != setup->file &&
		    fd != setup->door && fd != setup->control)
			close(fd);
	}
	closedir(fds);

	int null = open("/dev/null", O_RDWR);
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (dup2(null, fd) < 0)
			close(fd);
}

static void detach(const struct collector_setup *setup)
{
	setsid();
	prctl(PR_SET_NAME, "ptscope-collect");
	signal(SIGXFSZ, SIG_IGN);
	close_inherited(setup);

	struct rlimit files;
	if (!getrlimit(RLIMIT_NOFILE, &files))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
}

void become_collector(const struct collector_setup *setup)
{
	detach(setup);
	struct collector collector = {
		.sink = { .time = tsc_calibrate(setup->start),
			  .announce = announce,
			  .context = &collector,
			  .fd = setup->file,
			  .most_bytes = setup->most_bytes },
		.door = setup->door,
		.control = setup->control,
	};
	struct error *err = record(&collector, setup);
	send_news(&collector, err ? NEWS_FAILED : NEWS_FINISHED, err ? err->message : "");
	error_destroy(err);
	array_deinit(&collector.tracees);
	sink_deinit(&collector.sink);
	_exit(EXIT_SUCCESS);
}
