/* src/record/tool/channel.h: this process's end of src/record/protocol.h.
 *
 * Once the collector has hung up, notes are dropped and the program runs on.
 */
#ifndef SRC_RECORD_TOOL_CHANNEL_H
#define SRC_RECORD_TOOL_CHANNEL_H

#include "src/record/protocol.h"
#include "src/record/tool/valgrind.h"

/* Takes `door`. */
void channel_open(int door);

/* In a new child: leave the parent's ring and get another. */
void channel_reopen(void);

int channel_door(void);

/* Wait until the collector has emptied the ring. False if it no longer listens. */
bool channel_await(void);

/* The TSC. Any two readings also differ once they are rounded to nanoseconds. */
uint64_t now(void);

/* Whether the next few notes may have to wait. */
bool channel_is_crowded(void);

/* Waits if the ring is full. A note without a time gets the present. */
void send_note(struct note note, const void *payload);
void send_text(struct note note, const char *text);

/* Have the file `fd` copied into the recording. False if it was not. */
bool store_file(int fd, const char *path, struct perf_file_id *id);

#endif
