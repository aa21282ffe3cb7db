/* decode/load/perf_snapshot.c: one stream from successive copies of a ring buffer.
 *
 * perf can only estimate a snapshot's offset, because the kernel does not count a ring's wraps. So
 * the bytes decide: two copies overlap if the newer begins with the end of the older.
 */
#include "decode/load/perf_loader.h"

/* A trace without timestamps can match at length in many places. This keeps the search linear. */
enum { MOST_PASSES = 64, BLOCK_SIZE = 256 };

static struct bytes from_first_psb(struct bytes bytes)
{
	return bytes_slice(bytes, find_psb(bytes), UINT64_MAX);
}

/* perf pads a copy to eight bytes, where the next one has what the CPU wrote there. */
static struct bytes without_padding(struct bytes bytes)
{
	for (int i = 0; i < 7 && bytes.size && !bytes.at[bytes.size - 1]; i++)
		bytes.size--;
	return bytes;
}

/* Whether the shorter begins the longer. Each byte compared is taken from `budget`. */
static bool agree(struct bytes a, struct bytes b, int64_t *budget)
{
	size_t size = MIN(a.size, b.size);
	for (size_t at = 0; at < size; at += BLOCK_SIZE) {
		*budget -= BLOCK_SIZE;
		if (memcmp(a.at + at, b.at + at, MIN(BLOCK_SIZE, size - at)))
			return false;
	}
	return true;
}

/* The end of `older` that `newer` repeats, or nothing. Both begin with a PSB. */
static struct bytes find_overlap(struct bytes older, struct bytes newer)
{
	int64_t budget = MOST_PASSES * older.size;
	for (struct bytes rest = without_padding(older); rest.size && budget > 0;
	     rest = from_first_psb(bytes_slice(rest, PSB_SIZE, UINT64_MAX)))
		if (agree(rest, without_padding(newer), &budget))
			return rest;
	return (struct bytes){ 0 };
}

void perf_join_snapshots(struct stream *stream, const struct trace_part *parts, size_t count)
{
	struct trace_part held = { 0 };
	stream->is_wrapped |= find_psb(parts->bytes) > 0;
	for (const struct trace_part *part = parts; part < parts + count; part++) {
		struct bytes newer = from_first_psb(part->bytes);
		struct bytes overlap = find_overlap(held.bytes, newer);
		if (!newer.size || overlap.size > newer.size)
			continue;
		if (overlap.size)
			held.bytes.size = overlap.at - held.bytes.at;
		stream_append(stream, held.bytes, held.header.reference);
		if (!overlap.size)
			stream_lose(stream);
		held = (struct trace_part){ part->header, newer };
	}
	/* Packets without any PSB stay, so that the decoder says why they are of no use. */
	if (!held.bytes.size)
		held = parts[count - 1];
	stream_append(stream, held.bytes, held.header.reference);
}
