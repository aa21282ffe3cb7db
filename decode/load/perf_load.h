/* decode/load/perf_load.h: fill a recording from perf.data, whoever wrote it. */
#ifndef DECODE_LOAD_PERF_LOAD_H
#define DECODE_LOAD_PERF_LOAD_H

#include "decode/trace/recording.h"

/* Reads recording->perf_data, which the recording goes on borrowing from. */
MUST_CHECK struct error *perf_load(struct recording *recording);

#endif
