#include "decode/flow/decoder.h"

#include "decode/flow/flow_ipt.h"
#include "decode/flow/skim.h"

/* A large compiler's run needs about half of each. */
enum { MOST_BLOCK_BYTES = 64 << 20, MOST_NODES = 600000 };

struct decoder {
	const struct recording *recording;
	struct coverage coverage;
	struct skimmer skimmer;
	ARRAY(uint8_t) buffer;
};

struct decoder *decoder_create(const struct recording *recording)
{
	struct decoder *decoder = xcalloc(1, sizeof(*decoder));
	decoder->recording = recording;
	decoder->skimmer.graphs = (struct graphs){ block_table_create(), &decoder->coverage };
	return decoder;
}

void decoder_destroy(struct decoder *decoder)
{
	if (!decoder)
		return;
	graphs_clear(&decoder->skimmer.graphs);
	block_table_destroy(decoder->skimmer.graphs.blocks);
	coverage_deinit(&decoder->coverage);
	array_deinit(&decoder->buffer);
	free(decoder);
}

struct coverage *decoder_coverage(struct decoder *decoder)
{
	graphs_harvest(&decoder->skimmer.graphs);
	return &decoder->coverage;
}

bool decoder_trim(struct decoder *decoder)
{
	struct graphs *graphs = &decoder->skimmer.graphs;
	bool has_too_many_blocks = block_table_bytes(graphs->blocks) > MOST_BLOCK_BYTES;
	if (has_too_many_blocks || graphs->node_count > MOST_NODES)
		graphs_clear(graphs);
	if (has_too_many_blocks)
		block_table_clear(graphs->blocks);
	return has_too_many_blocks;
}

static bool is_padding(struct bytes bytes)
{
	while (bytes.size && !bytes.at[bytes.size - 1])
		bytes.size--;
	return !bytes.size;
}

/* A segment can straddle records, so it is always copied. */
static struct bytes read_segment(struct decoder *decoder, struct segment segment)
{
	const struct stream *stream = &decoder->recording->streams.at[segment.stream];
	array_reserve(&decoder->buffer, segment.size + SKIM_MARGIN);
	size_t size = stream_read(stream, segment.offset, decoder->buffer.at, segment.size);
	memset(decoder->buffer.at + size, SKIM_FILLER, SKIM_MARGIN);
	return (struct bytes){ decoder->buffer.at, size };
}

static void begin(struct decoder *decoder, struct flow_log *log, struct segment segment,
		  unsigned wants, struct flow *out)
{
	flow_log_begin(log, decoder->recording, segment, wants, out);
	log->coverage = &decoder->coverage;
}

void decoder_decode(struct decoder *decoder, struct segment segment, unsigned wants,
		    struct flow *out)
{
	struct bytes packets = read_segment(decoder, segment);
	struct flow_log log;
	begin(decoder, &log, segment, wants, out);
	bool may_skim = log.header.is_psb && !(wants & FLOW_BY_LIBIPT);
	out->was_skimmed = may_skim && skim(&decoder->skimmer, &log, packets);

	if (may_skim && !out->was_skimmed) {
		/* Walking as far again takes the counts back, and costs the quick loop nothing. */
		if (wants & FLOW_COVERAGE) {
			begin(decoder, &log, segment, wants, out);
			log.coverage_sign = -1;
			skim(&decoder->skimmer, &log, packets);
		}
		begin(decoder, &log, segment, wants, out);
	}
	if (log.header.is_psb && !out->was_skimmed)
		flow_ipt_decode(&log, decoder->skimmer.graphs.blocks, packets);
	else if (!log.header.is_psb && !stream_loses_before(log.stream, segment.offset) &&
		 !is_padding(packets))
		flow_log_give_up(&log, (struct flow_error){ .code = pte_nosync });
	flow_log_end(&log);
}
