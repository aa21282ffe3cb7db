/* tests/synth.h: small recordings, made with libipt's encoder from assembly that really is there.
 *
 * The code is tests/programs/toy.S, embedded in each recording with its symbols. Tests name its
 * labels and say which way each branch goes.
 */
#ifndef TESTS_SYNTH_H
#define TESTS_SYNTH_H

#include <stdint.h>

#include "storage/index.h"

struct synth;

/* A recording in a folder of its own, with a 1 GHz TSC. Failures fail the test. */
struct synth *synth_create(void);

/* Remove the folder. Close the index first. */
void synth_destroy(struct synth *synth);

/* Add lines of script, formatted as by printf; synth_script.c describes the language. */
PRINTF(2, 3) void synth_script(struct synth *synth, const char *format, ...);

/* Finish the file, once, and return its path. */
const char *synth_path(struct synth *synth);

/* Finish the file and open it. */
struct index *synth_open(struct synth *synth);

/* The address of a label of the toy program. */
uint64_t synth_address(const struct synth *synth, const char *label);

/* The addresses that `run` lines executed in a thread, and how many. */
const uint64_t *synth_truth(const struct synth *synth, int32_t tid, size_t *count);

#endif
