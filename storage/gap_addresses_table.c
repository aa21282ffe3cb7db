/* storage/gap_addresses_table.c: the `gap_addresses` virtual table. */
#include "storage/gap_addresses.h"
#include "storage/thread_table.h"

enum column { THREAD, IDX, TSC, TIME_NS, CPU, IP, OBJECT, OFFSET, SEQ };

static void add_columns(struct text *sql)
{
	text_add(sql, "thread INT, idx INT, tsc INT, time_ns INT, cpu INT, ip INT, object TEXT, "
		      "offset INT, seq INT");
}

static enum column_role role(int column)
{
	return column == THREAD ? COLUMN_THREAD : column == IDX ? COLUMN_IDX : COLUMN_OTHER;
}

static struct error *step(const struct scan *scan, void *slot, bool is_first, uint64_t *key,
			  bool *found)
{
	struct gap_address *row = slot;
	struct place start = scan->direction == FORWARD
				     ? (struct place){ scan->thread, scan->visited.least, 0 }
				     : place_of_insn(scan->thread, scan->visited.most);
	TRY(gap_address_find(scan->index, is_first ? start : row->at, scan->direction, row, found));
	*found = *found && bounds_include(scan->visited, row->at.idx);
	*key = row->at.seq;
	return NULL;
}

static struct error *get(struct index *index, void *slot, int column, struct value *out)
{
	const struct gap_address *row = slot;
	const struct flow_address *address = &row->address;
	const struct clock *clock = index_clock(index);
	const struct value values[] = {
		[THREAD] = value_integer(row->at.thread),
		[IDX] = value_integer(row->at.idx),
		[TSC] = value_integer_if(address->tsc, address->tsc),
		[TIME_NS] = value_integer_if(address->tsc && clock_has_rate(clock),
					     clock_since_start_ns(clock, address->tsc)),
		[CPU] = value_integer_if(row->cpu >= 0, row->cpu),
		[IP] = value_integer(address->ip),
		[OBJECT] = value_text(address->image ? image_name(address->image) : NULL),
		[OFFSET] = value_integer_if(address->image, address->offset),
		[SEQ] = value_integer(row->at.seq),
	};
	*out = values[column];
	return NULL;
}

const struct thread_table gap_addresses_table = {
	.name = "gap_addresses",
	.row_size = sizeof(struct gap_address),
	.add_columns = add_columns,
	.role = role,
	.step = step,
	.get = get,
};
