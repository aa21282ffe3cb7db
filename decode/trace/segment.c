#include "decode/trace/segment.h"

#include "decode/format/packets.h"

/* A PSB+ takes under 100 bytes. The rest is for padding, and for the packet that follows. */
enum { HEADER_WINDOW = 512 };

/* Erratum BDM70: a PSB+ just before a TIP.PGE can hold a FUP although tracing is off. */
static bool tracing_starts_next(struct pt_packet_decoder *decoder)
{
	for (struct pt_packet packet; pt_pkt_next(decoder, &packet, sizeof(packet)) >= 0;) {
		switch (packet.type) {
		case ppt_unknown:
		case ppt_pad:
		case ppt_tsc:
		case ppt_tma:
		case ppt_mtc:
		case ppt_cyc:
		case ppt_cbr:
		case ppt_pip:
		case ppt_vmcs:
		case ppt_mode:
		case ppt_mnt:
			continue;
		default:
			return packet.type == ppt_tip_pge;
		}
	}
	return false;
}

struct psb_header psb_header_at(const struct recording *recording, const struct stream *stream,
				uint64_t offset)
{
	uint8_t window[HEADER_WINDOW];
	struct bytes bytes = { window, stream_read(stream, offset, window, sizeof(window)) };
	struct psb_header header = { .is_psb = bytes.size >= PSB_SIZE &&
					       !find_psb(bytes_slice(bytes, 0, PSB_SIZE)) };
	if (!header.is_psb)
		return header;

	CLEANUP(pt_pkt_free_decoder)
	struct pt_packet_decoder *decoder = packet_decoder_create(&recording->pt, bytes);
	struct pt_packet packet;
	while (pt_pkt_next(decoder, &packet, sizeof(packet)) >= 0 && packet.type != ppt_psbend &&
	       packet.type != ppt_ovf) {
		if (packet.type == ppt_tsc)
			header.tsc = tsc_extend(packet.payload.tsc.tsc,
						stream_extent_at(stream, offset)->reference);
		else if (packet.type == ppt_fup)
			header.is_tracing = last_ip_update(&header.ip, &packet.payload.ip);
	}
	if (header.is_tracing && recording->pt.errata.bdm70 && tracing_starts_next(decoder))
		header.is_tracing = false;
	return header;
}

uint64_t stream_tsc_from(const struct recording *recording, const struct stream *stream,
			 uint64_t offset)
{
	struct psb_header header = psb_header_at(recording, stream, offset);
	if (!header.is_psb && offset < stream->size)
		header = psb_header_at(recording, stream, stream_segment_end(stream, offset));
	return header.tsc;
}

/* A segment's end is the next one's beginning, which is believed only once the one after agrees. */
struct stream_cutter {
	struct segment upcoming;
	uint64_t begin_tsc;
	uint64_t next_psb_tsc; /* as its packet has it */
};

/* Move to the segment that follows `upcoming`, and queue it. False at the stream's end. */
static bool cut_next(struct segment_queue *queue, struct stream_cutter *cutter)
{
	struct segment *segment = &cutter->upcoming;
	const struct stream *stream = &queue->recording->streams.at[segment->stream];
	segment->offset += segment->size;
	if (segment->offset >= stream->size)
		return false;
	segment->size = stream_segment_end(stream, segment->offset) - segment->offset;

	uint64_t tsc = cutter->next_psb_tsc;
	cutter->next_psb_tsc =
		stream_tsc_from(queue->recording, stream, segment->offset + segment->size);
	if (tsc_is_plausible(tsc, cutter->next_psb_tsc))
		cutter->begin_tsc = MAX(cutter->begin_tsc, tsc);
	heap_push(&queue->upcoming,
		  (struct heap_item){ cutter->begin_tsc, segment->stream, cutter });
	return true;
}

void segment_queue_init(struct segment_queue *queue, const struct recording *recording)
{
	*queue = (struct segment_queue){
		.recording = recording,
		.cutters = xcalloc(recording->streams.count, sizeof(*queue->cutters)),
	};
	for (size_t i = 0; i < recording->streams.count; i++) {
		queue->cutters[i].upcoming.stream = i;
		queue->cutters[i].next_psb_tsc =
			stream_tsc_from(recording, &recording->streams.at[i], 0);
		cut_next(queue, &queue->cutters[i]);
	}
}

void segment_queue_deinit(struct segment_queue *queue)
{
	free(queue->cutters);
	heap_deinit(&queue->upcoming);
}

bool segment_queue_take(struct segment_queue *queue, struct timed_segment *out)
{
	if (!queue->upcoming.items.count)
		return false;
	struct stream_cutter *cutter = heap_pop(&queue->upcoming).value;
	*out = (struct timed_segment){ cutter->upcoming, cutter->begin_tsc, INT64_MAX };
	if (cut_next(queue, cutter))
		out->end_tsc = cutter->begin_tsc;
	return true;
}
