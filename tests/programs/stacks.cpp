// Exceptions. Each scene calls mark() where its stack is of interest.
#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif

// After a call, this keeps it from being made a jump.
#define STAY() __asm__ volatile("" ::: "memory")

volatile int sink, repeats = 1000;

APART void mark()
{
	sink = 1;
}

struct guard {
	APART ~guard()
	{
		mark();
		STAY();
	}
};

APART void third()
{
	guard held;
	if (repeats)
		throw 1;
}

APART void second()
{
	guard held;
	third();
}

APART void first()
{
	guard held;
	second();
}

APART void again()
{
	try {
		first();
	} catch (int) {
		mark();
		throw;
	}
}

APART void rethrow()
{
	for (int i = 0; i < repeats; i++) {
		try {
			again();
		} catch (int) {
			mark();
		}
	}
}

// Only the outermost level catches, and it never returns in between.
APART void nest(int levels)
{
	guard held;
	for (int i = 0; levels == 2 && i < repeats; i++) {
		try {
			nest(1);
		} catch (int) {
			mark();
		}
	}
	if (levels == 1)
		nest(0);
	if (!levels)
		throw 1;
}

int main()
{
	rethrow();
	nest(2);
	return 0;
}
