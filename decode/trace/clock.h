/* decode/trace/clock.h: between TSC values, perf's times, and time since the recording began. */
#ifndef DECODE_TRACE_CLOCK_H
#define DECODE_TRACE_CLOCK_H

#include <stdbool.h>
#include <stdint.h>

/* Stands where a TSC is not known. */
enum { NO_TSC = 0 };

/* The earlier of those that are known. */
static inline uint64_t tsc_earlier(uint64_t a, uint64_t b)
{
	return a == NO_TSC || (b != NO_TSC && b < a) ? b : a;
}

/* perf time = zero + (tsc * mult >> shift) */
struct clock {
	uint64_t shift, mult, zero;
	uint64_t start_tsc; /* when the recording began */
};

/* Without a rate, TSC values cannot be shown as times. */
static inline bool clock_has_rate(const struct clock *clock)
{
	return clock->mult != 0;
}

/* These need a rate. */
uint64_t clock_ticks_to_ns(const struct clock *clock, uint64_t ticks);
uint64_t clock_since_start_ns(const struct clock *clock, uint64_t tsc); /* 0 for earlier ones */

/* The last TSC whose time since the start is at most `ns`. */
uint64_t clock_tsc_at_ns(const struct clock *clock, uint64_t ns);

/* NO_TSC for a time of 0, which perf gives to what was there before it began, or without a rate. */
uint64_t clock_tsc_from_perf(const struct clock *clock, uint64_t perf_time);

#endif
