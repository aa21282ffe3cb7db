/* decode/format/own_format.h: what ptscope adds to perf.data. doc/format.md describes it in prose.
 *
 * Released layouts never change: add a kind, or add fields to the end of a fixed-size body.
 * The emulator includes this file, so it needs no C library.
 */
#ifndef DECODE_FORMAT_OWN_FORMAT_H
#define DECODE_FORMAT_OWN_FORMAT_H

#include "decode/format/perf_format.h"

enum { OWN_FORMAT_VERSION = 1 };

#define OWN_SIGNATURE "ptscope" /* eight bytes, with its NUL */

/* Begins the body of a PERF_USER_EVENT_TYPE record, which stock perf skips. */
struct own_header {
	char signature[8];
	uint32_t kind;
	uint32_t size; /* of what follows, without the padding to eight bytes */
};

enum { OWN_MAX_SIZE = 65528 - sizeof(struct perf_event_header) - sizeof(struct own_header) };

/* Times are perf times, as in the kernel's records. */
enum own_kind {
	OWN_BEGIN = 1, /* struct own_begin; the first of our records */
	OWN_END = 2,   /* empty; a recording without it was cut short */
	OWN_META = 3,  /* a key and a value, each ending in NUL */
	OWN_IMAGE = 4, /* struct own_image, then the path and a NUL */
	OWN_IMAGE_DATA =
		5,	 /* struct own_image_data, then the next part of the image's zstd frames */
	OWN_CODE = 6,	 /* struct own_code, then the bytes */
	OWN_MESSAGE = 7, /* struct own_message, then a line of text and a NUL */
	OWN_EXIT = 8,	 /* struct own_exit */
};

struct own_begin {
	uint32_t version, reserved;
};

/* Before an image's path, these name its debug file and its perf map, which have its `file`. */
#define OWN_DEBUG_PREFIX "[debug]"
#define OWN_NAMES_PREFIX "[names]"

/* The contents of a file. It serves each mapping record with the same path and `file`, before or
 * after it. A recorder tells two versions of one inode apart by `generation`. */
struct own_image {
	uint32_t image, reserved; /* a number of the writer's choice, for OWN_IMAGE_DATA */
	uint64_t size;		  /* unpacked */
	struct perf_file_id file; /* as in MMAP2, build id and all; zero for MMAP */
};

struct own_image_data {
	uint32_t image, reserved;
};

/* Code that was generated or rewritten. From `time`, it covers whatever `address` held before,
 * until a later mapping or OWN_CODE covers it in turn. A child inherits it at fork. */
struct own_code {
	uint64_t time, address;
	uint32_t pid, reserved;
};

enum own_message_source {
	OWN_FROM_RECORDER =
		1, /* something was not recorded, or behaved differently; always shown */
	OWN_FROM_VALGRIND = 2, /* Valgrind's log */
};

struct own_message {
	uint64_t time;
	uint32_t pid; /* 0 if it concerns no one process */
	uint32_t source;
};

struct own_exit {
	uint64_t time;
	uint32_t pid;
	int32_t status; /* as from wait(2) */
};

/* The emulator says why tracing is off in MNT packets, which decoders pass over. Each lies between
 * a TIP.PGD and the next TIP.PGE, or before the first, and holds from the TSC packet before it.
 * The low byte of the payload is an own_remark, and the other seven are its value. */
enum own_remark {
	REMARK_SYSCALL = 1,	   /* in the system call whose x86-64 number is the value */
	REMARK_TRANSLATING = 2,	   /* Valgrind is translating code */
	REMARK_LOCK_WAIT = 3,	   /* ready to run, and waiting for Valgrind's lock */
	REMARK_SIGNAL = 4,	   /* the value is REMARK_SIGNAL_VALUE */
	REMARK_FAULT_ADDRESS = 5,  /* after REMARK_SIGNAL: si_addr, sign-extended from 56 bits */
	REMARK_REDIRECT = 6,	   /* Valgrind ran code of its own, which is not traced */
	REMARK_STOPPED = 7,	   /* recording stopped here and the program ran on */
	REMARK_RECORDER_WAIT = 8,  /* waiting for the recorder to write the trace or copy a file */
	REMARK_MISSING_ROUNDS = 9, /* a loop went round this many times more than the packets say */
};

enum remark_signal_flag {
	REMARK_SIGNAL_FATAL = 1, /* it killed the process; otherwise a handler runs next */
	REMARK_SIGNAL_FAULT = 2, /* raised by the instruction at the FUP, which did not retire */
};

#define REMARK_SIGNAL_VALUE(number, flags, si_code) \
	((uint64_t)(uint8_t)(number) | (uint64_t)(flags) << 8 | (uint64_t)(uint32_t)(si_code) << 16)

#endif
