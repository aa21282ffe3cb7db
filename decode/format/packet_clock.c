#include "decode/format/packet_clock.h"

#include "base/macros.h"

enum { MTC_BITS = 8, TMA_BITS = 16, RATE_BITS = 8 };

/* MTC's bits wrap, and are assumed to have done so at most once. */
static uint32_t ctc_between(const struct packet_clock *clock, uint32_t from, uint32_t to)
{
	return to - from + (to < from ? 1u << (clock->config->mtc_freq + MTC_BITS) : 0);
}

static bool knows_crystal(const struct packet_clock *clock)
{
	return clock->config->cpuid_0x15_eax && clock->config->cpuid_0x15_ebx;
}

static uint64_t ctc_to_ticks(const struct packet_clock *clock, uint32_t ctc)
{
	return (uint64_t)ctc * clock->config->cpuid_0x15_ebx / clock->config->cpuid_0x15_eax;
}

static void apply_tsc(struct packet_clock *clock, uint64_t tsc)
{
	clock->tsc = clock->base = tsc;
	clock->past_base = clock->ctc = clock->lost_cyc = 0;
	clock->has_tsc = true;
	clock->has_tma = clock->has_ctc = false;
}

static bool apply_tma(struct packet_clock *clock, const struct pt_packet_tma *tma)
{
	if (!clock->has_tsc || clock->has_tma)
		return false;
	unsigned bits = clock->config->mtc_freq + MTC_BITS;
	clock->has_tma = true;
	clock->has_ctc = bits <= TMA_BITS;
	clock->base -= tma->fc;
	clock->past_base += tma->fc;
	clock->ctc = clock->counted_ctc = tma->ctc & ((1u << bits) - 1);
	return true;
}

static bool apply_cbr(struct packet_clock *clock, uint8_t ratio)
{
	if (!ratio)
		return false;
	clock->core_ratio = ratio;
	clock->calibration = (struct calibration){
		.ticks_per_256_cycles = (clock->config->nom_freq << RATE_BITS) / ratio,
		.has_rate = clock->config->nom_freq,
		.just_after_psb = clock->calibration.just_after_psb,
	};
	return true;
}

/* Erratum SKL168: the CYC before a PSB can be lost, which makes the first interval look slow. */
static bool may_have_lost_cycles(const struct packet_clock *clock, uint32_t ctc, uint64_t cycles)
{
	enum { MOST_LOST = 0xf00 };
	const struct calibration *calibration = &clock->calibration;
	unsigned period = clock->config->mtc_freq;
	uint64_t most_ticks = calibration->ticks_per_256_cycles * (cycles + MOST_LOST) >> RATE_BITS;
	return ctc > 1u << period ||
	       (period < 10 && calibration->has_rate && most_ticks < ctc_to_ticks(clock, ctc));
}

static void calibrate(struct packet_clock *clock, uint32_t ctc)
{
	struct calibration *calibration = &clock->calibration;
	bool is_suspect = calibration->just_after_psb, is_first = !calibration->has_ctc;
	uint64_t cycles = calibration->cycles;
	calibration->just_after_psb = false;
	if (!is_first && !cycles)
		return;

	uint32_t elapsed = ctc_between(clock, calibration->ctc, ctc);
	calibration->has_ctc = true;
	calibration->ctc = ctc;
	calibration->cycles = 0;
	if (is_first || !knows_crystal(clock) ||
	    (is_suspect && may_have_lost_cycles(clock, elapsed, cycles)))
		return;
	calibration->ticks_per_256_cycles = (ctc_to_ticks(clock, elapsed) << RATE_BITS) / cycles;
	calibration->has_rate = true;
}

/* With a long MTC period, TMA's 16 bits lack the top of the CTC, which the first MTC gives. */
static uint32_t complete_tma_ctc(const struct packet_clock *clock, uint32_t ctc)
{
	uint32_t top = ctc >> TMA_BITS << TMA_BITS;
	if (ctc - top < clock->ctc)
		top = (top - (1u << TMA_BITS)) & 0xffu << clock->config->mtc_freq;
	return top | clock->ctc;
}

void packet_clock_set_mtc(struct packet_clock *clock, uint8_t payload)
{
	uint32_t ctc = (uint32_t)payload << clock->config->mtc_freq;
	calibrate(clock, ctc);
	if (clock->has_tsc && !clock->has_tma)
		return;

	bool has_start = clock->has_ctc || clock->has_tma;
	uint32_t start = clock->has_ctc ? clock->ctc : complete_tma_ctc(clock, ctc);
	if (clock->past_base || clock->lost_cyc || !clock->has_ctc)
		clock->counted_ctc = ctc;
	clock->has_ctc = true;
	clock->ctc = ctc;
	clock->past_base = clock->lost_cyc = 0;
	if (has_start && knows_crystal(clock))
		clock->tsc = clock->base += ctc_to_ticks(clock, ctc_between(clock, start, ctc));
}

void packet_clock_add_cycles(struct packet_clock *clock, uint64_t cycles)
{
	uint64_t rate = clock->calibration.ticks_per_256_cycles, accounted = 0;
	bool follows_bare_mtc = !clock->past_base && clock->ctc != clock->counted_ctc;
	clock->lost_cyc += !rate;
	if (!rate || (follows_bare_mtc && !knows_crystal(clock))) {
		clock->calibration.cycles += cycles;
		return;
	}
	/* MTCs that came without a CYC have already accounted for some of these cycles. */
	if (follows_bare_mtc) {
		uint64_t ticks =
			ctc_to_ticks(clock, ctc_between(clock, clock->counted_ctc, clock->ctc));
		accounted = MIN(cycles, (ticks << RATE_BITS) / rate);
	}
	clock->calibration.cycles += accounted;
	packet_clock_add_plain_cycles(clock, cycles - accounted);
}

bool packet_clock_apply(struct packet_clock *clock, const struct pt_packet *packet)
{
	switch (packet->type) {
	case ppt_tsc:
		apply_tsc(clock, packet->payload.tsc.tsc);
		return true;
	case ppt_tma:
		return apply_tma(clock, &packet->payload.tma);
	case ppt_cbr:
		return apply_cbr(clock, packet->payload.cbr.ratio);
	case ppt_mtc:
		packet_clock_set_mtc(clock, packet->payload.mtc.ctc);
		return true;
	case ppt_cyc:
		packet_clock_add_cycles(clock, packet->payload.cyc.value);
		return true;
	case ppt_psb:
		clock->calibration.just_after_psb = clock->config->errata.skl168;
		return true;
	case ppt_ovf:
		clock->calibration = (struct calibration){ 0 };
		return true;
	default:
		return true;
	}
}
