/* decode/trace/schedule.h: whose instructions a stream holds at each time.
 *
 * A CPU's schedule comes from switch records. Where they contradict each other, one was lost, and
 * the owner is not known. A thread's schedule follows its tid's reuse, and its moves among CPUs.
 */
#ifndef DECODE_TRACE_SCHEDULE_H
#define DECODE_TRACE_SCHEDULE_H

#include "decode/trace/tasks.h"

enum owner {
	OWNER_KNOWN,
	OWNER_UNKNOWN, /* something ran */
	OWNER_NONE,    /* nothing that was being traced should have run */
};

/* It lasts until the next. */
struct turn {
	uint64_t tsc;
	const struct thread *thread; /* if the owner is unknown: one with its code, or NULL */
	int32_t cpu;
	enum owner owner;
};

/* A zeroed one is empty. Tell it of each change in order of time. */
struct schedule {
	ARRAY(struct turn) turns;
	struct turn overall; /* all that can be said without a time; valid if there are turns */
};

/* `thread` runs from now on, and this says nothing about what ran before. */
void schedule_start(struct schedule *schedule, uint64_t tsc, int32_t cpu,
		    const struct thread *thread);

/* `from` leaves the CPU to `to`. Either is NULL if it is not traced, or not named. */
void schedule_switch(struct schedule *schedule, uint64_t tsc, int32_t cpu,
		     const struct thread *from, const struct thread *to);

/* `suspect`, or anything if that is NULL, may have run in the latest turn. There must be one. */
void schedule_doubt(struct schedule *schedule, const struct thread *suspect);

/* Records were lost just before `tsc`. */
void schedule_lose(struct schedule *schedule, uint64_t tsc, int32_t cpu);

void schedule_deinit(struct schedule *schedule);

/* The turn at `tsc`, or the first; NULL if there are none. */
const struct turn *schedule_at(const struct schedule *schedule, uint64_t tsc);

/* All that can be said of something that ran at an unknown time in this range: the first turn of
 * its only owner, or else `overall`. There must be turns. */
const struct turn *schedule_throughout(const struct schedule *schedule, uint64_t tsc,
				       uint64_t until_tsc);

/* NULL after the last. */
const struct turn *schedule_next(const struct schedule *schedule, const struct turn *turn);

#endif
