#include "storage/instructions.h"

#include "storage/chunks.h"
#include "storage/index_private.h"

/* The number of an instruction within its segment. */
static uint64_t ordinal_of(const struct open_chunk *chunk, uint64_t idx)
{
	return idx - chunk->row.first_idx + chunk->row.skip;
}

static bool run_holds(const struct flow *flow, size_t run, uint64_t ordinal)
{
	return run < flow->runs.count &&
	       ordinal - flow->runs.at[run].first < flow->runs.at[run].count;
}

static const struct flow_run *find_run(struct open_chunk *chunk, uint64_t ordinal)
{
	const struct flow *flow = chunk->flow;
	if (!run_holds(flow, chunk->run, ordinal) && !run_holds(flow, ++chunk->run, ordinal) &&
	    !run_holds(flow, chunk->run -= 2, ordinal))
		chunk->run = BISECT(i, flow->runs.count, flow->runs.at[i].first > ordinal) - 1;
	return &flow->runs.at[chunk->run];
}

/* NULL before the first. */
static const struct flow_tick *find_tick(struct open_chunk *chunk, uint64_t ordinal)
{
	const struct flow_tick *ticks = chunk->flow->ticks.at;
	size_t count = chunk->flow->ticks.count, before = chunk->ticks_before;
	if ((before && ticks[before - 1].first > ordinal) ||
	    (before < count && ticks[before].first <= ordinal))
		before = chunk->ticks_before = BISECT(i, count, ticks[i].first > ordinal);
	return before ? &ticks[before - 1] : NULL;
}

static struct insn_time find_time(const struct index *index, struct open_chunk *chunk,
				  uint64_t ordinal)
{
	const struct flow_tick *tick = find_tick(chunk, ordinal);
	bool has_time = index->threads.at[chunk->row.thread].first_tsc != NO_TSC;
	return (struct insn_time){
		.tsc = has_time ? MAX(tick ? tick->tsc : NO_TSC, chunk->row.first_tsc) : NO_TSC,
		.translation_ticks = tick && tick->first == ordinal ? tick->translation_ticks : 0,
	};
}

/* Half-open, in a segment's numbers of instructions. */
struct ordinals {
	uint64_t first, end;
};

/* Keep the side of `seam` that holds `ordinal`. */
static void cut_at(struct ordinals *range, uint64_t seam, uint64_t ordinal)
{
	if (seam <= ordinal)
		range->first = MAX(range->first, seam);
	else
		range->end = MIN(range->end, seam);
}

/* For the instruction whose run and tick were just found. */
static struct ordinals find_alike(const struct open_chunk *chunk, uint64_t ordinal)
{
	const struct flow *flow = chunk->flow;
	const struct flow_run *run = &flow->runs.at[chunk->run];
	struct ordinals alike = { run->first, run->first + run->count };
	cut_at(&alike, chunk->row.skip, ordinal);
	cut_at(&alike, chunk->row.skip + chunk->row.count, ordinal);
	cut_at(&alike, flow->recovered_from, ordinal);
	if (chunk->ticks_before)
		cut_at(&alike, flow->ticks.at[chunk->ticks_before - 1].first, ordinal);
	if (chunk->ticks_before < flow->ticks.count)
		cut_at(&alike, flow->ticks.at[chunk->ticks_before].first, ordinal);
	return alike;
}

struct error *instruction_at(struct index *index, uint32_t thread, uint64_t idx,
			     struct executed *out)
{
	struct open_chunk *chunk;
	TRY(chunk_open(index->chunks, thread, idx, &chunk));
	uint64_t ordinal = ordinal_of(chunk, idx);
	const struct flow_run *run = find_run(chunk, ordinal);

	out->insn = block_instruction(run->block, ordinal - run->first);
	if (ordinal + 1 == run->first + run->count)
		out->insn.class = run->class;
	struct insn_time time = find_time(index, chunk, ordinal);
	out->tsc = time.tsc;
	out->translation_ticks = time.translation_ticks;
	out->code_id = run->block->id * (MAX_BLOCK_INSNS + 1) + (ordinal - run->first);
	out->cpu = chunk->row.cpu;
	out->recovered = ordinal >= chunk->flow->recovered_from;

	struct ordinals alike = find_alike(chunk, ordinal);
	out->alike_before = ordinal - alike.first;
	out->alike_after = alike.end - ordinal - 1;
	return NULL;
}

struct error *insn_time_at(struct index *index, uint32_t thread, uint64_t idx,
			   struct insn_time *out)
{
	struct open_chunk *chunk;
	TRY(chunk_open_ticks(index->chunks, thread, idx, &chunk));
	*out = find_time(index, chunk, ordinal_of(chunk, idx));
	return NULL;
}

struct error *run_at(struct index *index, uint32_t thread, uint64_t idx, struct run *out)
{
	struct open_chunk *chunk;
	TRY(chunk_open(index->chunks, thread, idx, &chunk));
	uint64_t ordinal = ordinal_of(chunk, idx);
	const struct flow_run *run = find_run(chunk, ordinal);
	*out = (struct run){ run->block, idx - (ordinal - run->first), run->count };
	return NULL;
}

struct error *instructions_until(struct index *index, uint32_t thread, uint64_t tsc,
				 uint64_t *count)
{
	struct chunk row;
	TRY(chunk_at_tsc(index->chunks, thread, tsc, &row));
	*count = row.first_idx + row.count;
	if (!row.count || row.last_tsc <= tsc)
		return NULL;

	struct open_chunk *chunk;
	TRY(chunk_open_ticks(index->chunks, thread, row.first_idx, &chunk));
	const struct flow *flow = chunk->flow;
	size_t later = BISECT(i, flow->ticks.count, flow->ticks.at[i].tsc > tsc);
	if (later < flow->ticks.count)
		*count = row.first_idx +
			 CLAMP(flow->ticks.at[later].first, row.skip, row.skip + row.count) -
			 row.skip;
	return NULL;
}

struct error *instructions_until_roughly(struct index *index, uint32_t thread, uint64_t tsc,
					 uint64_t *count)
{
	struct chunk row;
	TRY(chunk_at_tsc(index->chunks, thread, tsc, &row));
	*count = row.first_idx + row.count;
	if (row.count && tsc < row.last_tsc)
		*count = row.first_idx + (unsigned __int128)row.count * (tsc - row.first_tsc) /
						 (row.last_tsc - row.first_tsc);
	return NULL;
}

struct error *tsc_range_at(struct index *index, uint32_t thread, uint64_t idx,
			   struct tsc_range *out)
{
	struct insn_time time;
	TRY(insn_time_at(index, thread, idx, &time));
	out->tsc = time.tsc;
	TRY(instructions_until(index, thread, out->tsc - 1, &out->first_idx));
	TRY(instructions_until(index, thread, out->tsc, &out->end_idx));
	/* Callers step from range to range, and must get on even if the index was tampered with. */
	out->first_idx = MIN(out->first_idx, idx);
	out->end_idx = MAX(out->end_idx, idx + 1);
	return NULL;
}
