/* decode/format/packet_clock.h: the time that TSC, TMA, MTC, CYC and CBR packets give.
 *
 * libipt does not expose its clock, so walks that read packets themselves keep this one, which
 * must agree with it to the tick. SDM, "Tracking Time": the crystal clock counter (CTC) runs at
 * CPUID.15H's ratio to the TSC; TMA ties the two, MTC gives 8 bits of it, and CYC counts on.
 */
#ifndef DECODE_FORMAT_PACKET_CLOCK_H
#define DECODE_FORMAT_PACKET_CLOCK_H

#include <intel-pt.h>
#include <stdbool.h>

/* A zeroed one, with `config` set, is as at a PSB. */
struct packet_clock {
	const struct pt_config *config;
	uint64_t tsc;
	uint64_t base, past_base; /* the time of the last TSC or MTC, and the ticks since */
	uint32_t ctc;
	uint32_t counted_ctc; /* the next CYC also counts the cycles since this */
	uint32_t lost_cyc;
	bool has_tsc, has_tma, has_ctc;
	uint8_t core_ratio;

	/* How long a cycle takes, from CBR and then from the cycles between MTCs. */
	struct calibration {
		uint64_t ticks_per_256_cycles;
		uint64_t cycles;
		uint32_t ctc;
		bool has_rate, has_ctc;
		bool just_after_psb;
	} calibration;
};

/* Packets of other kinds are ignored. False if libipt would refuse this one. */
bool packet_clock_apply(struct packet_clock *clock, const struct pt_packet *packet);

void packet_clock_set_mtc(struct packet_clock *clock, uint8_t payload);
void packet_clock_add_cycles(struct packet_clock *clock, uint64_t cycles);

/* There can be a CYC for every other packet, so the usual case is inline. */
static inline bool packet_clock_counts_plainly(const struct packet_clock *clock)
{
	return (clock->calibration.ticks_per_256_cycles != 0) &
	       ((clock->past_base != 0) | (clock->ctc == clock->counted_ctc)) & !clock->lost_cyc;
}

static inline void packet_clock_add_plain_cycles(struct packet_clock *clock, uint64_t cycles)
{
	clock->calibration.cycles += cycles;
	clock->past_base += cycles * clock->calibration.ticks_per_256_cycles >> 8;
	clock->tsc = clock->base + clock->past_base;
}

#endif
