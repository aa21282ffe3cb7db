/* decode/names/source.h: source files, lines and inlined calls, from an image's DWARF.
 *
 * DWARF is opened by the first call for an image, and a compilation unit is read by the first call
 * that touches it; a search then takes under a microsecond. Any thread may call. What is returned
 * by address lasts while the recording is open. Paths and names are untrusted text.
 */
#ifndef DECODE_NAMES_SOURCE_H
#define DECODE_NAMES_SOURCE_H

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"

struct function;
struct image;

/* An image has one for each path, so they can be compared by address. */
struct source_file {
	struct image *image;
	const char *path; /* without "." or ".."; absolute, unless the build hid its folder */
};

/* Code that came from one line. Where code is inlined, it is the innermost line. */
struct source_row {
	uint64_t offset, end; /* in the image */
	const struct source_file *file;
	uint32_t line;	   /* from 1 */
	bool is_statement; /* where a debugger would stop for the line */
};

/* NULL if no line is known. */
const struct source_row *source_at(struct image *image, uint64_t offset);

struct inlined_call {
	const char *function;		     /* the callee's short name; never NULL */
	const struct source_file *call_file; /* NULL if the call's place is not known */
	uint32_t call_line;
	const struct inlined_call *caller; /* NULL if the call is in function_at's own code */
};

/* The innermost inlined call that `offset` lies in, or NULL. */
const struct inlined_call *source_inlined_at(struct image *image, uint64_t offset);

/* In order of offset; rows do not overlap. The caller frees it with array_deinit. */
struct source_rows {
	struct source_row *at;
	size_t count, capacity;
};

/* The rows of a function, with those of what is inlined into it. Its parts have their own. */
struct source_rows source_rows_of_function(const struct function *function);

/* The rows of a file in all of its image. This reads every unit that names the file. */
struct source_rows source_rows_of_file(const struct source_file *file);

/* The image's file with this `path`, or NULL: a header can have code in many images. */
const struct source_file *source_file_named(struct image *image, const char *path);

enum source_state {
	SOURCE_MISSING,	    /* or unreadable */
	SOURCE_CHANGED,	    /* its checksum is not the one that the compiler noted */
	SOURCE_NEWER,	    /* written after the binary was, so it may have changed */
	SOURCE_CANNOT_TELL, /* there is no checksum, and the binary's age is not known */
	SOURCE_OLDER,	    /* last written before the binary was */
	SOURCE_SAME,	    /* by checksum */
};

struct source_check {
	enum source_state state;
	const char *path; /* where to read it */
};

/* Compare the file on this machine with what was compiled; keep the answer, for this reads it.
 * `elsewhere` is a path to use in place of the file's own, or NULL. `recorded_wall_ns` is when the
 * recording began, counted from the epoch, or 0: the binary is older than that. */
struct source_check source_check(const struct source_file *file, const char *elsewhere,
				 int64_t recorded_wall_ns);

/* To follow the file's name, as in "main.c is newer than the binary". */
const char *source_state_text(enum source_state state);

#endif
