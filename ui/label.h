/* ui/label.h: how the explorer words times, counts and threads. */
#ifndef UI_LABEL_H
#define UI_LABEL_H

#include "base/number.h"
#include "storage/index.h"

/* Returned by value, like `struct formatted`. */
struct label {
	char text[96];
};

/* What does not fit is dropped. */
PRINTF(1, 2) struct label label_printf(const char *format, ...);

/* Where the clock has no rate, these are in ticks. The first two are empty for NO_TSC, and have a
 * '~' because a trace gives only the last timestamp before each thing in it. */
struct label label_time(const struct index *index, uint64_t tsc);	/* ~12.099 840 */
struct label label_moment(const struct index *index, uint64_t tsc);	/* ~12.099 840 ms */
struct label label_duration(const struct index *index, uint64_t ticks); /* 310 µs */

/* The heading for a column of label_time. */
const char *label_time_heading(const struct index *index);

/* "worker-1 4412". The name is untrusted, and cut short if it is absurdly long. */
struct label label_thread(const struct index *index, uint32_t thread);

/* In five columns at most: "9,876", "12.3k", "456M" */
struct label label_short_count(uint64_t count);

/* What goes before a total: ">=" while the index is partial, and otherwise nothing. */
const char *label_bound(const struct index *index);

/* "1 gap", "1,204 gaps" */
struct label label_count(uint64_t count, const char *noun);

#endif
