/* A program whose counts are known. Tests find its lines by the comments at their ends. */
#include <pthread.h>
#include <stdlib.h>

#define APART __attribute__((noinline))

static volatile long sink;

static inline __attribute__((always_inline)) void bump(long by)
{
	sink += by; /* inlined */
}

static APART void spin(long rounds)
{
	while (rounds--)
		sink++; /* hottest */
}

static APART void descend(int depth)
{
	if (depth)
		descend(depth - 1);
	spin(depth == 2 ? 400000 : 100000);
	sink ^= depth; /* after long callees */
}

static int compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static void *work(void *unused)
{
	sink = 7; /* in another thread */
	return unused;
}

int main(int argc, char **argv)
{
	(void)argv;
	int numbers[] = { 3, 1, 4, 1, 5, 9, 2, 6 };
	qsort(numbers, sizeof(numbers) / sizeof(*numbers), sizeof(*numbers), compare);
	bump(numbers[0]); /* first use */
	for (int i = 0; i <= argc; i++) {
		descend(3); /* descent */
		spin(300000);
		bump(i);
	}
	if (argc > 9)
		sink = 9; /* never */

	pthread_t thread;
	return pthread_create(&thread, NULL, work, NULL) || pthread_join(thread, NULL);
}
