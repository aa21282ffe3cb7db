#include "decode/decoder.h"

#include "decode/flow_ipt.h"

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

static bool is_padding(const uint8_t *bytes, size_t size)
{
	while (size && !bytes[size - 1])
		size--;
	return !size;
}

void decoder_decode(struct decoder *decoder, struct segment segment, unsigned wants,
		    struct flow *out)
{
	const struct stream *stream = &decoder->recording->streams.at[segment.stream];
	array_reserve(&decoder->buffer, FLOW_IPT_MARGIN + segment.size + FLOW_IPT_MARGIN);
	uint8_t *packets = decoder->buffer.at + FLOW_IPT_MARGIN;
	size_t size = stream_read(stream, segment.offset, packets, segment.size);
	memset(packets + size, 0, FLOW_IPT_MARGIN);

	struct flow_log log;
	flow_log_begin(&log, decoder->recording, segment, wants, out);
	if (log.header.is_psb)
		flow_ipt_decode(&log, decoder->blocks, packets, size);
	else if (!stream_loses_before(stream, segment.offset) && !is_padding(packets, size))
		flow_log_give_up(&log, (struct flow_error){ .code = pte_nosync });
	flow_log_end(&log);
}
