/* decode/flow/skim_state.h: what the skimmer's careful walk and its quick loop share. */
#ifndef DECODE_FLOW_SKIM_STATE_H
#define DECODE_FLOW_SKIM_STATE_H

#include "decode/flow/skim.h"
#include "decode/format/packet_clock.h"

/* Branch outcomes wait at the top of a word, followed by a one and then zeros. */
#define NO_BRANCHES ((uint64_t)1 << 63)

/* As many as libipt keeps. */
enum { RETURNS_KEPT = 64 };

/* This many blocks in a row without a packet can only be a loop, for libipt to name. */
enum { MOST_WITHOUT_PACKETS = 1 << 20 };

struct return_site {
	uint64_t ip;   /* 0 once it is popped, which is how the ring runs empty */
	uint32_t link; /* to its node; 0 if that must be looked up */
};

/* What the quick loop needs now and then. */
struct quick {
	struct graph *graph;
	uint32_t serial;
	struct transfer *batch_end;
	unsigned jumps_left;

	uint64_t tsc, tsc_offset; /* the log's time, and how far that is above the clock's */
	uint64_t time_left;	  /* it may rise by less than this */
	uint64_t earlier_tsc, changed_at;
	struct flow *ticks_to; /* NULL if they are not wanted */
};

struct skim {
	struct skimmer *skimmer;
	struct flow_log *log;

	struct bytes packets;
	const uint8_t *at;
	uint64_t branches;
	uint64_t last_ip;
	struct packet_clock clock;
	uint64_t reported_tsc; /* the clock at the latest event or tick */

	uint64_t ip;
	enum pt_exec_mode mode;
	struct return_site returns[RETURNS_KEPT];
	unsigned return_top;
	unsigned without_packets; /* blocks in a row */
	struct quick quick;

	/* For skim.c alone. */
	struct pt_packet_decoder *decoder;
	struct pt_event pending;
	bool has_pending;
};

static inline bool is_short_tnt(uint8_t byte)
{
	return !(byte & 1) && byte > 2;
}

static inline uint64_t short_tnt_branches(uint8_t byte)
{
	return ((uint64_t)byte | 1) << 1 << __builtin_clzll(byte);
}

static inline uint64_t load_u64(const uint8_t *at)
{
	uint64_t word;
	memcpy(&word, at, sizeof(word));
	return word;
}

enum { LONG_TNT_SIZE = 8 };

/* One with no branches in it is left to libipt. */
static inline bool is_long_tnt(const uint8_t *at)
{
	return at[0] == 0x02 && at[1] == 0xa3 && load_u64(at) >> 17;
}

static inline uint64_t long_tnt_branches(const uint8_t *at)
{
	uint64_t payload = load_u64(at) >> 16;
	return (payload << 1 | 1) << __builtin_clzll(payload);
}

/* With an address: bit n of the constant is set if n is a way of compressing one. */
static inline bool is_tip(uint8_t byte)
{
	return (byte & 0x1f) == 0x0d && (0x5e >> (byte >> 5) & 1);
}

static inline bool is_branch_packet(const uint8_t *at)
{
	return is_short_tnt(*at) || is_tip(*at) || is_long_tnt(at);
}

/* Returns the packet's size. The form of the address is unpredictable, so it does not branch. */
static inline unsigned read_tip(const uint8_t *at, uint64_t *last_ip)
{
	static const uint64_t masks[8] = { [1] = 0xffff,
					   [2] = 0xffffffff,
					   [3] = 0xffffffffffff,
					   [4] = 0xffffffffffff,
					   [6] = UINT64_MAX };
	unsigned form = *at >> 5;
	uint64_t payload = load_u64(at + 1), mask = masks[form];
	uint64_t rest = form == 3 ? (uint64_t)((int64_t)(payload << 16) >> 63) : *last_ip;
	*last_ip = (payload & mask) | (rest & ~mask);
	return 0x09077530 >> 4 * form & 15;
}

enum { OPCODE_PAD = 0x00, OPCODE_MTC = 0x59 };

static inline bool is_cyc(uint8_t byte)
{
	return (byte & 3) == 3;
}

static inline bool is_short_cyc(uint8_t byte)
{
	return (byte & 7) == 3;
}

/* Returns the packet's size, or 0 if it is so long that libipt had better judge it. */
static inline unsigned read_cyc(const uint8_t *at, uint64_t *cycles)
{
	enum { MOST_SIZE = 6 };
	unsigned size = 1;
	*cycles = *at >> 3;
	for (bool goes_on = *at & 4; goes_on; goes_on = at[size++] & 1) {
		if (size == MOST_SIZE)
			return 0;
		*cycles |= (uint64_t)(at[size] >> 1) << (7 * size - 2);
	}
	return size;
}

/* Apply the CYC, MTC and PAD packets at `at`, and return what follows them. */
static inline const uint8_t *skim_past_time(struct packet_clock *clock, const uint8_t *at)
{
	for (unsigned size;; at += size) {
		uint64_t cycles;
		if (is_cyc(*at) && (size = read_cyc(at, &cycles))) {
			packet_clock_add_cycles(clock, cycles);
		} else if (*at == OPCODE_MTC) {
			packet_clock_set_mtc(clock, at[1]);
			size = 2;
		} else if (*at == OPCODE_PAD) {
			size = 1;
		} else {
			return at;
		}
	}
}

static inline void push_return(struct skim *skim, unsigned *top, struct return_site site)
{
	skim->returns[++*top % RETURNS_KEPT] = site;
}

/* Its `ip` is 0 if there was none. */
static inline struct return_site pop_return(struct skim *skim, unsigned *top)
{
	struct return_site *slot = &skim->returns[(*top)-- % RETURNS_KEPT], site = *slot;
	*slot = (struct return_site){ 0 };
	return site;
}

/* skim_quick.c: go on from `ip` for as long as nothing but plain branches and time come up. The log
 * must have arrived at `ip`. */
void skim_quickly(struct skim *skim);

#endif
