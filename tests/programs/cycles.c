/* cycles KIND [ROUNDS]: run code that has no conditional branch until a signal ends it, and print
 * how often it passed the instruction labelled at_KIND. That happens twice, so that the second time
 * meets code that is already translated. */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

long passes, left;

#define COUNT(kind) "at_" #kind ": incq passes(%rip)\n"
#define DIVIDE "decq left(%rip); xor %eax, %eax; xor %edx, %edx; divq left(%rip)\n"

#define CYCLE(kind, code)                                                             \
	void kind(void);                                                              \
	__asm__(".text; .type " #kind ", @function\n" #kind ":\n" code ".size " #kind \
		", . - " #kind)

CYCLE(recursion, "push %rbp\n" COUNT(recursion) "sub $112, %rsp; call recursion\n");
CYCLE(mutual, COUNT(mutual) "sub $120, %rsp; call 2f; 1: call mutual; 2: jmp 1b\n");
CYCLE(loop, "nop; 1:" COUNT(loop) DIVIDE "jmp 1b\n");
CYCLE(midway, "jmp 2f; 1:" DIVIDE "2:" COUNT(midway) "jmp 1b\n");
CYCLE(lengthy, "nop; 1: .fill 130, 1, 0x90\n" COUNT(lengthy) DIVIDE "pause; jmp 1b\n");
CYCLE(timed, "1:" COUNT(timed) "jmp 1b\n");
CYCLE(alone, "jmp alone\n");

static sigjmp_buf out;

static void leave(int number)
{
	siglongjmp(out, number); /* NOLINT(bugprone-signal-handler) */
}

static void *spin(void *unused)
{
	alone();
	return unused;
}

/* Each sleep gives the other thread a turn. */
static void take_turns(void)
{
	pthread_t thread;
	pthread_create(&thread, NULL, spin, NULL);
	for (int i = 0; i < 5; i++)
		usleep(1000);
}

static void run_once(void (*cycle)(void), long rounds)
{
	left = rounds;
	if (sigsetjmp(out, 1))
		return;
	if (cycle == timed || cycle == alone)
		setitimer(ITIMER_VIRTUAL, &(struct itimerval){ .it_value.tv_usec = 20000 }, NULL);
	cycle();
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} kinds[] = {
		{ "recursion", recursion }, { "mutual", mutual },    { "loop", loop },
		{ "midway", midway },	    { "lengthy", lengthy },  { "timed", timed },
		{ "alone", alone },	    { "turns", take_turns },
	};
	static char stack[1 << 16];
	sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, NULL);
	struct sigaction action = { .sa_handler = leave, .sa_flags = SA_ONSTACK };
	sigaction(SIGSEGV, &action, NULL);
	sigaction(SIGFPE, &action, NULL);
	sigaction(SIGVTALRM, &action, NULL);

	for (size_t i = 0; i < sizeof(kinds) / sizeof(kinds[0]); i++)
		for (int time = 0; time < 2 && !strcmp(argv[1], kinds[i].name); time++)
			run_once(kinds[i].run, argc > 2 ? atol(argv[2]) : 0);
	printf("%ld\n", passes);
	return 0;
}
