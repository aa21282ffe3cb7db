/* src/record/tool/registers.h: keep the registers exact wherever an instruction can fault.
 *
 * By default VEX lets most registers lag, so a program that resumes after a fault, as a garbage
 * collector does, goes wrong. It also drops loads and divisions whose results are unused, and with
 * them their faults. Its one mode without these flaws writes every register after every
 * instruction. We ask for that, and then take out the writes that nothing can observe.
 */
#ifndef SRC_RECORD_TOOL_REGISTERS_H
#define SRC_RECORD_TOOL_REGISTERS_H

#include "src/record/tool/valgrind.h"

void drop_unseen_writes(IRSB *block);

#endif
