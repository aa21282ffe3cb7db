#include "src/record/tsc.h"

#include <time.h>

enum { BASELINE_NS = 5000000, TRIES = 16, SHIFT = 30 };

static uint64_t read_clock(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

uint64_t tsc_now(void)
{
	return __builtin_ia32_rdtsc();
}

struct moment moment_now(void)
{
	struct moment best = { 0 };
	uint64_t narrowest = UINT64_MAX;
	for (int i = 0; i < TRIES; i++) {
		uint64_t before = tsc_now();
		uint64_t perf_ns = read_clock(CLOCK_MONOTONIC_RAW);
		uint64_t width = tsc_now() - before;
		if (width >= narrowest)
			continue;
		narrowest = width;
		best = (struct moment){ before + width / 2, perf_ns, read_clock(CLOCK_REALTIME) };
	}
	return best;
}

struct perf_time_conv tsc_calibrate(struct moment start)
{
	struct moment end = moment_now();
	while (end.perf_ns - start.perf_ns < BASELINE_NS) {
		struct timespec rest = { .tv_nsec = BASELINE_NS - (end.perf_ns - start.perf_ns) };
		nanosleep(&rest, NULL);
		end = moment_now();
	}
	struct perf_time_conv conversion = {
		.shift = SHIFT,
		.mult = ((unsigned __int128)(end.perf_ns - start.perf_ns) << SHIFT) /
			(end.tsc - start.tsc),
	};
	conversion.zero = start.perf_ns - tsc_to_perf_time(&conversion, start.tsc);
	return conversion;
}

uint64_t tsc_to_perf_time(const struct perf_time_conv *conversion, uint64_t tsc)
{
	return conversion->zero +
	       (uint64_t)((unsigned __int128)tsc * conversion->mult >> conversion->shift);
}
