/* Transfers that are hard to follow in code without names or unwind tables.
 *
 * usage: nameless SCENE
 */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

#define APART static __attribute__((noinline, used))

/* After a call, this keeps it from being made a jump. */
#define STAY() __asm__ volatile("" ::: "memory")

enum { REPEATS = 1000 };

volatile long sink;
static jmp_buf target;
static void *builtin_target[5];

APART void mark(void)
{
	sink++;
}

APART void by_library(void)
{
	longjmp(target, 1);
}

APART void by_builtin(void)
{
	__builtin_longjmp(builtin_target, 1);
}

APART void through(void (*volatile next)(void))
{
	next();
	STAY();
}

APART void leap(void)
{
	for (volatile int turn = 0; turn < REPEATS; turn++) {
		if (!setjmp(target))
			through(by_library);
		mark();
	}
}

APART void builtin_leap(void)
{
	for (volatile int turn = 0; turn < REPEATS; turn++) {
		if (!__builtin_setjmp(builtin_target))
			through(by_builtin);
		mark();
	}
}

static volatile int skipped_bytes;

APART void on_illegal(int number, siginfo_t *info, void *context)
{
	enum { RIP = 16 };
	(void)number;
	(void)info;
	((ucontext_t *)context)->uc_mcontext.gregs[RIP] += skipped_bytes;
}

APART void illegal(void)
{
	__asm__ volatile("ud2; .fill 64, 1, 0x90");
}

/* The handler sends the thread on to the next instruction, or further. */
APART void skip(void)
{
	struct sigaction action = { .sa_sigaction = on_illegal, .sa_flags = SA_SIGINFO };
	sigaction(SIGILL, &action, NULL);
	for (volatile int turn = 0; turn < REPEATS; turn++) {
		skipped_bytes = turn % 2 ? 2 : 40;
		illegal();
		mark();
	}
}

static ucontext_t outer, inner;

APART void yield(void)
{
	swapcontext(&inner, &outer);
	STAY();
}

APART void work(void)
{
	yield();
	mark();
	STAY();
}

APART void fiber(void)
{
	for (;;)
		work();
}

APART void fibers(void)
{
	static char stack[1 << 16];
	getcontext(&inner);
	inner.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	makecontext(&inner, fiber, 0);
	for (volatile int turn = 0; turn <= REPEATS; turn++)
		swapcontext(&outer, &inner);
}

/* Code that calls its argument. */
static void *generate(void)
{
	static const unsigned char code[] = { 0x50, 0xff, 0xd7, 0x58, 0xc3 };
	void *page = mmap(NULL, sizeof(code), PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	return memcpy(page, code, sizeof(code));
}

static void (*volatile generated)(void (*)(void));

APART void fresh_pages(void)
{
	for (volatile int turn = 0; turn < REPEATS; turn++) {
		generated = generate();
		generated(mark);
	}
}

APART void dispatch(void (*next)(void))
{
	generated(next);
}

APART void again(void)
{
	dispatch(mark);
	STAY();
}

/* Generated code is entered by a jump while it is already running, as in V8. */
APART void reenter(void)
{
	generated = generate();
	for (volatile int turn = 0; turn < REPEATS; turn++)
		dispatch(again);
}

APART void descend(int levels)
{
	if (levels)
		descend(levels - 1);
	STAY();
}

APART void *dive(void *unused)
{
	descend(1000000);
	return unused;
}

APART void deep_thread(void)
{
	pthread_attr_t attributes;
	pthread_t thread;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 1 << 28);
	pthread_create(&thread, &attributes, dive, NULL);
	pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*play)(void);
	} scenes[] = {
		{ "leap", leap },
		{ "builtin_leap", builtin_leap },
		{ "skip", skip },
		{ "fibers", fibers },
		{ "fresh_pages", fresh_pages },
		{ "reenter", reenter },
		{ "deep_thread", deep_thread },
	};
	for (size_t i = 0; argc > 1 && i < sizeof(scenes) / sizeof(*scenes); i++)
		if (!strcmp(argv[1], scenes[i].name))
			scenes[i].play();
	return 0;
}
