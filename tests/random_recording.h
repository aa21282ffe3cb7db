/* tests/random_recording.h: seeded recordings of every shape, and seeded damage to them. */
#ifndef TESTS_RANDOM_RECORDING_H
#define TESTS_RANDOM_RECORDING_H

#include "tests/synth.h"

/* Threads that run, pause and move, per thread or per CPU, with and without CYC and time, with
 * PSBs and the ends of records anywhere. It decodes without an error. */
struct synth *random_recording(unsigned seed);

/* Change a few bytes, mostly among the packets at the end, and sometimes cut the file short. */
void damage_file(const char *path, unsigned seed);

#endif
