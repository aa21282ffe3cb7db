/* tests/random_recording.h: seeded recordings of every shape, and seeded damage to them. */
#ifndef TESTS_RANDOM_RECORDING_H
#define TESTS_RANDOM_RECORDING_H

#include "tests/synth.h"

struct chance {
	unsigned seed;
	unsigned psb_period; /* in bytes; 0 leaves it to the seed. It changes nothing that runs */
	bool overflows;
};

/* Threads that run, pause, move and jump about, per thread or per CPU, with and without CYC and
 * time, with PSBs and the ends of records anywhere. Without overflows it decodes to its truth. */
struct synth *random_recording(struct chance chance);

/* Change a few bytes, mostly among the packets at the end, and sometimes cut the file short. */
void damage_file(const char *path, unsigned seed);

#endif
