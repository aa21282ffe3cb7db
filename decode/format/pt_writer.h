/* decode/format/pt_writer.h: encode Intel PT packets (SDM vol. 3, "Trace Packets and Data Types").
 *
 * Each function appends at `at` and moves it on. It may overwrite PT_WRITER_SLACK bytes past the
 * packet's end. The emulator includes this file, so it needs no C library.
 */
#ifndef DECODE_FORMAT_PT_WRITER_H
#define DECODE_FORMAT_PT_WRITER_H

#include <stdbool.h>
#include <stdint.h>

enum {
	PT_WRITER_SLACK = 8,
	PT_MOST_BRANCHES = 48, /* in one call of pt_write_branches */
	PT_NO_BRANCHES = 1,
};

enum pt_ip_opcode { PT_TIP = 0x0d, PT_TIP_PGE = 0x11, PT_TIP_PGD = 0x01, PT_FUP = 0x1d };

struct pt_writer {
	uint8_t *at;
	uint64_t last_ip; /* what the decoder will fill a compressed address from */
};

/* The low `size` bytes of `bytes`, lowest first. */
static inline void pt_write_bytes(struct pt_writer *pt, uint64_t bytes, unsigned size)
{
	uint8_t *at = pt->at;
	__builtin_memcpy(at, &bytes, sizeof(bytes));
	pt->at = at + size;
}

/* Short TNT packets. `history` is a one followed by the outcomes, with the newest in bit 0. */
static inline void pt_write_branches(struct pt_writer *pt, uint64_t history)
{
	if (history < 128) {
		pt_write_bytes(pt, history << 1, history != PT_NO_BRANCHES);
		return;
	}
	unsigned count = 63 - __builtin_clzll(history), size = (count + 5) / 6;

	/* Six outcomes go in each byte. The leading one is the stop bit of a partial packet. */
	uint64_t bytes = (history & 0xffffff) | (history & 0xffffff000000) << 8;
	bytes = (bytes & 0x00000fff00000fff) | (bytes & 0x00fff00000fff000) << 4;
	bytes = (bytes & 0x003f003f003f003f) | (bytes & 0x0fc00fc00fc00fc0) << 2;
	bytes = bytes << (-8 * size & 63) | 0x4040404040404040 >> (count % 6 ? 8 : 0);
	pt_write_bytes(pt, __builtin_bswap64(bytes << 1), size);
}

/* An address that does not depend on the one before. */
static inline void pt_write_whole_ip(struct pt_writer *pt, enum pt_ip_opcode opcode, uint64_t ip)
{
	bool canonical = (uint64_t)((int64_t)(ip << 16) >> 16) == ip;
	pt_write_bytes(pt, opcode | (canonical ? 3 : 6) << 5, 1);
	pt_write_bytes(pt, ip, canonical ? 6 : 8);
	pt->last_ip = ip;
}

static inline void pt_write_ip(struct pt_writer *pt, enum pt_ip_opcode opcode, uint64_t ip)
{
	uint64_t changed = ip ^ pt->last_ip;
	if (changed >> 32) {
		pt_write_whole_ip(pt, opcode, ip);
		return;
	}
	unsigned words = 1 + (changed > 0xffff);
	pt_write_bytes(pt, opcode | words << 5 | ip << 8, 1 + 2 * words);
	pt->last_ip = ip;
}

/* Tracing goes off at the FUP before this, or else after the next far transfer. */
static inline void pt_write_disable(struct pt_writer *pt)
{
	pt_write_bytes(pt, PT_TIP_PGD, 1);
}

static inline void pt_write_tsc(struct pt_writer *pt, uint64_t tsc)
{
	pt_write_bytes(pt, 0x19 | tsc << 8, 8);
}

static inline void pt_write_mode_64(struct pt_writer *pt)
{
	pt_write_bytes(pt, 0x0199, 2);
}

static inline void pt_write_mnt(struct pt_writer *pt, uint64_t payload)
{
	pt_write_bytes(pt, 0x88c302, 3);
	pt_write_bytes(pt, payload, 8);
}

/* No return may be compressed against a call from before this. */
static inline void pt_write_psb(struct pt_writer *pt)
{
	pt_write_bytes(pt, 0x8202820282028202, 8);
	pt_write_bytes(pt, 0x8202820282028202, 8);
	pt->last_ip = 0;
}

static inline void pt_write_psbend(struct pt_writer *pt)
{
	pt_write_bytes(pt, 0x2302, 2);
}

#endif
