/* storage/thread_table.h: virtual tables whose rows belong to threads.
 *
 * Conditions on the thread, an index or a time narrow the instructions that are visited, and so the
 * chunks that are decoded. Rows come in order of thread and then index, in either direction.
 */
#ifndef STORAGE_THREAD_TABLE_H
#define STORAGE_THREAD_TABLE_H

#include "base/text.h"
#include "storage/db.h"
#include "storage/index.h"

/* What a column is, to the planner. */
enum column_role {
	COLUMN_OTHER,
	COLUMN_THREAD,
	COLUMN_IDX,  /* rows are in its order */
	COLUMN_TSC,  /* of that instruction, or of the branch to it */
	COLUMN_NS,   /* the same, as a time since the start */
	COLUMN_LAST, /* the row's last instruction, where rows overlap */
	COLUMN_DEPTH,
	COLUMN_KEY,
	COLUMN_PARENT,
	COLUMN_NAME,
	COLUMN_ROLE_COUNT,
};

/* Both ends are included. */
struct bounds {
	int64_t least, most;
};

static inline bool bounds_include(struct bounds bounds, int64_t number)
{
	return number >= bounds.least && number <= bounds.most;
}

/* The rows that are wanted of one thread. A table may give more: SQLite checks each again. */
struct scan {
	struct index *index;
	uint32_t thread;
	enum direction direction;
	struct bounds visited; /* of its instructions, or of the one past them; not empty */
	struct bounds wanted[COLUMN_ROLE_COUNT];
	const char *name; /* NULL for any */
};

/* A cursor's `row` is `row_size` bytes, zeroed at first. */
struct thread_table {
	const char *name;
	size_t row_size;

	void (*add_columns)(struct text *sql);
	enum column_role (*role)(int column);

	/* Make `row` the scan's first, or its next. *key then tells it from the thread's others. */
	struct error *(*step)(const struct scan *scan, void *row, bool is_first, uint64_t *key,
			      bool *found);
	struct error *(*get)(struct index *index, void *row, int column, struct value *out);
	void (*row_deinit)(void *row); /* may be NULL */
};

/* For rows that tile a thread: an instruction of the first row, or of the one beyond the row that
 * covers first_idx to end_idx. False if there is none. */
bool scan_next_idx(const struct scan *scan, bool is_first, uint64_t first_idx, uint64_t end_idx,
		   uint64_t *out);

extern const struct thread_table instructions_table, tsc_ranges_table, calls_table, call_tree_table,
	gap_addresses_table;

MUST_CHECK struct error *thread_table_register(struct db *db, struct index *index,
					       const struct thread_table *table);

#endif
