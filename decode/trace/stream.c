#include "decode/trace/stream.h"

#include "decode/format/packets.h"

enum { SEARCH_WINDOW = 4096 };

static const uint8_t psb[PSB_SIZE] = { 2, 0x82, 2, 0x82, 2, 0x82, 2, 0x82,
				       2, 0x82, 2, 0x82, 2, 0x82, 2, 0x82 };

void stream_append(struct stream *stream, struct bytes bytes, uint64_t reference)
{
	if (!bytes.size)
		return;
	array_add(&stream->extents, { bytes, stream->size, reference, stream->ends_in_loss });
	stream->size += bytes.size;
	stream->ends_in_loss = false;
}

void stream_lose(struct stream *stream)
{
	stream->ends_in_loss = stream->size > 0;
}

void stream_lose_since(struct stream *stream, uint64_t tsc)
{
	enum { ROOM = 2 * PSB_SIZE };
	const struct pt_packet packets[] = { PACKET(psb), PACKET(tsc, .tsc = { tsc }),
					     PACKET(psbend) };
	stream->preface = xmalloc(ROOM);
	size_t size = packets_encode(stream->preface, ROOM, packets, ARRAY_LEN(packets));

	array_reserve(&stream->extents, 1);
	struct extent *extents = stream->extents.at;
	for (size_t i = stream->extents.count++; i; i--) {
		extents[i] = extents[i - 1];
		extents[i].offset += size;
	}
	extents[0] = (struct extent){ { stream->preface, size }, .reference = tsc };
	extents[1].after_loss = true;
	stream->size += size;
}

void stream_deinit(struct stream *stream)
{
	free(stream->preface);
	array_deinit(&stream->extents);
}

const struct extent *stream_extent_at(const struct stream *stream, uint64_t offset)
{
	const struct extent *extents = stream->extents.at;
	return &extents[BISECT(i, stream->extents.count, extents[i].offset > offset) - 1];
}

bool stream_loses_before(const struct stream *stream, uint64_t offset)
{
	if (offset >= stream->size)
		return stream->ends_in_loss;
	const struct extent *extent = stream_extent_at(stream, offset);
	return extent->offset == offset && extent->after_loss;
}

size_t stream_read(const struct stream *stream, uint64_t offset, uint8_t *out, size_t size)
{
	if (offset >= stream->size)
		return 0;
	size_t done = 0;
	const struct extent *extent = stream_extent_at(stream, offset);
	do {
		struct bytes part =
			bytes_slice(extent->bytes, offset + done - extent->offset, size - done);
		if (part.size)
			memcpy(out + done, part.at, part.size);
		done += part.size;
	} while (done < size && extent++ != array_last(&stream->extents) && !extent->after_loss);
	return done;
}

size_t find_psb(struct bytes bytes)
{
	const uint8_t *found = bytes.size ? memmem(bytes.at, bytes.size, psb, PSB_SIZE) : NULL;
	if (!found)
		return bytes.size;
	/* The packet before it can end in the same two bytes, so a PSB is the end of such a run. */
	size_t at = found - bytes.at;
	while (at + PSB_SIZE + 2 <= bytes.size && !memcmp(bytes.at + at + PSB_SIZE, psb, 2))
		at += 2;
	return at;
}

uint64_t stream_segment_end(const struct stream *stream, uint64_t offset)
{
	/* Windows overlap, so that each PSB is seen whole and with what follows it. */
	enum { OVERLAP = 2 * PSB_SIZE };
	uint8_t window[SEARCH_WINDOW + OVERLAP];
	uint64_t at = offset + 1;
	for (; at - offset < MAX_SEGMENT_SIZE && !stream_loses_before(stream, at);
	     at += SEARCH_WINDOW) {
		size_t size = stream_read(stream, at, window, sizeof(window));
		size_t found = find_psb((struct bytes){ window, size });
		if (found <= SEARCH_WINDOW || size < sizeof(window))
			return at + found;
	}
	return at;
}
