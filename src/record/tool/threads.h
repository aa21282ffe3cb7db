/* src/record/tool/threads.h: turn each thread's tracing on and off as Valgrind schedules it. */
#ifndef SRC_RECORD_TOOL_THREADS_H
#define SRC_RECORD_TOOL_THREADS_H

#include "src/record/tool/valgrind.h"

/* Follows threads, forks and signals from here on. */
void threads_init(void);

/* Each of these leaves tracing off in every thread. */
void thread_translates(ThreadId id);
void thread_enters_syscall(ThreadId id, unsigned number);
void thread_leaves_syscall(ThreadId id);

/* The running thread, whose tracing is off, is about to wait for the collector. */
void thread_awaits_collector(void);

#endif
