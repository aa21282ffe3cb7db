/* A call through the PLT, from a function that is inlined. */
#include <stdio.h>

static inline __attribute__((always_inline)) void greet(const char *greeting)
{
	puts(greeting);
}

int main(void)
{
	greet("first");
	greet("second");
	return 0;
}
