#include "decode/decoder.h"

#include "decode/flow_ipt.h"
#include "decode/packets.h"

struct decoder {
	const struct recording *recording;
	struct block_table *blocks;
	ARRAY(uint8_t) buffer;
};

struct decoder *decoder_create(const struct recording *recording)
{
	struct decoder *decoder = xmalloc(sizeof(*decoder));
	*decoder = (struct decoder){ .recording = recording, .blocks = block_table_create() };
	return decoder;
}

void decoder_destroy(struct decoder *decoder)
{
	if (!decoder)
		return;
	block_table_destroy(decoder->blocks);
	array_deinit(&decoder->buffer);
	free(decoder);
}

bool decoder_trim(struct decoder *decoder)
{
	return block_table_trim(decoder->blocks);
}

static uint8_t *make_room(struct decoder *decoder, size_t size)
{
	array_reserve(&decoder->buffer, FLOW_IPT_MARGIN + size + FLOW_IPT_MARGIN);
	memset(decoder->buffer.at + FLOW_IPT_MARGIN + size, 0, FLOW_IPT_MARGIN);
	return decoder->buffer.at + FLOW_IPT_MARGIN;
}

static bool is_padding(const uint8_t *bytes, size_t size)
{
	while (size && !bytes[size - 1])
		size--;
	return !size;
}

/* Add to `out` the packets up to the next OVF that follows a CBR, and then that CBR again. */
static bool copy_past_overflow(struct pt_packet_decoder *packets, struct bytes *rest,
			       struct pt_packet *cbr, struct text *out)
{
	size_t size = 0;
	for (struct pt_packet packet; pt_pkt_next(packets, &packet, sizeof(packet)) > 0;) {
		size += packet.size;
		if (packet.type == ppt_cbr)
			*cbr = packet;
		if (packet.type == ppt_ovf && cbr->size) {
			text_add_bytes(out, rest->at, size);
			out->length += packets_encode((uint8_t *)text_room(out, cbr->size),
						      cbr->size, cbr, 1);
			return bytes_skip(rest, size);
		}
	}
	return false;
}

/* libipt 2.0 forgets the core's speed at an overflow, and then drops every CYC: remind it. */
static void restate_speed(struct decoder *decoder, struct bytes *segment)
{
	static const uint8_t ovf[] = { 0x02, 0xf3 };
	if (!memmem(segment->at, segment->size, ovf, sizeof(ovf)))
		return;
	CLEANUP(pt_pkt_free_decoder)
	struct pt_packet_decoder *packets =
		packet_decoder_create(&decoder->recording->pt, *segment);
	DEINIT(text_deinit) struct text copy = { 0 };
	struct pt_packet cbr = { 0 };
	while (copy_past_overflow(packets, segment, &cbr, &copy))
		continue;
	text_add_bytes(&copy, segment->at, segment->size);
	*segment = (struct bytes){ memcpy(make_room(decoder, copy.length), copy.at, copy.length),
				   copy.length };
}

void decoder_decode(struct decoder *decoder, struct segment segment, unsigned wants,
		    struct flow *out)
{
	const struct stream *stream = &decoder->recording->streams.at[segment.stream];
	uint8_t *room = make_room(decoder, segment.size);
	struct bytes packets = { room, stream_read(stream, segment.offset, room, segment.size) };

	struct flow_log log;
	flow_log_begin(&log, decoder->recording, segment, wants, out);
	if (log.header.is_psb) {
		restate_speed(decoder, &packets);
		flow_ipt_decode(&log, decoder->blocks, (uint8_t *)packets.at, packets.size);
	} else if (!stream_loses_before(stream, segment.offset) &&
		   !is_padding(packets.at, packets.size)) {
		flow_log_give_up(&log, (struct flow_error){ .code = pte_nosync });
	}
	flow_log_end(&log);
}
