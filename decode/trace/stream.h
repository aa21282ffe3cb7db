/* decode/trace/stream.h: the packets of one CPU or thread, wherever they lie in the file. */
#ifndef DECODE_TRACE_STREAM_H
#define DECODE_TRACE_STREAM_H

#include "base/reader.h"
#include "decode/trace/schedule.h"

/* CPUs write a PSB at least every 64 KiB. What follows this much without one is not decoded. */
enum { MAX_SEGMENT_SIZE = 4 << 20 };

enum { PSB_SIZE = 16 };

struct extent {
	struct bytes bytes;
	uint64_t offset;    /* in the stream */
	uint64_t reference; /* a TSC near these packets, which hold only 56 bits of it; or 0 */
	bool after_loss;    /* packets are missing between the one before and this */
};

struct stream {
	int32_t cpu, tid; /* a CPU's stream has a cpu of 0 or more */
	const struct schedule *schedule;
	ARRAY(struct extent) extents;
	uint64_t size;
	bool ends_in_loss;
	bool is_wrapped;  /* its ring had overwritten what came before */
	uint8_t *preface; /* see stream_lose_since */
};

/* Add borrowed packets at the end. */
void stream_append(struct stream *stream, struct bytes bytes, uint64_t reference);

/* Packets are missing after those added so far. */
void stream_lose(struct stream *stream);

/* Packets are missing from `tsc` until its first, which it must have. To say so, it then begins
 * with a made-up PSB that has this time, and a loss. Call it at most once. */
void stream_lose_since(struct stream *stream, uint64_t tsc);
void stream_deinit(struct stream *stream);

/* `offset` is less than the stream's size. */
const struct extent *stream_extent_at(const struct stream *stream, uint64_t offset);

/* Whether packets are missing just before `offset`, which may be the stream's size. */
bool stream_loses_before(const struct stream *stream, uint64_t offset);

/* Copy up to `size` bytes, stopping at a loss. Returns how many. */
size_t stream_read(const struct stream *stream, uint64_t offset, uint8_t *out, size_t size);

/* Where the segment that begins at `offset` ends: at the next PSB, a loss, or the stream's end. */
uint64_t stream_segment_end(const struct stream *stream, uint64_t offset);

/* The offset of the first PSB in `bytes`, or their size. */
size_t find_psb(struct bytes bytes);

#endif
