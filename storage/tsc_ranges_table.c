/* storage/tsc_ranges_table.c: the `tsc_ranges` virtual table. */
#include "storage/instructions.h"
#include "storage/thread_table.h"

enum column { THREAD, FIRST_IDX, LAST_IDX, TSC, PREV_TSC, NEXT_TSC };

struct row {
	uint32_t thread;
	struct tsc_range range;
};

static void add_columns(struct text *sql)
{
	text_add(sql,
		 "thread INT, first_idx INT, last_idx INT, tsc INT, prev_tsc INT, next_tsc INT");
}

static enum column_role role(int column)
{
	return column == THREAD				   ? COLUMN_THREAD
	       : column == TSC				   ? COLUMN_TSC
	       : column == FIRST_IDX || column == LAST_IDX ? COLUMN_IDX
							   : COLUMN_OTHER;
}

static struct error *step(const struct scan *scan, void *slot, bool is_first, uint64_t *key,
			  bool *found)
{
	struct row *row = slot;
	uint64_t idx;
	*found = index_thread(scan->index, scan->thread)->first_tsc != NO_TSC &&
		 scan_next_idx(scan, is_first, row->range.first_idx, row->range.end_idx, &idx);
	row->thread = scan->thread;
	if (*found)
		TRY(tsc_range_at(scan->index, scan->thread, idx, &row->range));
	*key = row->range.first_idx;
	return NULL;
}

/* NULL past either end of the thread. */
static struct error *get_tsc_of(struct index *index, uint32_t thread, uint64_t idx,
				struct value *out)
{
	struct executed executed = { 0 };
	if (idx < index_thread(index, thread)->insn_count)
		TRY(instruction_at(index, thread, idx, &executed));
	*out = value_integer_if(executed.tsc != NO_TSC, executed.tsc);
	return NULL;
}

static struct error *get(struct index *index, void *slot, int column, struct value *out)
{
	const struct row *row = slot;
	const struct tsc_range *range = &row->range;
	if (column == PREV_TSC || column == NEXT_TSC)
		return get_tsc_of(index, row->thread,
				  column == PREV_TSC ? range->first_idx - 1 : range->end_idx, out);

	const uint64_t numbers[] = { [THREAD] = row->thread,
				     [FIRST_IDX] = range->first_idx,
				     [LAST_IDX] = range->end_idx - 1,
				     [TSC] = range->tsc };
	*out = value_integer(numbers[column]);
	return NULL;
}

const struct thread_table tsc_ranges_table = {
	.name = "tsc_ranges",

	.row_size = sizeof(struct row),
	.add_columns = add_columns,
	.role = role,
	.step = step,
	.get = get,
};
