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

static int in_order(const void *a, const void *b)
{
	return call_compare(a, b);
}

static struct error *fill(struct index *index, struct call_list *list)
{
	if (list->chunk.short_calls)
		TRY(replay_short_calls(index, list));
	TRY(add_long_calls(index, list));
	array_sort(&list->calls, in_order);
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
	struct error *err = fill(cache->index, &list);
	if (err) {
		array_deinit(&list.calls);
		return err;
	}
	*out = cache->latest = make_room(cache);
	**out = list;
	cache->call_count += list.calls.count;
	return NULL;
}
