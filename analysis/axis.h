/* analysis/axis.h: where a thread's instructions lie along a line of time, or of instructions.
 *
 * A trace stamps the time only now and then. To give every call a width, the instructions that
 * share a stamp are spread evenly until the next, so a position in time is an estimate: good for
 * drawing, and never for telling what came first. A pause belongs to the instruction before it.
 */
#ifndef ANALYSIS_AXIS_H
#define ANALYSIS_AXIS_H

#include "storage/instructions.h"

struct axis {
	enum axis_unit { AXIS_INSNS, AXIS_TICKS, AXIS_NS } unit;
	double first, end;   /* of the whole recording */
	uint64_t origin_tsc; /* at position 0 */
	double per_tick;
};

/* It counts instructions, each thread its own, unless time is wanted and some thread has it.
 * `last_tsc` is that of the last thing in the recording. */
void axis_init(struct axis *axis, const struct index *index, bool wants_time, uint64_t last_tsc);

/* The functions below need a thread that has a place on the axis. */
bool axis_has_thread(const struct axis *axis, const struct thread_summary *thread);

/* Between positions and stamps, on an axis of time. */
double axis_position_of_tsc(const struct axis *axis, uint64_t tsc);
uint64_t axis_tsc_at(const struct axis *axis, double position);

/* Where instruction `idx` begins; for the thread's insn_count, where the last one ends. */
MUST_CHECK struct error *axis_position(const struct axis *axis, struct index *index,
				       uint32_t thread, uint64_t idx, double *out);

/* How many instructions begin before `position`. It decodes a chunk only if the count would
 * otherwise be wrong by more than `tolerance` along the axis. */
MUST_CHECK struct error *axis_count_before(const struct axis *axis, struct index *index,
					   uint32_t thread, double position, double tolerance,
					   uint64_t *out);

/* The instructions that share a stamp, and the next stamp, or NO_TSC if there is none. */
struct stamp {
	struct tsc_range range;
	uint64_t next_tsc;
	bool ends_in_gap; /* so most of the time until the next stamp may not be theirs */
};

MUST_CHECK struct error *stamp_at(struct index *index, uint32_t thread, uint64_t idx,
				  struct stamp *out);

#endif
