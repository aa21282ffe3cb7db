/* src/record/kernel.h: system calls for code that also runs in the emulator, without a C library.
 *
 * Each returns a negative errno on failure.
 */
#ifndef SRC_RECORD_KERNEL_H
#define SRC_RECORD_KERNEL_H

#include <asm/unistd.h>
#include <stddef.h>

static inline long kernel_call(long number, long a, long b, long c, long d)
{
	register long r10 __asm__("r10") = d;
	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(a), "S"(b), "d"(c), "r"(r10)
			 : "rcx", "r11", "memory");
	return number;
}

/* KERNEL(close, fd): up to four arguments, which are integers or pointers. */
#define KERNEL(name, ...) KERNEL_PADDED(__NR_##name, __VA_ARGS__, 0, 0, 0, 0)
#define KERNEL_PADDED(number, a, b, c, d, ...) \
	kernel_call(number, (long)(a), (long)(b), (long)(c), (long)(d))

/* Send one message on a socket, with the descriptor `fd` unless that is negative. */
long send_with_fd(int socket, const void *bytes, size_t size, int fd, int flags);

/* Receive one message and return its size. *fd is the descriptor that came with it, or -1. */
long receive_with_fd(int socket, void *bytes, size_t size, int *fd, int flags);

#endif
