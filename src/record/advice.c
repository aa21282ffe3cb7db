#include "src/record/advice.h"

#include <seccomp.h>
#include <stdlib.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "src/record/protocol.h"

static const struct advice obstacles[OBSTACLE_COUNT] = {
	[OBSTACLE_NO_INTERPRETER] = { "its interpreter or loader does not exist",
				      "check its #! line, or the output of 'readelf -l'" },
	[OBSTACLE_PRIVILEGED] = { "it is setuid, setgid or has capabilities, which emulation "
				  "cannot give it",
				  "record a plain copy of it, as the user that it needs to be" },
	[OBSTACLE_UNREADABLE] = { "it may be run but not read",
				  "record it as a user who can read it" },
	[OBSTACLE_32_BIT] = { "it is a 32-bit program, and the emulator runs only 64-bit ones",
			      "build it without -m32" },
	[OBSTACLE_FOREIGN] = { "it is not an x86 program", "build it for x86-64" },
	[OBSTACLE_SANITIZER] = { "it is built with ASan, TSan or MSan, whose shadow memory "
				 "collides with Valgrind",
				 "build it without -fsanitize=address, thread or memory" },
	[OBSTACLE_VALGRIND] = { "it is a Valgrind tool, and so is the emulator",
				"record the program without Valgrind" },
	[OBSTACLE_NO_PROC] = { "/proc is not mounted, and Valgrind needs it",
			       "mount it with 'mount -t proc proc /proc'" },
};

struct advice advise_on_obstacle(enum obstacle obstacle)
{
	return obstacles[obstacle];
}

static char *missing_syscall(const char *number)
{
	CLEANUP(free) char *name = seccomp_syscall_resolve_num_arch(SCMP_ARCH_X86_64, atoi(number));
	return xasprintf("Valgrind lacks the system call %s, so it failed with ENOSYS; if the "
			 "program has no fallback, build ptscope with a newer Valgrind",
			 name ?: number);
}

static char *missing_instruction(const char *bytes)
{
	if (!strncmp(bytes, "0x62 ", strlen("0x62 ")))
		return xstrdup("Valgrind cannot run AVX-512 instructions, so one raised SIGILL; "
			       "build with -march=x86-64-v3 or -mno-avx512f");
	return xasprintf("Valgrind does not know the instruction %s, so it raised SIGILL; if it is "
			 "valid, build for an older processor, as with -march=x86-64-v3",
			 bytes);
}

#define GAVE_UP                                                                              \
	"Valgrind gave up, through no fault of the program; for its log, run 'ptscope sql' " \
	"with 'select * from messages'"

#define NO_FP_TRAPS                                                                    \
	"Valgrind ignores feenableexcept, so floating-point errors raised no SIGFPE; " \
	"test the results with isfinite() instead"

#define NO_FLUSHING                                                                 \
	"Valgrind does not flush denormal numbers to zero, so results may differ; " \
	"if that matters, build without -ffast-math"

static const struct symptom {
	const char *mark;
	const char *advice;		   /* or else: */
	char *(*advise)(const char *rest); /* given what follows the mark */
} symptoms[] = {
	{ "unhandled amd64-linux syscall: ", .advise = missing_syscall },
	{ "unhandled instruction bytes: ", .advise = missing_instruction },
	{ "Use --max-threads=", "Valgrind ended the program, which has more threads than it had "
				"room for; record with a larger --max-threads" },
	{ "VG_N_SEGMENTS is too low", "Valgrind ended the program, which has more than 30,000 "
				      "memory mappings; record a smaller case" },
	{ "memory management: out of memory", "Valgrind ran out of memory and ended the program; "
					      "raise 'ulimit -v', or record a smaller case" },
	{ "Unmasking x87 FP exceptions", NO_FP_TRAPS },
	{ "Unmasking SSE FP exceptions", NO_FP_TRAPS },
	{ "Setting %mxcsr.", NO_FLUSHING },
	{ LOG_ROUNDING, "Valgrind ignores fesetround in SSE arithmetic, which rounded to nearest; "
			"do not trust results or branches that depend on the last bit" },
	{ LOG_NO_ROOM,
	  "Valgrind has under 64 GiB of addresses for the program's mappings, so a large "
	  "mmap failed; have the program reserve less" },
	{ LOG_NAMELESS_EXEC,
	  "Valgrind cannot fexecve a memfd or a deleted file, so that failed with "
	  "ENOENT; run the program from a file that has a name" },
	{ LOG_ROUNDS, "a loop with no way out was not recorded in full; its rounds are counted in "
		      "the gaps named missing_rounds" },
	{ "the 'impossible' happened", GAVE_UP },
	{ "): Assertion '", GAVE_UP },
	{ "Valgrind has to exit now", GAVE_UP },
	{ "EXEC FAILED", GAVE_UP },
};

char *advise_on_log(const char *line)
{
	for (const struct symptom *s = symptoms; s < symptoms + ARRAY_LEN(symptoms); s++) {
		const char *found = strstr(line, s->mark);
		if (found)
			return s->advice ? xstrdup(s->advice) : s->advise(found + strlen(s->mark));
	}
	return NULL;
}
