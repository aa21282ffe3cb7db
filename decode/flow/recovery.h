/* decode/flow/recovery.h: go on after an error, without waiting for the next PSB.
 *
 * It reads packets without the code, and reports the times and events that they hold, until one
 * gives an address that has code. A made-up PSB there lets libipt start again.
 */
#ifndef DECODE_FLOW_RECOVERY_H
#define DECODE_FLOW_RECOVERY_H

#include "decode/flow/flow_log.h"
#include "decode/format/packet_clock.h"

enum { RECOVERY_MAX_PSB_SIZE = 64 };

struct recovery {
	struct flow_log *log;
	uint8_t *packets;
	size_t size;

	struct pt_packet_decoder *decoder; /* made at the first error */
	size_t offset;
	bool is_catching_up; /* over packets that libipt has read */
	uint64_t diversions;
	struct packet_clock clock;
	uint64_t last_ip;
	enum pt_exec_mode mode;
	enum { FUP_IS_ASYNC, FUP_RESUMES, FUP_IS_BOUND } next_fup;
	bool in_async; /* a FUP at `async_ip` awaits its TIP */
	uint64_t async_ip;
};

/* `packets` is the segment, with RECOVERY_MAX_PSB_SIZE bytes before it; both get overwritten. */
void recovery_init(struct recovery *recovery, struct flow_log *log, uint8_t *packets, size_t size);
void recovery_deinit(struct recovery *recovery);

/* libipt failed with `unread` as its next packet. Returns the made-up PSB, or NULL if the segment
 * ends first. */
uint8_t *recovery_resume(struct recovery *recovery, const uint8_t *unread);

#endif
