/* decode/load/perf_inflate.h: the compressed records of `perf record -z`. */
#ifndef DECODE_LOAD_PERF_INFLATE_H
#define DECODE_LOAD_PERF_INFLATE_H

#include "base/error.h"
#include "base/reader.h"

bool perf_is_compressed(struct bytes file);

/* Write a copy of `file` with its records unpacked to the empty file `fd`. */
MUST_CHECK struct error *perf_inflate(struct bytes file, int fd);

#endif
