/* src/record/tool/rlimits.h: give the program the resource limits that it would have natively.
 *
 * Valgrind caps the stack at 16 MiB, lowers the hard limit on open files to the soft one, refuses
 * to change it, and forgets at an exec what the program has set.
 */
#ifndef SRC_RECORD_TOOL_RLIMITS_H
#define SRC_RECORD_TOOL_RLIMITS_H

#include "src/record/tool/valgrind.h"

/* Before the core lays out the stack and reserves its descriptors, and after. */
void limits_prepare(void);
void limits_init(void);

/* Correct the outcome of a prlimit on this process. `wanted` and `old` may be 0. */
void limits_after_call(ThreadId id, UWord resource, Addr wanted, Addr old);

/* Make the limits real, for an exec. */
void limits_hand_over(void);

#endif
