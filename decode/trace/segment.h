/* decode/trace/segment.h: streams cut at their PSBs, into parts that decode independently. */
#ifndef DECODE_TRACE_SEGMENT_H
#define DECODE_TRACE_SEGMENT_H

#include "base/heap.h"
#include "decode/trace/recording.h"

/* It begins with a PSB, except at the start of a stream or after a loss, where it may not. */
struct segment {
	uint32_t stream;
	uint64_t offset, size;
};

/* The state that a PSB and the packets up to its PSBEND give. */
struct psb_header {
	bool is_psb;
	bool is_tracing;
	uint64_t ip;  /* the next instruction, if it is tracing */
	uint64_t tsc; /* or NO_TSC */
};

struct psb_header psb_header_at(const struct recording *recording, const struct stream *stream,
				uint64_t offset);

/* The time of the PSB at `offset` or, if none is there, of the next; or NO_TSC. */
uint64_t stream_tsc_from(const struct recording *recording, const struct stream *stream,
			 uint64_t offset);

/* Give the 56 bits of a packet's TSC the top byte that brings them nearest to `reference`. */
static inline uint64_t tsc_extend(uint64_t tsc, uint64_t reference)
{
	int64_t difference = (int64_t)((tsc - reference) << 8) >> 8;
	return (reference >> 55 ? reference + difference : tsc) & INT64_MAX;
}

/* Estimates overshoot and CPUs' clocks differ, but a time this far past the next PSB's is damage.
 */
static inline bool tsc_is_plausible(uint64_t tsc, uint64_t next_psb_tsc)
{
	return next_psb_tsc == NO_TSC || tsc <= next_psb_tsc + (1 << 28);
}

/* For ordering only. Within a stream, each begins where the one before it ends. */
struct timed_segment {
	struct segment segment;
	uint64_t begin_tsc, end_tsc;
};

/* The segments of all streams, in order of their beginning. It reads ahead one in each stream. */
struct segment_queue {
	const struct recording *recording;
	struct stream_cutter *cutters;
	struct heap upcoming;
};

void segment_queue_init(struct segment_queue *queue, const struct recording *recording);
void segment_queue_deinit(struct segment_queue *queue);
bool segment_queue_take(struct segment_queue *queue, struct timed_segment *out);

/* No segment that is still to be taken begins before this. */
static inline uint64_t segment_queue_horizon(const struct segment_queue *queue)
{
	return heap_least_key(&queue->upcoming);
}

#endif
