/* src/record/tool/cycles.h: find code that goes round without a packet.
 *
 * A decoder binds an event to the first time that it meets the event's address, so it would skip
 * every round of `for (;;)`, or of a function that does nothing but call itself. Such a cycle is
 * known once the last of its blocks is translated, and other code pays nothing at run time.
 */
#ifndef SRC_RECORD_TOOL_CYCLES_H
#define SRC_RECORD_TOOL_CYCLES_H

#include "src/record/tool/valgrind.h"

void cycles_init(void);

/* Take note of a block that is being translated. Returns true if its last instruction is the one
 * direct jump or call that stands for a cycle, and so has to count the rounds. */
bool cycles_add_block(const IRSB *block);

#endif
