/* decode/load/input.h: from what the user named to a perf.data file that can be mapped. */
#ifndef DECODE_LOAD_INPUT_H
#define DECODE_LOAD_INPUT_H

#include "decode/trace/recording.h"

/* Set the recording's path, file, fingerprint and perf_data. `path` may be a file, a folder or a
 * pipe. What is not plain perf.data is converted, once, into the cache. */
MUST_CHECK struct error *input_open(struct recording *recording, const char *path);

#endif
