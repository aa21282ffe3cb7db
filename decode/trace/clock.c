#include "decode/trace/clock.h"

#include "base/macros.h"

static uint64_t saturate(unsigned __int128 value)
{
	return MIN(value, UINT64_MAX);
}

uint64_t clock_ticks_to_ns(const struct clock *clock, uint64_t ticks)
{
	return saturate((unsigned __int128)ticks * clock->mult >> clock->shift);
}

uint64_t clock_since_start_ns(const struct clock *clock, uint64_t tsc)
{
	return tsc > clock->start_tsc ? clock_ticks_to_ns(clock, tsc - clock->start_tsc) : 0;
}

uint64_t clock_tsc_at_ns(const struct clock *clock, uint64_t ns)
{
	unsigned __int128 ticks = ((((unsigned __int128)ns + 1) << clock->shift) - 1) / clock->mult;
	return saturate(clock->start_tsc + ticks);
}

uint64_t clock_tsc_from_perf(const struct clock *clock, uint64_t perf_time)
{
	/* `zero` is often negative, so the difference wraps on purpose. */
	int64_t ns = perf_time - clock->zero;
	if (!perf_time || !clock_has_rate(clock) || ns <= 0)
		return NO_TSC;
	return MIN(((unsigned __int128)ns << clock->shift) / clock->mult, INT64_MAX);
}
