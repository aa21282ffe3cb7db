/* rewrite KIND: run three versions of a function at one address, and print the address and what
 * each returns. They have two, three and again two instructions. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PAGE = 4096, ALL = PROT_READ | PROT_WRITE | PROT_EXEC };

static const uint8_t versions[2][7] = {
	{ 0xb8, 1, 0, 0, 0, 0xc3, 0xcc }, /* mov $1, %eax; ret */
	{ 0x90, 0xb8, 2, 0, 0, 0, 0xc3 }, /* nop; mov $2, %eax; ret */
};

extern uint8_t in_file[];
__asm__(".text; .balign 4096; in_file: mov $1, %eax; ret; int3; .balign 4096");

static int call(const uint8_t *code)
{
	return ((int (*)(void))code)();
}

/* The middle version is entered at its second byte, so the first one's translation is not asked
 * to check itself until its bytes are back. */
static void run_versions(uint8_t *writable, const uint8_t *code, int skip)
{
	printf("%lx", (uintptr_t)code);
	for (int i = 0; i < 3; i++) {
		memcpy(writable, versions[i % 2], sizeof(versions[0]));
		for (int again = 0; again < 2; again++)
			printf(" %d", call(code + i % 2 * skip));
	}
}

int main(int argc, char **argv)
{
	const char *kind = argv[argc - 1];
	if (!strcmp(kind, "file")) {
		call(in_file);
		mprotect(in_file, PAGE, ALL);
		run_versions(in_file, in_file, 0);
	} else if (!strcmp(kind, "shared")) {
		int fd = syscall(SYS_memfd_create, "code", 0);
		if (ftruncate(fd, PAGE))
			return 1;
		run_versions(mmap(NULL, PAGE, PROT_WRITE, MAP_SHARED, fd, 0),
			     mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_SHARED, fd, 0), 0);
	} else {
		uint8_t *code = mmap(NULL, PAGE, ALL, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		run_versions(code, code, !strcmp(kind, "overlapping"));
	}
	return 0;
}
