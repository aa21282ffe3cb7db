/* Ways of entering and leaving functions. Each scene calls mark() where its stack is of interest.
 *
 * usage: stacks [SCENE [COUNT]]
 */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#ifdef __clang__
#define APART static __attribute__((noinline, used))
#else
#define APART static __attribute__((noipa, used))
#endif

/* After a call, this keeps it from being made a jump. */
#define STAY() __asm__ volatile("" ::: "memory")

static int repeats = 1000;
static char *program;
volatile long sink;

APART void mark(void)
{
	sink++;
}

APART void bar(void)
{
	mark();
	STAY();
}

APART void foo(void)
{
	bar();
	STAY();
}

APART void to_foo(void)
{
	foo();
}

APART void tail(void)
{
	for (volatile int turn = 0; turn < repeats; turn++)
		to_foo();
}

static void pong(int left);

APART void ping(int left)
{
	if (left)
		pong(left - 1);
	else
		bar();
}

APART void pong(int left)
{
	sink++;
	ping(left);
}

APART void chain(void)
{
	ping(repeats);
	STAY();
}

APART __attribute__((cold)) void rare(void)
{
	mark();
	STAY();
}

APART void split(int is_rare)
{
	if (is_rare) {
		rare();
		sink += 3;
	}
	mark();
	STAY();
}

APART void cold(void)
{
	for (volatile int turn = 0; turn < repeats; turn++)
		split(turn % 2);
}

APART void chosen(void)
{
	mark();
	STAY();
}

APART void (*choose(void))(void)
{
	return chosen;
}

void by_ifunc(void) __attribute__((ifunc("choose")));

APART long to_library(void)
{
	return random();
}

APART void library(void)
{
	for (volatile int turn = 0; turn < repeats; turn++) {
		sink = rand();
		by_ifunc();
		sink = getppid();
		sink = to_library();
	}
}

void (*volatile pointer)(void) = bar;

APART void to_pointer(void)
{
	pointer();
}

/* With inline thunks, one of them is its first instruction. */
APART void empty(void)
{
	STAY();
}

APART void dispatch(int which)
{
	static void *const volatile labels[] = { &&odd, &&even };
	goto *labels[which];
odd:
	sink++;
even:
	mark();
	STAY();
}

APART void indirect(void)
{
	for (volatile int turn = 0; turn < repeats; turn++) {
		pointer();
		to_pointer();
		dispatch(turn % 2);
		empty();
	}
}

static jmp_buf target;

APART void third(void)
{
	mark();
	longjmp(target, 1);
}

APART void second(void)
{
	third();
	STAY();
}

APART void first(void)
{
	second();
	STAY();
}

APART void leap(void)
{
	for (volatile int turn = 0; turn < repeats; turn++) {
		if (!setjmp(target))
			first();
		mark();
	}
}

/* Every level sets a buffer, and the jump is to the outermost. */
APART void nest(int levels, jmp_buf buffer)
{
	jmp_buf spare;
	if (setjmp(buffer))
		mark();
	else if (levels)
		nest(levels - 1, spare);
	else
		third();
	STAY();
}

APART void leap_tied(void)
{
	for (volatile int turn = 0; turn < repeats; turn++) {
		nest(2, target);
		mark();
	}
}

/* As an interpreter's loop: the level that is jumped to never returns in between. */
APART void evaluate(int levels)
{
	if (levels == 2) {
		for (volatile int turn = 0; turn < repeats; turn++) {
			if (!setjmp(target))
				evaluate(1);
			mark();
		}
	} else if (levels) {
		evaluate(levels - 1);
	} else {
		third();
	}
	STAY();
}

APART void leap_outer(void)
{
	evaluate(3);
	STAY();
}

/* OCaml's exceptions: a handler's address is pushed, and raising returns to it. */
void *trap;
void try_with(void (*body)(void));
void raise_to_trap(void);
void load_first(int *address);
__asm__(".pushsection .text\n"
	".type try_with, @function; try_with: .cfi_startproc\n"
	"push %rbp; lea 1f(%rip), %rax; push %rax; mov %rsp, trap(%rip); call *%rdi; ud2\n"
	"1: call mark; pop %rbp; ret\n"
	".cfi_endproc; .size try_with, . - try_with\n"
	".type raise_to_trap, @function; raise_to_trap: .cfi_startproc\n"
	"mov trap(%rip), %rsp; ret\n"
	".cfi_endproc; .size raise_to_trap, . - raise_to_trap\n"
	".type load_first, @function; load_first: .cfi_startproc\n"
	"movl $1, (%rdi); ret\n"
	".cfi_endproc; .size load_first, . - load_first\n"
	".globl try_with, raise_to_trap, load_first; .popsection");

APART void raising(void)
{
	mark();
	raise_to_trap();
	STAY();
}

APART void ocaml(void)
{
	for (volatile int turn = 0; turn < repeats; turn++)
		try_with(raising);
	STAY();
}

static ucontext_t home, contexts[2];
static int running;

static void make_fiber(int number, void (*body)(void))
{
	static char stacks[2][1 << 16];
	getcontext(&contexts[number]);
	contexts[number].uc_stack =
		(stack_t){ .ss_sp = stacks[number], .ss_size = sizeof(*stacks) };
	contexts[number].uc_link = &home;
	makecontext(&contexts[number], body, 0);
}

APART void descend(int levels, void (*at_bottom)(void))
{
	if (levels)
		descend(levels - 1, at_bottom);
	else
		at_bottom();
	STAY();
}

APART void pass(void)
{
	for (volatile int turn = 0; turn < repeats; turn++) {
		running = !running;
		swapcontext(&contexts[!running], &contexts[running]);
		mark();
	}
}

APART void shallow(void)
{
	descend(0, pass);
	STAY();
}

APART void deep(void)
{
	descend(2, pass);
	STAY();
}

/* Each fiber switches straight to the other, so only one ever waits. */
APART void fibers(void)
{
	make_fiber(0, shallow);
	make_fiber(1, deep);
	for (int i = 0; i < 2; i++) {
		running = i;
		swapcontext(&home, &contexts[i]);
		mark();
	}
	STAY();
}

APART void yield(void)
{
	swapcontext(&contexts[running], &home);
	STAY();
}

APART void eager(void)
{
	for (;;) {
		yield();
		mark();
	}
}

APART void idle(void)
{
	for (;;) {
		yield();
		bar();
	}
}

/* Both wait at one address, and the one that has waited less is taken nearly every time. */
APART void fibers_tied(void)
{
	make_fiber(0, eager);
	make_fiber(1, idle);
	for (int i = -2; i < repeats; i++) {
		running = i == -2 || i % 10 == 9;
		swapcontext(&home, &contexts[running]);
	}
	mark();
	STAY();
}

/* A switch that no name gives away, as coroutine libraries have. */
void switch_stacks(void **from, void *to);
__asm__(".pushsection .text\n"
	".globl switch_stacks; .type switch_stacks, @function; switch_stacks:\n"
	".irp r, rbx, rbp, r12, r13, r14, r15; push %\\r; .endr\n"
	"mov %rsp, (%rdi); mov %rsi, %rsp\n"
	".irp r, r15, r14, r13, r12, rbp, rbx; pop %\\r; .endr\n"
	"ret; .size switch_stacks, . - switch_stacks; .popsection");

static void *outer_stack, *inner_stack;

APART void lap(void)
{
	switch_stacks(&inner_stack, outer_stack);
	STAY();
}

APART void circle(void)
{
	for (;;) {
		lap();
		bar();
	}
}

APART void coroutine(void)
{
	enum { SIZE = 4096, SAVED_REGISTERS = 6 };
	static _Alignas(16) void *stack[SIZE];
	stack[SIZE - 2] = circle;
	inner_stack = &stack[SIZE - 2 - SAVED_REGISTERS];
	for (volatile int turn = 0; turn < repeats; turn++) {
		switch_stacks(&outer_stack, inner_stack);
		mark();
	}
	STAY();
}

static volatile sig_atomic_t signals;

APART void on_signal(int number)
{
	(void)number;
	mark();
	signals++;
}

APART void timer(void)
{
	signal(SIGALRM, on_signal);
	for (volatile int turn = 0; turn < repeats; turn++) {
		signals = 0;
		setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 50 }, NULL);
		while (!signals)
			continue;
		mark();
	}
}

static sigjmp_buf escape;

APART void on_fault(int number)
{
	(void)number;
	mark();
	siglongjmp(escape, 1);
}

APART void fault(void)
{
	signal(SIGSEGV, on_fault);
	for (volatile int turn = 0; turn < repeats; turn++) {
		if (!sigsetjmp(escape, 1))
			load_first(NULL);
		mark();
	}
}

APART void on_mendable(int number, siginfo_t *info, void *context)
{
	enum { RDI = 8 };
	static int room;
	(void)number, (void)info;
	mark();
	((ucontext_t *)context)->uc_mcontext.gregs[RDI] = (greg_t)&room;
}

APART void retry(void)
{
	struct sigaction action = { .sa_sigaction = on_mendable, .sa_flags = SA_SIGINFO };
	sigaction(SIGSEGV, &action, NULL);
	for (volatile int turn = 0; turn < repeats; turn++) {
		load_first(NULL);
		mark();
	}
}

APART void spawn(void)
{
	if (!fork())
		first();
	mark();
	STAY();
}

/* The child jumps to a call that its own trace has not seen. */
APART void processes(void)
{
	if (setjmp(target)) {
		mark();
		execl(program, program, "tail", NULL);
	}
	spawn();
	wait(NULL);
	mark();
	STAY();
}

APART void recursion(void)
{
	descend(repeats, mark);
	STAY();
}

static void right(int levels);

APART void left(int levels)
{
	if (levels) {
		left(levels - 1);
		right(levels - 1);
	}
	STAY();
}

APART void right(int levels)
{
	if (levels) {
		right(levels - 1);
		left(levels - 1);
	}
	STAY();
}

APART void paths(void)
{
	left(repeats);
	STAY();
}

struct scene {
	const char *name;
	void (*play)(void);
	enum { ALWAYS, IF_NAMED, IN_THREAD } when;
};

static const struct scene scenes[] = {
	{ "tail", tail, ALWAYS },
	{ "chain", chain, ALWAYS },
	{ "cold", cold, ALWAYS },
	{ "library", library, ALWAYS },
	{ "indirect", indirect, ALWAYS },
	{ "leap", leap, ALWAYS },
	{ "leap_tied", leap_tied, ALWAYS },
	{ "leap_outer", leap_outer, ALWAYS },
	{ "ocaml", ocaml, ALWAYS },
	{ "fibers", fibers, ALWAYS },
	{ "fibers_tied", fibers_tied, ALWAYS },
	{ "fault", fault, ALWAYS },
	{ "retry", retry, ALWAYS },
	{ "timer", timer, IF_NAMED },
	{ "processes", processes, IF_NAMED },
	{ "paths", paths, IF_NAMED },
	{ "recursion", recursion, IN_THREAD },
	{ "coroutine", coroutine, IN_THREAD },
};

static void *play(void *scene)
{
	((const struct scene *)scene)->play();
	STAY();
	return NULL;
}

/* Such a thread has room for deep recursion, and its trace begins in the middle of a function. */
static void play_in_thread(const struct scene *scene)
{
	pthread_attr_t attributes;
	pthread_t thread;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 1 << 28);
	pthread_create(&thread, &attributes, play, (void *)scene);
	pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
	program = argv[0];
	if (argc > 2)
		repeats = (int)strtol(argv[2], NULL, 10);
	for (size_t i = 0; i < sizeof(scenes) / sizeof(*scenes); i++) {
		if (argc > 1 ? strcmp(argv[1], scenes[i].name) != 0 : scenes[i].when != ALWAYS)
			continue;
		if (scenes[i].when == IN_THREAD)
			play_in_thread(&scenes[i]);
		else
			scenes[i].play();
	}
	return 0;
}
