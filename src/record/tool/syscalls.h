/* src/record/tool/syscalls.h: watch the program's system calls, and divert two of the core's. */
#ifndef SRC_RECORD_TOOL_SYSCALLS_H
#define SRC_RECORD_TOOL_SYSCALLS_H

#include "src/record/tool/valgrind.h"

/* The callbacks of VG_(needs_syscall_wrapper). */
void before_syscall(ThreadId id, UInt number, UWord *args, UInt count);
void after_syscall(ThreadId id, UInt number, UWord *args, UInt count, SysRes result);

/* Send Valgrind's log to the recording. The channel must be open. */
void divert_log(void);

#endif
