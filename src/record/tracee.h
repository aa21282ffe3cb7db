/* src/record/tracee.h: turn the notes of one traced process into records.
 *
 * A tracee lasts from a fork or an exec to the next exec or the exit. Its ring is in the
 * program's memory, so nothing read from there is trusted.
 */
#ifndef SRC_RECORD_TRACEE_H
#define SRC_RECORD_TRACEE_H

#include "src/record/sink.h"

struct tracee;

/* Borrows `sink`. *ring_fd is for the process to map, and the caller closes it. */
MUST_CHECK struct error *tracee_create(struct sink *sink, uint32_t pid, int *ring_fd,
				       struct tracee **out);

/* Empty the ring. False if it is damaged, or if the recording has stopped. */
bool tracee_drain(struct tracee *tracee);

/* Write the packets that were held back to make larger records. */
void tracee_flush(struct tracee *tracee);

/* Drain and flush, and end each stream with tracing off. `is_gone` if the process has hung up,
 * rather than being left to run on. */
void tracee_destroy(struct tracee *tracee, bool is_gone);

#endif
