/* faults KIND: die at the instruction labelled at_KIND, which follows that labelled before_KIND.
 * A second argument makes it happen in a thread. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define FAULT(kind, instruction)                                         \
	static void kind(void)                                           \
	{                                                                \
		__asm__ volatile("mov $16, %%edi; mov $1, %%eax\n"       \
				 "before_" #kind ": xor %%ecx, %%ecx\n"  \
				 "at_" #kind ": " instruction "\n"       \
				 "xor %%eax, %%eax; xor %%edx, %%edx" :: \
					 : "rax", "rcx", "rdx", "rdi");  \
	}

FAULT(store, "mov %%eax, (%%rdi)")
FAULT(unused_load, "mov (%%rdi), %%eax")
FAULT(division, "div %%ecx")
FAULT(null_call, "call *%%rcx")
FAULT(illegal, "ud2")
FAULT(avx512, ".byte 0x62, 0xf1, 0x7d, 0x48, 0xef, 0xc0")

static char *page;

static void unprotect(int number)
{
	(void)number;
	mprotect(page, 4096, PROT_WRITE); /* NOLINT(bugprone-signal-handler) */
}

/* Goes on after its fault, as a garbage collector does. Stale registers would change the sum. */
static void resumed(void)
{
	page = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	signal(SIGSEGV, unprotect);
	long sum = 0;
	__asm__ volatile("jmp 1f\n1: add $40, %0; mov %0, (%1); add $2, %0"
			 : "+r"(sum)
			 : "r"(page)
			 : "memory");
	printf("%ld\n", sum);
}

static void *run(void *name)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} kinds[] = {
		{ "store", store },	{ "unused_load", unused_load }, { "division", division },
		{ "illegal", illegal }, { "avx512", avx512 },		{ "resumed", resumed },
		{ "abort", abort },	{ "null_call", null_call },
	};
	for (size_t i = 0; i < sizeof(kinds) / sizeof(kinds[0]); i++)
		if (!strcmp(name, kinds[i].name))
			kinds[i].run();
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;
	if (argc == 2)
		run(argv[1]);
	else if (argc == 3 && !pthread_create(&thread, NULL, run, argv[1]))
		pthread_join(thread, NULL);
	return 0;
}
