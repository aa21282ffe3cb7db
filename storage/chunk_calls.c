#include "storage/chunk_calls.h"

#include "storage/call_replay.h"
#include "storage/index_private.h"
#include "storage/long_calls.h"

/* A flame view wants a chunk for each of its columns. */
enum { LISTS_KEPT = 512, CALLS_KEPT = 1 << 20 };

struct call_cache {
	struct index *index;
	struct call_list lists[LISTS_KEPT]; /* with a count of 0 in its chunk, one is free */
	struct call_list *latest;
	size_t call_count;
	uint64_t uses;
};

struct call_cache *call_cache_create(struct index *index)
{
	struct call_cache *cache = xcalloc(1, sizeof(*cache));
	cache->index = index;
	cache->latest = cache->lists;
	return cache;
}

static void drop(struct call_cache *cache, struct call_list *list)
{
	cache->call_count -= list->chunk.count ? list->calls.count : 0;
	array_deinit(&list->calls);
	*list = (struct call_list){ 0 };
}

void call_cache_destroy(struct call_cache *cache)
{
	for (size_t i = 0; cache && i < LISTS_KEPT; i++)
		drop(cache, &cache->lists[i]);
	free(cache);
}

struct call_list *call_cache_peek(struct call_cache *cache, uint32_t thread, uint64_t idx)
{
	if (chunk_holds(&cache->latest->chunk, thread, idx))
		return cache->latest;
	for (struct call_list *list = cache->lists; list < cache->lists + LISTS_KEPT; list++) {
		if (chunk_holds(&list->chunk, thread, idx)) {
			list->used_at = ++cache->uses;
			return cache->latest = list;
		}
	}
	return NULL;
}

static struct call_list *make_room(struct call_cache *cache)
{
	for (;;) {
		struct call_list *vacant = NULL, *oldest = NULL;
		for (struct call_list *list = cache->lists; list < cache->lists + LISTS_KEPT;
		     list++) {
			if (!list->chunk.count)
				vacant = list;
			else if (!oldest || list->used_at < oldest->used_at)
				oldest = list;
		}
		if (!oldest || (vacant && cache->call_count < CALLS_KEPT))
			return vacant;
		drop(cache, oldest);
	}
}

static int in_order(const void *a, const void *b)
{
	return call_compare(a, b);
}

/* Only a caller that was found after its callees is out of place, and that is rare. */
static void put_in_order(struct call *calls, size_t count)
{
	size_t i = 1;
	while (i < count && call_compare(&calls[i - 1], &calls[i]) < 0)
		i++;
	if (i < count)
		qsort(calls, count, sizeof(*calls), in_order);
}

static struct error *add_long_calls(struct index *index, struct call_list *list)
{
	struct db_rows rows;
	TRY(DB_RUN(&index->db, &rows,
		   SELECT_LONG_CALLS " WHERE thread = ? AND first_idx >= ? AND first_idx < ?",
		   value_integer(list->chunk.thread), value_integer(list->chunk.first_idx),
		   value_integer(list->chunk.first_idx + list->chunk.count)));
	while (rows.has_row) {
		struct call call;
		if (long_call_read(index, &rows, &call))
			array_add(&list->calls, call);
		TRY(db_next(&rows));
	}
	return NULL;
}

static void list_deinit(struct call_list *list)
{
	array_deinit(&list->calls);
}

static struct error *fill(struct index *index, struct call_list *list)
{
	DEINIT(list_deinit) struct call_list shorts = { list->chunk }, longs = { list->chunk };
	if (list->chunk.short_calls)
		TRY(replay_short_calls(index, &shorts));
	TRY(add_long_calls(index, &longs));

	array_reserve(&list->calls, shorts.calls.count + longs.calls.count);
	size_t merged = 0;
	array_each(call, &shorts.calls) {
		if (call->function == NO_FUNCTION)
			continue;
		while (merged < longs.calls.count &&
		       call_compare(&longs.calls.at[merged], call) < 0)
			list->calls.at[list->calls.count++] = longs.calls.at[merged++];
		list->calls.at[list->calls.count++] = *call;
	}
	while (merged < longs.calls.count)
		list->calls.at[list->calls.count++] = longs.calls.at[merged++];
	put_in_order(list->calls.at, list->calls.count);
	return NULL;
}

struct error *call_cache_get(struct call_cache *cache, uint32_t thread, uint64_t idx,
			     struct call_list **out)
{
	*out = call_cache_peek(cache, thread, idx);
	if (*out)
		return NULL;
	struct call_list list = { .used_at = ++cache->uses };
	TRY(chunk_at(cache->index->chunks, thread, idx, &list.chunk));
	TRY(fill(cache->index, &list));
	*out = cache->latest = make_room(cache);
	**out = list;
	cache->call_count += list.calls.count;
	return NULL;
}
