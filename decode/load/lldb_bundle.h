/* decode/load/lldb_bundle.h: the trace.json of LLDB's `trace save`, and the files it names. */
#ifndef DECODE_LOAD_LLDB_BUNDLE_H
#define DECODE_LOAD_LLDB_BUNDLE_H

#include "decode/load/loose.h"

/* Whether a file begins like a JSON object. */
bool lldb_bundle_is(struct bytes file);

/* Fill `out` from `json`, which was read from `path`. A module that cannot be used is a warning. */
MUST_CHECK struct error *lldb_bundle_read(struct bytes json, const char *path, struct loose *out);

#endif
