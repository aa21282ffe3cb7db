#include "src/record/tool/channel.h"

#include <stdatomic.h>

enum {
	DRAIN_BYTES = RING_BYTES / 4,
	LEAST_TICKS = 16,
	/* Linux's values, which Valgrind's headers lack. */
	SOCK_SEQPACKET = 5,
	MSG_DONTWAIT = 0x40,
};

static int door = -1, line = -1;
static uint32_t pid;
static struct ring *ring; /* NULL once the collector is gone */
static uint64_t written;

uint64_t now(void)
{
	static uint64_t last;
	uint64_t tsc = __builtin_ia32_rdtsc();
	last = MAX(tsc, last + LEAST_TICKS);
	return last;
}

static void hang_up(void)
{
	if (ring)
		VG_(am_munmap_valgrind)((Addr)ring, VG_PGROUNDUP(sizeof(*ring)));
	if (line >= 0)
		VG_(close)(line);
	ring = NULL;
	line = -1;
}

static bool send_request(int socket, enum request_kind kind, const char *path, int fd)
{
	static struct request request;
	request.kind = kind;
	request.pid = pid;
	SizeT length = VG_(strlcpy)(request.path, path, sizeof(request.path));
	SizeT size = offsetof(struct request, path) + MIN(length + 1, sizeof(request.path));
	long sent =
		send_with_fd(socket, &request, size, fd, kind == REQUEST_DRAIN ? MSG_DONTWAIT : 0);
	return sent > 0 || sent == -VKI_EAGAIN;
}

static bool receive_reply(struct reply *reply, int *fd)
{
	return receive_with_fd(line, reply, sizeof(*reply), fd, 0) == sizeof(*reply);
}

/* Hangs up if there is no reply. */
static bool ask(enum request_kind kind, const char *path, int fd, struct reply *reply)
{
	int no_fd;
	if (ring && !(send_request(line, kind, path, fd) && receive_reply(reply, &no_fd)))
		hang_up();
	return ring;
}

static struct ring *receive_ring(void)
{
	struct reply reply;
	int fd;
	if (!receive_reply(&reply, &fd) || fd < 0)
		return NULL;
	SysRes mapped = VG_(am_shared_mmap_file_float_valgrind)(
		VG_PGROUNDUP(sizeof(*ring)), VKI_PROT_READ | VKI_PROT_WRITE, fd, 0);
	VG_(close)(fd);
	return sr_isError(mapped) ? NULL : (struct ring *)sr_Res(mapped);
}

void channel_reopen(void)
{
	hang_up();
	pid = VG_(getpid)();
	written = 0;

	int ends[2] = { -1, -1 };
	if (KERNEL(socketpair, VKI_AF_UNIX, SOCK_SEQPACKET, 0, ends))
		return;
	bool sent = send_request(door, REQUEST_JOIN, "", ends[1]);
	VG_(close)(ends[1]);
	line = VG_(safe_fd)(ends[0]);
	if (!sent || !(ring = receive_ring()))
		hang_up();
}

void channel_open(int inherited_door)
{
	door = VG_(safe_fd)(inherited_door);
	channel_reopen();
}

int channel_door(void)
{
	return door;
}

bool channel_await(void)
{
	struct reply reply;
	return ask(REQUEST_ROOM, "", -1, &reply);
}

static uint64_t room_bytes(void)
{
	return RING_BYTES - (written - atomic_load_explicit(&ring->read, memory_order_acquire));
}

bool channel_is_crowded(void)
{
	return ring && room_bytes() < 2 * NOTE_MOST_BYTES;
}

static bool await_room(uint64_t size)
{
	while (room_bytes() < size)
		if (!channel_await())
			return false;
	return true;
}

static struct note *next_place(void)
{
	return (struct note *)&ring->data[written % RING_BYTES];
}

void send_note(struct note note, const void *payload)
{
	tl_assert(note.size <= NOTE_MOST_BYTES);
	uint64_t before = written, span = note_span(note.size);
	uint64_t rest = RING_BYTES - written % RING_BYTES;
	note.tsc = note.tsc ?: now();
	if (!ring || !await_room(span > rest ? rest + span : span))
		return;
	if (span > rest) {
		*next_place() = (struct note){ .kind = NOTE_WRAP };
		written += rest;
	}

	*next_place() = note;
	VG_(memcpy)(next_place() + 1, payload, note.size);
	written += span;
	atomic_store_explicit(&ring->written, written, memory_order_release);
	if (before / DRAIN_BYTES != written / DRAIN_BYTES &&
	    !send_request(line, REQUEST_DRAIN, "", -1))
		hang_up();
}

void send_text(struct note note, const char *text)
{
	note.size = VG_(strnlen)(text, NOTE_MOST_BYTES);
	send_note(note, text);
}

bool store_file(int fd, const char *path, struct perf_file_id *id)
{
	struct reply reply = { 0 };
	if (!ask(REQUEST_STORE, path, fd, &reply) || !reply.stored)
		return false;
	*id = reply.file;
	return true;
}
