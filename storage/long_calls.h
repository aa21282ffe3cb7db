/* storage/long_calls.h: read rows of `long_calls`. */
#ifndef STORAGE_LONG_CALLS_H
#define STORAGE_LONG_CALLS_H

#include "storage/calls.h"
#include "storage/db.h"

#define SELECT_LONG_CALLS "SELECT * FROM long_calls"

enum long_call_column {
	LONG_THREAD,
	LONG_FIRST_IDX,
	LONG_ID,
	LONG_INSNS,
	LONG_FIRST_TSC,
	LONG_TICKS,
	LONG_DEPTH,
	LONG_FUNCTION,
	LONG_CALLER,
	LONG_FLAGS,
	LONG_ROLE,
	LONG_RETURN_IP,
	LONG_PARENT_INSNS,
	LONG_PARENT_IDS,
};

/* The number of a function in this column, or NO_FUNCTION. */
uint32_t function_in_column(const struct index *index, const struct db_rows *rows, int column);

/* False if there is no row, or it is no call. */
bool long_call_read(const struct index *index, const struct db_rows *rows, struct call *out);

/* The one at this depth that holds the instruction. */
MUST_CHECK struct error *long_call_at_depth(struct index *index, uint32_t thread, uint64_t idx,
					    uint32_t depth, struct call *out, bool *found);

/* The deepest that holds the instruction. */
MUST_CHECK struct error *long_call_at(struct index *index, uint32_t thread, uint64_t idx,
				      struct call *out);

#endif
