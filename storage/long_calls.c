#include "storage/long_calls.h"

#include "storage/index_private.h"

uint32_t function_in_column(const struct index *index, const struct db_rows *rows, int column)
{
	uint64_t number = db_int(rows, column);
	return db_is_null(rows, column) || number >= index->function_count ? NO_FUNCTION : number;
}

bool long_call_read(const struct index *index, const struct db_rows *rows, struct call *out)
{
	if (!rows->has_row || function_in_column(index, rows, LONG_FUNCTION) == NO_FUNCTION ||
	    db_int(rows, LONG_INSNS) <= 0)
		return false;
	const struct thread_summary *thread = index_thread(index, db_int(rows, LONG_THREAD));
	*out = (struct call){
		.thread = thread->thread,
		.depth = db_int(rows, LONG_DEPTH),
		.function = db_int(rows, LONG_FUNCTION),
		.caller = function_in_column(index, rows, LONG_CALLER),
		.first_idx = db_int(rows, LONG_FIRST_IDX),
		.end_idx = (uint64_t)db_int(rows, LONG_FIRST_IDX) + db_int(rows, LONG_INSNS),
		.flags = db_int(rows, LONG_FLAGS),
	};
	if (thread->first_tsc != NO_TSC) {
		out->first_tsc = MAX((uint64_t)db_int(rows, LONG_FIRST_TSC), thread->first_tsc);
		out->end_tsc =
			MAX((uint64_t)db_int(rows, LONG_FIRST_TSC) + db_int(rows, LONG_TICKS),
			    out->first_tsc);
	}
	return out->end_idx <= thread->insn_count && out->first_idx < out->end_idx;
}

#define AT_DEPTH                                                                                  \
	SELECT_LONG_CALLS " INDEXED BY long_calls_by_depth WHERE function NOT NULL AND thread = " \
			  "? AND depth = ?"

struct error *long_call_at_depth(struct index *index, uint32_t thread, uint64_t idx, uint32_t depth,
				 struct call *out, bool *found)
{
	struct db_rows rows;
	TRY(DB_RUN(
		&index->db, &rows, AT_DEPTH " AND first_idx <= ? ORDER BY first_idx DESC LIMIT 1",
		value_integer(thread), value_integer(depth), value_integer(MIN(idx, INT64_MAX))));
	struct call call;
	*found = long_call_read(index, &rows, &call) && idx < call.end_idx;
	if (*found)
		*out = call;
	return NULL;
}

struct error *long_call_from(struct index *index, uint32_t thread, uint32_t depth, uint64_t idx,
			     struct call *out, bool *found)
{
	TRY(long_call_at_depth(index, thread, idx, depth, out, found));
	if (*found)
		return NULL;
	struct db_rows rows;
	TRY(DB_RUN(&index->db, &rows, AT_DEPTH " AND first_idx > ? ORDER BY first_idx LIMIT 1",
		   value_integer(thread), value_integer(depth),
		   value_integer(MIN(idx, INT64_MAX))));
	*found = long_call_read(index, &rows, out);
	return NULL;
}

/* The callers of a long call are long too, so its depth can be found by doubling and halving. */
struct error *long_call_at(struct index *index, uint32_t thread, uint64_t idx, struct call *out)
{
	bool found;
	TRY(long_call_at_depth(index, thread, idx, 0, out, &found));
	if (!found)
		return error_hint(
			error_new(ERROR_STALE, "the index has no call at this instruction"),
			"run 'ptscope index --force'");
	uint32_t step = 8;
	for (bool is_rising = true; step; step = is_rising ? 2 * step : step / 2) {
		TRY(long_call_at_depth(index, thread, idx, out->depth + step, out, &found));
		is_rising &= found;
	}
	return NULL;
}
