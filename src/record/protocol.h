/* src/record/protocol.h: how the emulator, inside each traced process, talks to the collector.
 *
 * Every traced process inherits one socket, the door. After a fork or an exec it makes a line of
 * its own, a socket pair, and passes one end through the door. The collector answers with a ring
 * in shared memory. All that is recorded goes through the ring, where it outlives a SIGKILL; the
 * line carries requests, and its closing tells each side that the other is gone. None of this
 * needs a path or a permission, so it survives a change of user or of namespace.
 */
#ifndef SRC_RECORD_PROTOCOL_H
#define SRC_RECORD_PROTOCOL_H

#include "decode/format/own_format.h"

/* Given to the emulator as "DOOR:PATH": a descriptor and the program to run. The words after its
 * options are the program's argv, argv[0] included. */
#define LAUNCH_VARIABLE "PTSCOPE_LAUNCH"

/* Valgrind's core starts only if this is set. It never runs the launcher. */
#define LAUNCHER_SETTING "VALGRIND_LAUNCHER=/proc/self/exe"

/* Lines that the emulator adds to Valgrind's log, for the collector to explain. */
#define LOG_ROUNDING "ptscope: the SSE rounding mode was changed"
#define LOG_ROUNDS "ptscope: rounds of a loop without packets are left out"
#define LOG_NO_ROOM "ptscope: no addresses were free for a large mapping"
#define LOG_NAMELESS_EXEC "ptscope: execveat failed for a file without a name"

enum {
	RING_BYTES = 2 << 20,
	NOTE_MOST_BYTES = 8192, /* of payload */
	STAMP_BYTES = 128,	/* of packets, after which the time is stamped and they are sent */
};

/* The counts only grow; their remainders are places in `data`. */
struct ring {
	_Alignas(64) _Atomic uint64_t written;
	_Alignas(64) _Atomic uint64_t read;
	_Alignas(64) uint8_t data[RING_BYTES];
};

enum note_kind {
	NOTE_WRAP,	  /* the next note is at the start of the ring */
	NOTE_TRACE,	  /* packets; if `value`, tracing is still on and has reached `address` */
	NOTE_FORK,	  /* `tid` was made by thread `value` of process `address` */
	NOTE_NAME,	  /* a string; `value` if an exec gave it */
	NOTE_THREAD_EXIT, /* no payload */
	NOTE_STATUS,	  /* process `tid` ended, and wait(2) gives `value` */
	NOTE_EXEC,	  /* the path that is run next; `value` is its enum obstacle */
	NOTE_MAP,	  /* struct perf_mmap2 and a path */
	NOTE_CODE,	  /* the bytes at `address` */
	NOTE_LOG,	  /* a piece of Valgrind's log */
};

/* A note and its payload are contiguous, and start at a multiple of the note's size. */
struct note {
	uint32_t kind, size;
	uint32_t tid, value;
	uint64_t tsc, address;
};

static inline uint64_t note_span(uint32_t payload_size)
{
	return (payload_size + 2 * sizeof(struct note) - 1) & -sizeof(struct note);
}

enum request_kind {
	REQUEST_JOIN,  /* through the door, with the line; the reply comes with the ring */
	REQUEST_DRAIN, /* the ring is filling; there is no reply */
	REQUEST_ROOM,  /* the ring is full; the reply comes when it is not */
	REQUEST_STORE, /* with an open file, to be copied before the reply */
};

struct request {
	uint32_t kind, pid;
	char path[4096]; /* sent as far as its NUL */
};

struct reply {
	uint64_t stored; /* whether the file was */
	struct perf_file_id file;
};

#endif
