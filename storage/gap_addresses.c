#include "storage/gap_addresses.h"

#include <stdio.h>

#include "storage/chunks.h"
#include "storage/index_private.h"

enum column { IDX, SEQ, COUNT, FLOOR_TSC, CPU, STREAM, OFFSET, SIZE, SKIP };

#define SELECT_RUN                                                                              \
	"SELECT idx, seq, count, floor_tsc, cpu, stream, offset, size, skip FROM address_runs " \
	"WHERE thread = ? AND "

/* The nearest address in the row that is beyond `from`, counted from the row's first. */
static bool find_in_run(const struct db_rows *run, struct place from, enum direction direction,
			uint64_t *number)
{
	if (!run->has_row || db_int(run, COUNT) <= 0)
		return false;
	uint64_t first = db_int(run, SEQ), last = first + db_int(run, COUNT) - 1;
	int order = COMPARE((uint64_t)db_int(run, IDX), from.idx);
	if (direction == FORWARD)
		*number = order > 0 ? 0 : MAX(from.seq + 1, first) - first;
	else
		*number = (order < 0 ? last : MIN(from.seq - 1, last)) - first;
	return order != -(int)direction && *number <= last - first;
}

struct error *gap_address_find(struct index *index, struct place from, enum direction direction,
			       struct gap_address *out, bool *found)
{
	struct value thread = value_integer(from.thread), idx = value_integer(from.idx),
		     seq = value_integer(from.seq);
	struct db_rows run;
	uint64_t number = 0;
	TRY(DB_RUN(&index->db, &run,
		   SELECT_RUN "(idx, seq) < (?, ?) ORDER BY idx DESC, seq DESC LIMIT 1", thread,
		   idx, seq));
	*found = find_in_run(&run, from, direction, &number);
	if (!*found && direction == FORWARD) {
		TRY(DB_RUN(&index->db, &run,
			   SELECT_RUN "(idx, seq) >= (?2, ?3) AND (idx > ?2 OR seq + count > ?3 + "
				      "1) ORDER BY idx, seq LIMIT 1",
			   thread, idx, seq));
		*found = find_in_run(&run, from, direction, &number);
	}
	if (!*found)
		return NULL;

	struct segment segment = { db_int(&run, STREAM), db_int(&run, OFFSET), db_int(&run, SIZE) };
	*out = (struct gap_address){ { from.thread, db_int(&run, IDX), db_int(&run, SEQ) + number },
				     db_is_null(&run, CPU) ? -1 : db_int(&run, CPU) };
	TRY(segment_address(index->chunks, segment, db_int(&run, SKIP) + number, &out->address));
	out->address.tsc = MAX(out->address.tsc, (uint64_t)db_int(&run, FLOOR_TSC));
	return NULL;
}

struct note gap_address_note(const struct gap_address *address)
{
	struct note note = {
		.at = address->at,
		.is_address = true,
		.has_ip = true,
		.cpu = address->cpu,
		.tsc = address->address.tsc,
		.ip = address->address.ip,
		.name = "reached",
	};
	DEINIT(text_deinit) struct text detail = { 0 };
	flow_address_format(&detail, &address->address);
	snprintf(note.detail, sizeof(note.detail), "%s", text_string(&detail));
	return note;
}
