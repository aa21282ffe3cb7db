#include "ui/label.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

struct label label_printf(const char *format, ...)
{
	struct label label;
	va_list args;
	va_start(args, format);
	vsnprintf(label.text, sizeof(label.text), format, args);
	va_end(args);
	return label;
}

struct label label_time(const struct index *index, uint64_t tsc)
{
	const struct clock *clock = index_clock(index);
	if (tsc == NO_TSC)
		return (struct label){ "" };
	if (!clock_has_rate(clock))
		return label_printf("~%" PRIu64, tsc);

	struct formatted exact = format_milliseconds(clock_since_start_ns(clock, tsc));
	int to_microseconds = strlen(exact.text) - 3;
	return label_printf("~%.*s %s", to_microseconds, exact.text, exact.text + to_microseconds);
}

struct label label_moment(const struct index *index, uint64_t tsc)
{
	struct label time = label_time(index, tsc);
	if (tsc == NO_TSC)
		return time;
	return label_printf(clock_has_rate(index_clock(index)) ? "%s ms" : "TSC %s", time.text);
}

struct label label_duration(const struct index *index, uint64_t ticks)
{
	const struct clock *clock = index_clock(index);
	if (!clock_has_rate(clock))
		return label_count(ticks, "tick");

	struct formatted plain = format_duration(clock_ticks_to_ns(clock, ticks));
	const char *micro = strstr(plain.text, "us");
	if (micro)
		return label_printf("%.*sµs", (int)(micro - plain.text), plain.text);
	return label_printf("%s", plain.text);
}

const char *label_time_heading(const struct index *index)
{
	return clock_has_rate(index_clock(index)) ? "time (ms)" : "TSC";
}

struct label label_thread(const struct index *index, uint32_t thread)
{
	const struct thread_summary *summary = index_thread(index, thread);
	if (summary->tid < 0)
		return label_printf("unknown thread");
	return label_printf("%.64s %d", *summary->comm ? summary->comm : "thread", summary->tid);
}

struct label label_short_count(uint64_t count)
{
	if (count < 10000)
		return label_printf("%s", format_count(count).text);
	double scaled = count / 1e3;
	const char *prefix = "kMGTPE";
	for (; scaled >= 999.5; prefix++)
		scaled /= 1e3;
	return label_printf("%.*f%c", (scaled < 9.995) + (scaled < 99.95), scaled, *prefix);
}

struct label label_count(uint64_t count, const char *noun)
{
	return label_printf("%s %s%s", format_count(count).text, noun, count == 1 ? "" : "s");
}

const char *label_bound(const struct index *index)
{
	return index_is_partial(index) ? ">=" : "";
}
