#include "storage/chunks.h"

#include "decode/flow/decoder.h"
#include "storage/index_private.h"

/* Enough for a screen that spans seams, and for a thread that hops between CPUs. */
enum { FLOWS_KEPT = 8 };

/* A timeline wants the ticks of a chunk for each of its columns, at several zooms. */
enum { TIMINGS_KEPT = 1024, TICKS_KEPT = 1 << 20 };

struct kept_flow {
	struct segment segment; /* of size 0 if there is none */
	struct flow flow;
	uint64_t used_at;
};

struct chunk_cache {
	struct index *index;
	struct decoder *decoder;
	struct kept_flow flows[FLOWS_KEPT];
	uint64_t uses;
	struct open_chunk latest;
	struct kept_flow transfers;

	ARRAY(struct kept_flow) timings; /* flows of which only the ticks are kept */
	size_t tick_count;
	struct open_chunk latest_timed;
};

static void forget_timings(struct chunk_cache *cache)
{
	array_each(kept, &cache->timings)
		flow_deinit(&kept->flow);
	cache->timings.count = cache->tick_count = 0;
}

struct chunk_cache *chunk_cache_create(struct index *index)
{
	struct chunk_cache *cache = xcalloc(1, sizeof(*cache));
	cache->index = index;
	cache->decoder = decoder_create(index->recording);
	return cache;
}

void chunk_cache_destroy(struct chunk_cache *cache)
{
	if (!cache)
		return;
	for (size_t i = 0; i < FLOWS_KEPT; i++)
		flow_deinit(&cache->flows[i].flow);
	flow_deinit(&cache->transfers.flow);
	forget_timings(cache);
	array_deinit(&cache->timings);
	decoder_destroy(cache->decoder);
	free(cache);
}

static struct error *read_chunk(struct chunk_cache *cache, const char *sql, uint32_t thread,
				uint64_t key, struct chunk *out)
{
	struct db_rows rows;
	TRY(DB_RUN(&cache->index->db, &rows, sql, value_integer(thread),
		   value_integer(MIN(key, INT64_MAX))));
	*out = (struct chunk){ 0 };
	if (rows.has_row)
		*out = (struct chunk){
			.thread = thread,
			.first_idx = db_int(&rows, 1),
			.count = db_int(&rows, 2),
			.first_tsc = db_int(&rows, 3),
			.last_tsc = db_int(&rows, 4),
			.cpu = db_is_null(&rows, 5) ? -1 : db_int(&rows, 5),
			.segment = { db_int(&rows, 6), db_int(&rows, 7), db_int(&rows, 8) },
			.skip = db_int(&rows, 9),
			.short_calls = db_int(&rows, 12),
			.most_depth = MAX(db_int(&rows, 13), db_int(&rows, 14)),
		};
	return NULL;
}

struct error *chunk_at_tsc(struct chunk_cache *cache, uint32_t thread, uint64_t tsc,
			   struct chunk *out)
{
	const struct chunk *known[] = { &cache->latest.row, &cache->latest_timed.row };
	for (size_t i = 0; i < ARRAY_LEN(known); i++) {
		*out = *known[i];
		if (out->count && out->thread == thread && out->first_tsc <= tsc &&
		    tsc < out->last_tsc)
			return NULL;
	}
	return read_chunk(cache,
			  "SELECT * FROM chunks WHERE thread = ? AND first_tsc <= ?"
			  " ORDER BY first_tsc DESC, first_idx DESC LIMIT 1",
			  thread, tsc, out);
}

static bool is_of(const struct kept_flow *kept, struct segment segment)
{
	return kept->segment.size && kept->segment.stream == segment.stream &&
	       kept->segment.offset == segment.offset;
}

static void decode(struct chunk_cache *cache, struct kept_flow *kept, struct segment segment,
		   unsigned wants)
{
	if (decoder_trim(cache->decoder)) {
		for (size_t i = 0; i < FLOWS_KEPT; i++)
			cache->flows[i].segment.size = 0;
		cache->latest = (struct open_chunk){ 0 };
	}
	decoder_decode(cache->decoder, segment, wants, &kept->flow);
	kept->segment = segment;
}

static const struct flow *runs_of(struct chunk_cache *cache, struct segment segment)
{
	struct kept_flow *chosen = cache->flows;
	for (struct kept_flow *kept = cache->flows;
	     kept < cache->flows + FLOWS_KEPT && !is_of(chosen, segment); kept++)
		if (is_of(kept, segment) || kept->used_at < chosen->used_at)
			chosen = kept;
	if (!is_of(chosen, segment))
		decode(cache, chosen, segment, FLOW_RUNS | FLOW_ADDRESSES);
	chosen->used_at = ++cache->uses;
	return &chosen->flow;
}

static struct error *changed_since_indexing(void)
{
	return error_hint(error_new(ERROR_STALE,
				    "the recording or its code has changed since it was indexed"),
			  "open it again, or run 'ptscope index --force'");
}

static bool lies_in_recording(const struct recording *recording, struct segment segment)
{
	return segment.stream < recording->streams.count && segment.size &&
	       segment.size <= 2 * MAX_SEGMENT_SIZE &&
	       segment.offset < recording->streams.at[segment.stream].size;
}

static struct error *check_flow(const struct chunk *chunk, const struct flow *flow)
{
	return chunk->skip <= flow->count && chunk->count <= flow->count - chunk->skip
		       ? NULL
		       : changed_since_indexing();
}

struct error *chunk_at(struct chunk_cache *cache, uint32_t thread, uint64_t idx, struct chunk *out)
{
	TRY(read_chunk(cache,
		       "SELECT * FROM chunks WHERE thread = ? AND first_idx <= ? ORDER BY "
		       "first_idx DESC LIMIT 1",
		       thread, idx, out));
	return chunk_holds(out, thread, idx) &&
			       lies_in_recording(cache->index->recording, out->segment)
		       ? NULL
		       : changed_since_indexing();
}

static const struct flow *transfers_of(struct chunk_cache *cache, struct segment segment)
{
	if (!is_of(&cache->transfers, segment))
		decode(cache, &cache->transfers, segment, FLOW_TRANSFERS | FLOW_TICKS);
	return &cache->transfers.flow;
}

static const struct flow *ticks_of(struct chunk_cache *cache, struct segment segment)
{
	array_each(kept, &cache->timings)
		if (is_of(kept, segment))
			return &kept->flow;
	if (cache->timings.count == TIMINGS_KEPT || cache->tick_count > TICKS_KEPT)
		forget_timings(cache);

	const struct flow *whole = transfers_of(cache, segment);
	struct flow *flow =
		&array_add(&cache->timings, { segment, { .count = whole->count } })->flow;
	array_reserve(&flow->ticks, whole->ticks.count);
	array_each(tick, &whole->ticks)
		array_add(&flow->ticks, *tick);
	cache->tick_count += flow->ticks.count;
	return flow;
}

struct error *chunk_transfers(struct chunk_cache *cache, const struct chunk *chunk,
			      const struct flow **out)
{
	*out = transfers_of(cache, chunk->segment);
	return check_flow(chunk, *out);
}

struct error *segment_address(struct chunk_cache *cache, struct segment segment, uint64_t number,
			      struct flow_address *out)
{
	cache->latest = (struct open_chunk){ 0 };
	const struct flow *flow = lies_in_recording(cache->index->recording, segment)
					  ? runs_of(cache, segment)
					  : NULL;
	if (!flow || number >= flow->addresses.count)
		return changed_since_indexing();
	*out = flow->addresses.at[number];
	return NULL;
}

static struct error *open_as(struct chunk_cache *cache, uint32_t thread, uint64_t idx,
			     const struct flow *(*flow_of)(struct chunk_cache *, struct segment),
			     struct open_chunk *chunk)
{
	*chunk = (struct open_chunk){ 0 };
	struct chunk row;
	TRY(chunk_at(cache, thread, idx, &row));
	const struct flow *flow = flow_of(cache, row.segment);
	TRY(check_flow(&row, flow));
	*chunk = (struct open_chunk){ row, flow };
	return NULL;
}

struct error *chunk_open(struct chunk_cache *cache, uint32_t thread, uint64_t idx,
			 struct open_chunk **out)
{
	*out = &cache->latest;
	return likely(chunk_holds(&(*out)->row, thread, idx))
		       ? NULL
		       : open_as(cache, thread, idx, runs_of, *out);
}

struct error *chunk_open_ticks(struct chunk_cache *cache, uint32_t thread, uint64_t idx,
			       struct open_chunk **out)
{
	*out = chunk_holds(&cache->latest.row, thread, idx) ? &cache->latest : &cache->latest_timed;
	return chunk_holds(&(*out)->row, thread, idx) ? NULL
						      : open_as(cache, thread, idx, ticks_of, *out);
}
