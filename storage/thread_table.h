/* storage/thread_table.h: virtual tables whose rows tile a thread's instructions.
 *
 * Conditions on the thread, an index or a TSC narrow the instructions that are visited, and so the
 * chunks that are decoded. Rows come in order of thread and index, in either direction.
 */
#ifndef STORAGE_THREAD_TABLE_H
#define STORAGE_THREAD_TABLE_H

#include "base/text.h"
#include "storage/db.h"
#include "storage/index.h"

/* What a column is, to the planner. */
enum column_role { COLUMN_OTHER, COLUMN_THREAD, COLUMN_IDX, COLUMN_TSC };

/* The instructions that one row covers. */
struct row_extent {
	uint64_t first_idx, end_idx;
};

/* A cursor's `row` is `row_size` bytes, zeroed at first. */
struct thread_table {
	const char *name;
	bool needs_time; /* a thread without timestamps has no rows */
	size_t row_size;

	void (*add_columns)(struct text *sql);
	enum column_role (*role)(int column);

	/* Make `row` the one that holds an instruction. */
	struct error *(*seek)(struct index *index, void *row, uint32_t thread, uint64_t idx,
			      struct row_extent *out);
	struct error *(*get)(struct index *index, void *row, int column, struct value *out);
	void (*row_deinit)(void *row); /* may be NULL */
};

extern const struct thread_table instructions_table, tsc_ranges_table;

MUST_CHECK struct error *thread_table_register(struct db *db, struct index *index,
					       const struct thread_table *table);

#endif
