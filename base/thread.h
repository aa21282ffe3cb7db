/* base/thread.h: threads that leave signals from outside to the first one. */
#ifndef BASE_THREAD_H
#define BASE_THREAD_H

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

/* Sets errno if it fails. */
static inline bool thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
	sigset_t outside, before;
	sigfillset(&outside);
	sigdelset(&outside, SIGSEGV);
	sigdelset(&outside, SIGBUS);
	pthread_sigmask(SIG_BLOCK, &outside, &before);
	errno = pthread_create(thread, NULL, run, argument);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return !errno;
}

#endif
