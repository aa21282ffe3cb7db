/* limits KIND: do something that works natively, and not on Valgrind's processor. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <fcntl.h>
#include <fenv.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>
#include <xmmintrin.h>

static int reserve(size_t size, int flags, int fd)
{
	return mmap(NULL, size, PROT_NONE, flags | MAP_NORESERVE, fd, 0) == MAP_FAILED;
}

static int run_from_memory(char **argv)
{
	int fd = memfd_create("true", 0);
	sendfile(fd, open("/bin/true", O_RDONLY), NULL, 1 << 30);
	return fexecve(fd, argv, environ);
}

/* These work, or fail, as they do natively. */
static int behave(char **argv)
{
	fesetround(FE_TONEAREST);
	reserve(1ul << 30, MAP_PRIVATE | MAP_ANONYMOUS, -1);
	reserve(1ul << 60, MAP_PRIVATE | MAP_ANONYMOUS, -1);
	reserve(1ul << 30, MAP_PRIVATE, 99);
	reserve(1ul << 30, MAP_PRIVATE, open("/", O_RDONLY));
	execveat(AT_FDCWD, "/nonexistent", argv, environ, 0);
	return 0;
}

int main(int argc, char **argv)
{
	const char *kind = argc > 1 ? argv[1] : "";
	if (!strcmp(kind, "reserve"))
		return reserve(200ul << 30, MAP_PRIVATE | MAP_ANONYMOUS, -1);
	if (!strcmp(kind, "memfd"))
		return run_from_memory(argv) != 0;
	if (!strcmp(kind, "traps"))
		return feenableexcept(FE_DIVBYZERO) < 0;
	if (!strcmp(kind, "rounding"))
		return fesetround(FE_UPWARD);
	if (!strcmp(kind, "flush"))
		_MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
	return behave(argv);
}
