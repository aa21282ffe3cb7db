#include "decode/format/packets.h"

#include <assert.h>

#include "base/memory.h"

struct pt_packet_decoder *packet_decoder_create(const struct pt_config *settings,
						struct bytes packets)
{
	struct pt_config config = config_over(settings, packets);
	struct pt_packet_decoder *decoder = must_allocate(pt_pkt_alloc_decoder(&config));
	pt_pkt_sync_set(decoder, 0);
	return decoder;
}

static uint64_t replace_low_bits(uint64_t old, uint64_t new, unsigned bits)
{
	uint64_t mask = ((uint64_t)1 << bits) - 1;
	return (old & ~mask) | (new &mask);
}

bool last_ip_update(uint64_t *last_ip, const struct pt_packet_ip *packet)
{
	switch (packet->ipc) {
	case pt_ipc_update_16:
	case pt_ipc_update_32:
		*last_ip = replace_low_bits(*last_ip, packet->ip, 16 * packet->ipc);
		return true;
	case pt_ipc_update_48:
		*last_ip = replace_low_bits(*last_ip, packet->ip, 48);
		return true;
	case pt_ipc_sext_48:
		*last_ip = (int64_t)(packet->ip << 16) >> 16;
		return true;
	case pt_ipc_full:
		*last_ip = packet->ip;
		return true;
	default:
		return false;
	}
}

size_t packets_encode(uint8_t *out, size_t room, const struct pt_packet *packets, size_t count)
{
	struct pt_config config = { .size = sizeof(config), .begin = out, .end = out + room };
	CLEANUP(pt_free_encoder)
	struct pt_encoder *encoder = must_allocate(pt_alloc_encoder(&config));
	size_t size = 0;
	for (size_t i = 0; i < count; i++) {
		int added = pt_enc_next(encoder, &packets[i]);
		assert(added > 0);
		size += added;
	}
	return size;
}

bool address_filter_add(struct pt_conf_addr_filter *filter, uint64_t first, uint64_t last)
{
	uint64_t *bounds[][2] = { { &filter->addr0_a, &filter->addr0_b },
				  { &filter->addr1_a, &filter->addr1_b },
				  { &filter->addr2_a, &filter->addr2_b },
				  { &filter->addr3_a, &filter->addr3_b } };
	size_t i = __builtin_popcountll(filter->config.addr_cfg);
	if (i == ARRAY_LEN(bounds))
		return false;
	filter->config.addr_cfg |= 1 << 4 * i;
	*bounds[i][0] = first;
	*bounds[i][1] = last;
	return true;
}
