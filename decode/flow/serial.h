/* decode/flow/serial.h: a whole stream through one libipt instruction decoder, as in ptxed.
 *
 * It is the check on the rest of the decoder, so it uses none of the flow code: no segments, no
 * recovery and no blocks. It holds a copy of the packets between two losses in memory.
 */
#ifndef DECODE_FLOW_SERIAL_H
#define DECODE_FLOW_SERIAL_H

#include "decode/code/code.h"
#include "decode/trace/recording.h"

enum serial_kind { SERIAL_END, SERIAL_INSTRUCTION, SERIAL_EVENT, SERIAL_ERROR };

struct serial_item {
	enum serial_kind kind;
	const char *name; /* an event's kind, or what an error means */
	int code;	  /* libipt's, or 0 for packets that were lost */
	bool has_ip;
	uint64_t ip;
	bool is_between_threads; /* an event of the CPU's, while tracing is off */
};

/* Only the caller knows whose code comes next. */
typedef struct code_view *(*serial_code_finder)(void *context);

struct serial;

struct serial *serial_create(const struct recording *recording, const struct stream *stream,
			     serial_code_finder find_code, void *context);
void serial_destroy(struct serial *serial);
DEFINE_CLEANUP(struct serial *, serial_destroy)

/* After an error it goes on at the next PSB. libipt reads ahead, so it cannot say which that is:
 * `done_offset` is where the segment of the latest instruction begins, or 0. */
struct serial_item serial_next(struct serial *serial, uint64_t done_offset);

/* Go on at the next PSB, as if there had been an error. */
void serial_skip_segment(struct serial *serial, uint64_t done_offset);

/* About how far into the stream it is. */
uint64_t serial_offset(const struct serial *serial);

/* Whether it reports every event of this kind that the index has. */
bool serial_reports(const struct recording *recording, const char *kind);

#endif
