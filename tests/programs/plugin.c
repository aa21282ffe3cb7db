/* A library in two versions, chosen by defining NAME and ROUNDS. */
#ifndef NAME
#define NAME first
#define ROUNDS 1
#endif

int work(void);

static int NAME(int value)
{
	return value + 1;
}

int work(void)
{
	int value = 0;
	for (int i = 0; i < ROUNDS; i++)
		value = NAME(value);
	return value;
}
