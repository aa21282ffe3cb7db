/* storage/calls_table.c: the `calls` virtual table. */
#include "base/array.h"
#include "storage/call_fields.h"
#include "storage/thread_table.h"

/* Overloads and static functions share names, so one name can take several searches at once. */
struct strand {
	struct call_search search;
	struct call next;
	bool has_next;
};

struct row {
	struct call call;
	struct text scratch;

	/* Calls that must last until some instruction begin with the stack there. */
	bool in_stack;
	uint64_t stack_idx;

	ARRAY(struct strand) strands;
	char *name; /* that the strands are for */
};

static void add_columns(struct text *sql)
{
	for (enum call_field field = 0; field < CALL_FIELD_COUNT; field++)
		text_printf(sql, "%s%s %s", field ? ", " : "", call_field_name(field),
			    call_field_is_text(field) ? "TEXT" : "INT");
}

static enum column_role role(int column)
{
	static const enum column_role roles[CALL_FIELD_COUNT] = {
		[CALL_THREAD] = COLUMN_THREAD, [CALL_FIRST_IDX] = COLUMN_IDX,
		[CALL_LAST_IDX] = COLUMN_LAST, [CALL_DEPTH] = COLUMN_DEPTH,
		[CALL_FUNCTION] = COLUMN_NAME, [CALL_START_NS] = COLUMN_NS,
		[CALL_START_TSC] = COLUMN_TSC,
	};
	return column < 0 ? COLUMN_OTHER : roles[column];
}

static struct error *choose_functions(const struct scan *scan, struct row *row)
{
	if (scan->name && row->name && !strcmp(scan->name, row->name))
		return NULL;
	free(row->name);
	row->name = scan->name ? xstrdup(scan->name) : NULL;
	row->strands.count = 0;
	if (!scan->name) {
		array_add(&row->strands, { .search.function = NO_FUNCTION });
		return NULL;
	}
	struct function_rows functions;
	TRY(profile_functions(scan->index, &functions));
	for (uint32_t i = 0; i < functions.count; i++)
		if (!strcmp(functions.rows[i].name, scan->name))
			array_add(&row->strands, { .search.function = i });
	return NULL;
}

static struct error *begin(const struct scan *scan, struct row *row)
{
	bool is_forward = scan->direction == FORWARD;
	struct bounds last = scan->wanted[COLUMN_LAST];
	uint64_t first = scan->visited.least, end = MAX(MIN(scan->visited.most, last.most) + 1, 0);
	row->in_stack = is_forward && (uint64_t)last.least > first;
	row->stack_idx = last.least;
	row->call.depth = UINT32_MAX;

	TRY(choose_functions(scan, row));
	array_each(strand, &row->strands) {
		strand->search = (struct call_search){
			.thread = scan->thread,
			.direction = scan->direction,
			.from_idx = !is_forward	    ? end
				    : row->in_stack ? row->stack_idx
						    : first,
			.from_depth = row->in_stack ? (int64_t)ANY_DEPTH : -1,
			.first_idx = first,
			.end_idx = end,
			.function = strand->search.function,
			.most_depth = CLAMP(scan->wanted[COLUMN_DEPTH].most, 0, ANY_DEPTH),
		};
		TRY(call_find(scan->index, &strand->search, &strand->next, &strand->has_next));
	}
	return NULL;
}

static struct error *step_in_strands(const struct scan *scan, struct row *row, bool *found)
{
	struct strand *nearest = NULL;
	array_each(strand, &row->strands)
		if (strand->has_next && (!nearest || call_compare(&nearest->next, &strand->next) ==
							     (int)scan->direction))
			nearest = strand;
	*found = nearest;
	if (!nearest)
		return NULL;
	row->call = nearest->next;
	nearest->search.from_idx = row->call.first_idx;
	nearest->search.from_depth = row->call.depth;
	return call_find(scan->index, &nearest->search, &nearest->next, &nearest->has_next);
}

static struct error *step(const struct scan *scan, void *slot, bool is_first, uint64_t *key,
			  bool *found)
{
	struct row *row = slot;
	if (is_first)
		TRY(begin(scan, row));
	row->in_stack &= row->stack_idx < index_thread(scan->index, scan->thread)->insn_count;
	if (row->in_stack)
		TRY(call_at_depth(scan->index, scan->thread, row->stack_idx, row->call.depth + 1,
				  &row->call, &row->in_stack));
	*found = row->in_stack;
	if (!row->in_stack)
		TRY(step_in_strands(scan, row, found));
	*key = row->call.first_idx ^ (uint64_t)row->call.depth << 40;
	return NULL;
}

static struct error *get(struct index *index, void *slot, int column, struct value *out)
{
	struct row *row = slot;
	return call_field_get(index, &row->call, column, &row->scratch, out);
}

static void row_deinit(void *slot)
{
	struct row *row = slot;
	text_deinit(&row->scratch);
	array_deinit(&row->strands);
	free(row->name);
}

const struct thread_table calls_table = {
	.name = "calls",
	.row_size = sizeof(struct row),
	.add_columns = add_columns,
	.role = role,
	.step = step,
	.get = get,
	.row_deinit = row_deinit,
};
