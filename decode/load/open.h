/* decode/load/open.h: from a path to a recording. */
#ifndef DECODE_LOAD_OPEN_H
#define DECODE_LOAD_OPEN_H

#include "decode/trace/recording.h"

/* `path` is perf.data, an LLDB bundle, a folder of either, or a pipe ("-" is the standard input).
 * Reads each record's header but few packets. A file that is cut short or damaged opens as far as
 * it goes, with a warning. */
MUST_CHECK struct error *recording_open(const char *path, const struct image_options *options,
					struct recording **out);

#endif
