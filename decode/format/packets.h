/* decode/format/packets.h: small things that every reader of PT packets needs. */
#ifndef DECODE_FORMAT_PACKETS_H
#define DECODE_FORMAT_PACKETS_H

#include <intel-pt.h>
#include <stdbool.h>

#include "base/cleanup.h"
#include "base/reader.h"

DEFINE_CLEANUP(struct pt_packet_decoder *, pt_pkt_free_decoder)
DEFINE_CLEANUP(struct pt_insn_decoder *, pt_insn_free_decoder)
DEFINE_CLEANUP(struct pt_encoder *, pt_free_encoder)

/* `settings`, applied to these packets. */
static inline struct pt_config config_over(const struct pt_config *settings, struct bytes packets)
{
	struct pt_config config = *settings;
	config.begin = (uint8_t *)packets.at;
	config.end = config.begin + packets.size;
	return config;
}

/* A decoder at the start of `packets`, which must not be empty. */
struct pt_packet_decoder *packet_decoder_create(const struct pt_config *settings,
						struct bytes packets);

/* Apply an address packet to the last address (SDM, "IP Compression"). False if it has none. */
bool last_ip_update(uint64_t *last_ip, const struct pt_packet_ip *packet);

/* Encode `count` packets into `out`, which must have room. Returns their size. */
size_t packets_encode(uint8_t *out, size_t room, const struct pt_packet *packets, size_t count);

/* Add a range that tracing was limited to; `last` is included. False if there is no room. */
bool address_filter_add(struct pt_conf_addr_filter *filter, uint64_t first, uint64_t last);

#define PACKET(name, ...) ((struct pt_packet){ .type = ppt_##name, .payload = { __VA_ARGS__ } })
#define PACKET_IP(name, address) PACKET(name, .ip = { pt_ipc_full, address })
#define PACKET_MODE(exec_mode) \
	PACKET(mode, .mode = { pt_mol_exec, { .exec = pt_set_exec_mode(exec_mode) } })

static inline unsigned mode_bits(enum pt_exec_mode mode)
{
	return mode == ptem_16bit ? 16 : mode == ptem_32bit ? 32 : 64;
}

#endif
