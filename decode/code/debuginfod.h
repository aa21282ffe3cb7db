/* decode/code/debuginfod.h: files from the servers in DEBUGINFOD_URLS, if that is set. */
#ifndef DECODE_CODE_DEBUGINFOD_H
#define DECODE_CODE_DEBUGINFOD_H

#include "base/file.h"
#include "decode/format/build_id.h"

enum served_file { SERVED_EXECUTABLE, SERVED_DEBUGINFO };

/* Map the file, after downloading it if need be. The error's errnum is ENOENT if no server is set
 * up or none has it. What a server sends is not checked. */
MUST_CHECK struct error *debuginfod_map(const struct build_id *id, enum served_file which,
					struct mapped_file *out);

/* Changes with the list of servers, and when the client's cache gains or loses the file. */
uint64_t debuginfod_stamp(const struct build_id *id, enum served_file which);

#endif
