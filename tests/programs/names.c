/* Code of every shape that needs a name: parts, aliases, inlined calls, ifuncs and stubs. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))
#define INLINED static inline __attribute__((always_inline))

void complain(int value);
int known_name(const char *text);
void discarded(void);

volatile int sink;

INLINED void innermost(int value)
{
	sink = value * 7;
}

INLINED void middle(int value)
{
	innermost(value + sink);
	sink++;
}

APART __attribute__((cold)) void complain(int value)
{
	fprintf(stderr, "%d\n", value);
}

APART static int guarded(int value)
{
	middle(value);
	puts("guarded");
	if (sink == 12345) {
		complain(value);
		complain(sink);
		sink = value;
	}
	return sink + value;
}

APART int known_name(const char *text)
{
	return strlen(text);
}

int __known(const char *text) __attribute__((alias("known_name")));
int old(const char *text) __attribute__((weak, alias("known_name")));

APART static int chosen(int value)
{
	return value + sink;
}

__attribute__((used)) static int (*choose(void))(int)
{
	return chosen;
}

int dispatched(int value) __attribute__((ifunc("choose")));

/* --gc-sections drops this, but not its lines, which then cover the program's first pages. */
void discarded(void)
{
#pragma GCC unroll 3000
	for (int i = 0; i < 3000; i++)
		sink = i;
}

int (*volatile pointer)(const char *) = known_name;
void (*volatile release)(void *);

int main(int argc, char **argv)
{
	/* A function that is called and has its address taken goes in .plt.got. */
	release = free;
	free(strdup(argv[0]));
	sink = guarded(argc) + dispatched(argc) + pointer(argv[0]);
	return 0;
}
