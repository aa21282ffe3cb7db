/* storage/instructions_table.c: the `instructions` virtual table. */
#include "storage/fields.h"
#include "storage/thread_table.h"

struct row {
	struct described described;
	bool is_decoded; /* not until a column needs it, so that count(*) decodes nothing */
};

static void add_columns(struct text *sql)
{
	for (size_t i = 0; i < field_count; i++)
		text_printf(sql, "%s%s %s", i ? ", " : "", fields[i].name, fields[i].sql_type);
}

static enum column_role role(int column)
{
	if (column >= 0 && !strcmp(fields[column].name, "time_ns"))
		return COLUMN_NS;
	return column == FIELD_THREAD ? COLUMN_THREAD
	       : column == FIELD_IDX  ? COLUMN_IDX
	       : column == FIELD_TSC  ? COLUMN_TSC
				      : COLUMN_OTHER;
}

static struct error *step(const struct scan *scan, void *slot, bool is_first, uint64_t *key,
			  bool *found)
{
	struct row *row = slot;
	struct described *described = &row->described;
	*found = scan_next_idx(scan, is_first, described->idx, described->idx + 1, key);
	described->index = scan->index;
	described->thread = scan->thread;
	described->idx = *key;
	row->is_decoded = false;
	return NULL;
}

static struct error *get(struct index *index, void *slot, int column, struct value *out)
{
	struct row *row = slot;
	struct described *described = &row->described;
	if (column > FIELD_IDX && !row->is_decoded) {
		TRY(instruction_at(index, described->thread, described->idx, &described->executed));
		row->is_decoded = true;
	}
	*out = fields[column].get(described);
	return NULL;
}

static void row_deinit(void *slot)
{
	described_deinit(&((struct row *)slot)->described);
}

const struct thread_table instructions_table = {
	.name = "instructions",
	.row_size = sizeof(struct row),
	.add_columns = add_columns,
	.role = role,
	.step = step,
	.get = get,
	.row_deinit = row_deinit,
};
