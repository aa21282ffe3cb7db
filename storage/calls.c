#include "storage/calls.h"

#include "base/varint.h"
#include "storage/chunk_calls.h"
#include "storage/index_private.h"
#include "storage/long_calls.h"
#include "storage/schema.h"

/* Positive if the call comes after the key. */
static int compare_to_key(const struct call *call, uint64_t idx, int64_t depth)
{
	return COMPARE(call->first_idx, idx) ?: COMPARE((int64_t)call->depth, depth);
}

/* How many of the list's calls are at or before the key. */
static size_t count_until(const struct call_list *list, uint64_t idx, int64_t depth)
{
	const struct call *calls = list->calls.at;
	if (list->latest < list->calls.count && !compare_to_key(&calls[list->latest], idx, depth))
		return list->latest + 1;
	return BISECT(i, list->calls.count, compare_to_key(&calls[i], idx, depth) > 0);
}

/* The innermost of the list's calls that holds the instruction and is no deeper, or NULL. */
static const struct call *find_holder(const struct call_list *list, uint64_t idx,
				      uint32_t most_depth)
{
	for (size_t i = count_until(list, idx, ANY_DEPTH); i--;)
		if (list->calls.at[i].end_idx > idx && list->calls.at[i].depth <= most_depth)
			return &list->calls.at[i];
	return NULL;
}

struct error *call_at(struct index *index, uint32_t thread, uint64_t idx, struct call *out)
{
	struct call_list *list;
	TRY(call_cache_get(index->calls, thread, idx, &list));
	const struct call *holder = find_holder(list, idx, ANY_DEPTH);
	if (!holder)
		return long_call_at(index, thread, idx, out);
	*out = *holder;
	return NULL;
}

struct error *call_at_depth(struct index *index, uint32_t thread, uint64_t idx, uint32_t depth,
			    struct call *out, bool *found)
{
	TRY(long_call_at_depth(index, thread, idx, depth, out, found));
	if (*found)
		return NULL;
	struct call_list *list;
	TRY(call_cache_get(index->calls, thread, idx, &list));
	const struct call *holder = find_holder(list, idx, depth);
	*found = holder && holder->depth == depth;
	if (*found)
		*out = *holder;
	return NULL;
}

struct error *chunk_outline_at(struct index *index, uint32_t thread, uint64_t idx,
			       struct chunk_outline *out)
{
	struct chunk chunk;
	TRY(chunk_at(index->chunks, thread, idx, &chunk));
	bool has_time = index_thread(index, thread)->first_tsc != NO_TSC;
	*out = (struct chunk_outline){
		.first_idx = chunk.first_idx,
		.end_idx = chunk.first_idx + chunk.count,
		.first_tsc = has_time ? chunk.first_tsc : NO_TSC,
		.last_tsc = has_time ? chunk.last_tsc : NO_TSC,
		.short_calls = chunk.short_calls,
		.most_depth = chunk.most_depth,
		.is_decoded = !chunk.short_calls || call_cache_peek(index->calls, thread, idx),
	};
	return NULL;
}

struct error *most_depth_in(struct index *index, uint32_t thread, uint64_t first_idx,
			    uint64_t end_idx, uint32_t *out)
{
	struct db_rows rows;
	TRY(DB_RUN(&index->db, &rows,
		   "SELECT max(ended_depth), max(last_depth) FROM (SELECT ended_depth, last_depth"
		   " FROM chunks WHERE thread = ?1 AND first_idx >= ?2 AND first_idx < ?3"
		   " AND first_idx + count <= ?3 LIMIT 128)",
		   value_integer(thread), value_integer(first_idx), value_integer(end_idx)));
	*out = MAX(db_int(&rows, 0), db_int(&rows, 1));
	return NULL;
}

/* In a search, this stands for "no such instruction" either way. */
enum { NOWHERE = -1 };

static int64_t nearer(int64_t a, int64_t b, enum direction direction)
{
	return a == NOWHERE || (b != NOWHERE && COMPARE(b, a) == -(int)direction) ? b : a;
}

/* Of the pages in this row, the instruction that is nearest to `idx` on the search's side. */
static int64_t nearest_in_pages(const struct db_rows *rows, int64_t idx, enum direction direction)
{
	int64_t nearest = NOWHERE;
	struct bytes steps = rows->has_row ? db_blob(rows, 1) : (struct bytes){ 0 };
	for (uint64_t page = rows->has_row ? db_int(rows, 0) : 0, step = rows->has_row; step;
	     page += step = varint_take(&steps)) {
		int64_t first = page << FUNCTION_PAGE_BITS & INT64_MAX,
			last = first | ((1 << FUNCTION_PAGE_BITS) - 1);
		if (direction == FORWARD ? last >= idx : first <= idx)
			nearest = nearer(nearest, CLAMP(idx, first, last), direction);
	}
	return nearest;
}

#define SELECT_PAGES \
	"SELECT first_page, steps FROM function_pages WHERE function = ? AND thread = ?"
#define SELECT_CUT                                                                                 \
	"SELECT first_idx FROM long_calls INDEXED BY long_calls_cut WHERE flags & 1 AND function " \
	"= ? AND thread = ?"

/* Move `idx` on to the nearest chunk in which a call of the function may begin. */
static struct error *skip_to_function(struct index *index, const struct call_search *search,
				      int64_t *idx)
{
	struct value function = value_integer(search->function),
		     thread = value_integer(search->thread);
	struct value page = value_integer(*idx >> FUNCTION_PAGE_BITS);
	bool is_forward = search->direction == FORWARD;
	struct db_rows rows;
	TRY(DB_RUN(&index->db, &rows,
		   SELECT_PAGES " AND first_page <= ? ORDER BY first_page DESC LIMIT 1", function,
		   thread, page));
	int64_t nearest = nearest_in_pages(&rows, *idx, search->direction);
	if (nearest == NOWHERE && is_forward) {
		TRY(DB_RUN(&index->db, &rows,
			   SELECT_PAGES " AND first_page > ? ORDER BY first_page LIMIT 1", function,
			   thread, page));
		nearest = nearest_in_pages(&rows, *idx, FORWARD);
	}
	TRY(DB_RUN(&index->db, &rows,
		   is_forward ? SELECT_CUT " AND first_idx >= ? ORDER BY first_idx LIMIT 1"
			      : SELECT_CUT " AND first_idx <= ? ORDER BY first_idx DESC LIMIT 1",
		   function, thread, value_integer(*idx)));
	*idx = nearer(nearest, rows.has_row ? db_int(&rows, 0) : NOWHERE, search->direction);
	return NULL;
}

/* Inside a long call of the greatest depth that is wanted, nothing else that is wanted begins. */
static struct error *skip_deeper(struct index *index, const struct call_search *search,
				 int64_t *idx)
{
	struct call call;
	bool found;
	TRY(long_call_at_depth(index, search->thread, *idx, search->most_depth, &call, &found));
	if (found && search->direction == BACKWARD)
		*idx = call.first_idx;
	else if (found && call.first_idx < (uint64_t)*idx)
		*idx = call.end_idx;
	return NULL;
}

static bool is_wanted(const struct call_search *search, const struct call *call)
{
	return (search->function == NO_FUNCTION || call->function == search->function) &&
	       call->depth <= search->most_depth && call->first_idx >= search->first_idx &&
	       call->first_idx < search->end_idx;
}

static bool find_in_list(struct call_list *list, const struct call_search *search, struct call *out)
{
	size_t i = count_until(list, search->from_idx, search->from_depth);
	if (search->direction == BACKWARD)
		i -= 1 + (i && !compare_to_key(&list->calls.at[i - 1], search->from_idx,
					       search->from_depth));
	for (; i < list->calls.count; i += search->direction) {
		if (is_wanted(search, &list->calls.at[i])) {
			list->latest = i;
			*out = list->calls.at[i];
			return true;
		}
	}
	return false;
}

/* Move `idx`, which is a chunk's nearest instruction, on to a chunk that is worth a look. */
static struct error *skip_chunks(struct index *index, const struct call_search *search,
				 int64_t *idx)
{
	if (call_cache_peek(index->calls, search->thread, *idx))
		return NULL;
	if (search->most_depth != ANY_DEPTH)
		TRY(skip_deeper(index, search, idx));
	if (search->function == NO_FUNCTION ||
	    (uint64_t)*idx >= index_thread(index, search->thread)->insn_count)
		return NULL;

	/* Any page that the chunk overlaps can stand for it. */
	struct chunk chunk;
	TRY(chunk_at(index->chunks, search->thread, *idx, &chunk));
	int64_t edge =
		search->direction == FORWARD ? chunk.first_idx : chunk.first_idx + chunk.count - 1;
	TRY(skip_to_function(index, search, &edge));
	if (edge == NOWHERE || !chunk_holds(&chunk, search->thread, edge))
		*idx = edge;
	return NULL;
}

struct error *call_find(struct index *index, const struct call_search *search, struct call *out,
			bool *found)
{
	int64_t first = MIN(search->first_idx, INT64_MAX),
		end = MIN(search->end_idx, index_thread(index, search->thread)->insn_count);
	int64_t from = MIN(search->from_idx, INT64_MAX),
		start = search->direction == FORWARD ? MAX(from, first) : MIN(from, end - 1);
	*found = false;
	for (int64_t idx = start; idx >= first && idx < end;) {
		TRY(skip_chunks(index, search, &idx));
		if (idx < 0 || (uint64_t)idx >= index_thread(index, search->thread)->insn_count ||
		    (search->direction == FORWARD ? idx >= end : idx < first))
			break;
		struct call_list *list;
		TRY(call_cache_get(index->calls, search->thread, idx, &list));
		*found = find_in_list(list, search, out);
		if (*found)
			break;
		idx = search->direction == FORWARD ? list->chunk.first_idx + list->chunk.count
						   : list->chunk.first_idx - 1;
		TRY(progress_report(search->progress, llabs(idx - start),
				    (search->direction == FORWARD ? end - start : start - first) +
					    1));
	}
	return NULL;
}
