/* src/record/tsc.h: relate the time-stamp counter to perf time, which is CLOCK_MONOTONIC_RAW. */
#ifndef SRC_RECORD_TSC_H
#define SRC_RECORD_TSC_H

#include <stdint.h>

#include "decode/format/perf_format.h"

/* One moment, by three clocks. */
struct moment {
	uint64_t tsc, perf_ns, wall_ns;
};

uint64_t tsc_now(void);
struct moment moment_now(void);

/* Measure the counter's rate since `start`, to about ten parts in a million. Sleeps until `start`
 * is five milliseconds old. */
struct perf_time_conv tsc_calibrate(struct moment start);

uint64_t tsc_to_perf_time(const struct perf_time_conv *conversion, uint64_t tsc);

#endif
