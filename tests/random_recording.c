#include "tests/random_recording.h"

#include <fcntl.h>

#include "tests/unit.h"

enum { THREADS = 3, CPUS = 3, FIRST_TID = 100 };

static const char *random_label(unsigned *seed)
{
	static const char *const labels[] = { "main",	    "main_loop", "after_parse",
					      "after_leaf", "parse",	 "parse_loop",
					      "compute",    "leaf",	 "after_syscall" };
	return labels[rand_r(seed) % ARRAY_LEN(labels)];
}

static void take_turn(struct synth *synth, unsigned *seed, bool is_per_cpu, bool overflows)
{
	int tid = FIRST_TID + rand_r(seed) % THREADS;
	if (is_per_cpu)
		synth_script(synth, "cpu %d; switch %d", rand_r(seed) % CPUS, tid);
	else
		synth_script(synth, "select %d", tid);
	for (int runs = 1 + rand_r(seed) % 3; runs--;) {
		synth_script(synth, "run %d", 1 + rand_r(seed) % 400);
		if (rand_r(seed) % 3 == 0)
			synth_script(synth, "cut %d", rand_r(seed) % 20);
		if (overflows && rand_r(seed) % 4 == 0)
			synth_script(synth, "ovf %s", random_label(seed));
		if (runs && rand_r(seed) % 3 == 0)
			continue;
		synth_script(synth, "pause; wait %d", 1 + rand_r(seed) % 2000);
		/* To a stack, this is a signal, a longjmp or a switch of fibers. */
		if (rand_r(seed) % 2)
			synth_script(synth, "goto %s", random_label(seed));
	}
	if (is_per_cpu)
		synth_script(synth, "switch 0");
}

struct synth *random_recording(struct chance chance)
{
	unsigned seed = chance.seed;
	static const char *const shapes[] = { "", "set untimed", "cpu 0", "set cpu-wide; cpu 0" };
	static const unsigned psb_periods[] = { 1, 60, 150, 4096 };
	struct synth *synth = synth_create();
	const char *shape = shapes[seed % 4];
	synth_script(synth, "set seed %u; set psb-period %u; %s; %s", seed,
		     chance.psb_period ?: psb_periods[seed / 4 % 4],
		     seed / 16 % 2 && seed % 4 != 1 ? "set cyc" : "", shape);
	synth_script(synth, "process %d; thread %d; fork %d", FIRST_TID, FIRST_TID + 1,
		     FIRST_TID + 2);
	for (int turn = 0; turn < 12; turn++)
		take_turn(synth, &seed, strstr(shape, "cpu"), chance.overflows);
	return synth;
}

void damage_file(const char *path, unsigned seed)
{
	CLEANUP(close) int fd = open(path, O_WRONLY | O_CLOEXEC);
	off_t size = lseek(fd, 0, SEEK_END);
	for (int changes = 1 + rand_r(&seed) % 8; size && changes--;) {
		uint8_t byte = rand_r(&seed);
		off_t reach = rand_r(&seed) % 8 ? size / 4 + 1 : size;
		assert_int_equal(pwrite(fd, &byte, 1, size - 1 - rand_r(&seed) % reach), 1);
	}
	if (size && rand_r(&seed) % 8 == 0)
		assert_int_equal(ftruncate(fd, rand_r(&seed) % size), 0);
}
