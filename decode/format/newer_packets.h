/* decode/format/newer_packets.h: get past packets that the installed libipt does not know.
 *
 * Event Trace (CFE, EVD), trigger tracing (TRIG) and the blocks of PEBS-via-PT (BBP, BIP, BEP) add
 * to a trace without changing its flow. Skipping their bytes is not enough: some claim the next
 * FUP, which libipt would take for an interrupt, and a BIP looks like a TNT. So they are edited
 * out.
 */
#ifndef DECODE_FORMAT_NEWER_PACKETS_H
#define DECODE_FORMAT_NEWER_PACKETS_H

#include <intel-pt.h>

/* A pt_config's decode callback. It rewrites the packets from `at` to the next PSB in place, so
 * a decoder that has it must be given a writable copy of the trace. */
int newer_packets_remove(struct pt_packet_unknown *unknown, const struct pt_config *config,
			 const uint8_t *at, void *context);

#endif
