#include "storage/notes.h"

#include <stdio.h>

#include "storage/gap_addresses.h"
#include "storage/index_private.h"

#define SELECT_errors "SELECT thread, idx, seq, tsc, cpu, ip, name AS label, message FROM errors"
#define SELECT_events "SELECT thread, idx, seq, tsc, cpu, ip, kind AS label, detail FROM events"

/* A query for each table and direction, as query_for indexes them. */
#define FOR_EACH_WAY(QUERY)                                                                       \
	{                                                                                         \
		QUERY(events, ">", "ASC"), QUERY(events, "<", "DESC"), QUERY(errors, ">", "ASC"), \
			QUERY(errors, "<", "DESC")                                                \
	}

#define IN_THREAD(table, beyond, order)                                                   \
	SELECT_##table " WHERE thread = ?1 AND (idx, seq) " beyond " (?2, ?3)"            \
		       " AND (?4 IS NULL OR instr(label, lower(?4))) ORDER BY idx " order \
		       ", seq " order " LIMIT 1"

/* In two parts, since SQLite does not match a row value to an index of expressions. */
#define IN_TIME(table, beyond, order)                                              \
	SELECT_##table " WHERE label = ?1 AND ifnull(tsc, 0) = ?2 AND seq " beyond \
		       " ?3 ORDER BY seq " order " LIMIT 1"
#define PAST_TIME(table, beyond, order)                               \
	SELECT_##table " WHERE label = ?1 AND ifnull(tsc, 0) " beyond \
		       " ?2 ORDER BY ifnull(tsc, 0) " order ", seq " order " LIMIT 1"

static const char *const in_thread[] = FOR_EACH_WAY(IN_THREAD);
static const char *const in_time[] = FOR_EACH_WAY(IN_TIME);
static const char *const past_time[] = FOR_EACH_WAY(PAST_TIME);

static const char *query_for(const char *const *queries, bool is_error, enum direction direction)
{
	return queries[2 * is_error + (direction == BACKWARD)];
}

bool note_filter_passes(const struct note_filter *filter, bool is_error, const char *name)
{
	return !(is_error ? filter->only_events : filter->only_errors) &&
	       (!filter->name_has || strcasestr(name, filter->name_has));
}

/* The nearest note so far. */
struct nearest {
	struct index *index;
	enum direction direction;
	int (*compare)(const struct note *a, const struct note *b);
	struct note *note;
	bool *found;
};

static void consider(struct nearest *nearest, const struct db_rows *rows, bool is_error)
{
	if (!rows->has_row || (uint64_t)db_int(rows, 0) >= nearest->index->threads.count)
		return;
	struct note note = {
		.at = { db_int(rows, 0), db_int(rows, 1), db_int(rows, 2) },
		.is_error = is_error,
		.tsc = db_int(rows, 3),
		.cpu = db_is_null(rows, 4) ? -1 : db_int(rows, 4),
		.has_ip = !db_is_null(rows, 5),
		.ip = db_int(rows, 5),
	};
	if (*nearest->found && nearest->compare(&note, nearest->note) * nearest->direction > 0)
		return;
	snprintf(note.name, sizeof(note.name), "%s", db_text(rows, 6));
	snprintf(note.detail, sizeof(note.detail), "%s", db_text(rows, 7));
	*nearest->note = note;
	*nearest->found = true;
}

static int by_place(const struct note *a, const struct note *b)
{
	return place_compare(a->at, b->at);
}

static int by_time(const struct note *a, const struct note *b)
{
	return COMPARE(a->tsc, b->tsc) ?: COMPARE(a->at.seq, b->at.seq);
}

static bool tally_passes(const struct tally *tally, const struct note_filter *filter)
{
	return tally->group != TALLY_TSC_ERROR &&
	       note_filter_passes(filter, tally->group == TALLY_ERROR, tally->name);
}

static bool any_passes(const struct index *index, const struct note_filter *filter, bool is_error)
{
	array_each(tally, &index->totals.rows)
		if ((tally->group == TALLY_ERROR) == is_error && tally_passes(tally, filter))
			return true;
	return false;
}

struct error *note_find(struct index *index, const struct note_filter *filter, struct place from,
			enum direction direction, struct note *out, bool *found)
{
	struct nearest nearest = { index, direction, by_place, out, found };
	*found = false;
	for (int is_error = 0; is_error <= 1; is_error++) {
		if (!any_passes(index, filter, is_error))
			continue;
		struct db_rows rows;
		TRY(DB_RUN(&index->db, &rows, query_for(in_thread, is_error, direction),
			   value_integer(from.thread), value_integer(from.idx),
			   value_integer(from.seq), value_text(filter->name_has)));
		consider(&nearest, &rows, is_error);
	}

	struct gap_address address;
	bool has_address = filter->with_addresses && index->threads.at[from.thread].error_count;
	if (has_address)
		TRY(gap_address_find(index, from, direction, &address, &has_address));
	if (has_address && (!*found || place_compare(out->at, address.at) == (int)direction)) {
		*out = gap_address_note(&address);
		*found = true;
	}
	return NULL;
}

struct error *note_at_tsc(struct index *index, uint32_t thread, uint64_t idx, uint64_t tsc,
			  struct note *out, bool *found)
{
	const struct note_filter filter = { .with_addresses = true };
	*found = false;
	for (uint64_t low = 0, high = SEQ_INSN; low + 1 < high;) {
		struct note note;
		bool is_there;
		uint64_t middle = high == SEQ_INSN ? high : low + (high - low) / 2 + 1;
		TRY(note_find(index, &filter, (struct place){ thread, idx, middle }, BACKWARD,
			      &note, &is_there));
		is_there = is_there && note.at.idx == idx && note.at.seq > low;
		if (is_there && note.tsc > tsc) {
			high = note.at.seq;
			continue;
		}
		if (is_there)
			*out = note;
		*found |= is_there;
		low = middle - 1;
	}
	return NULL;
}

/* One index serves both all notes and one kind: the few kinds are merged here. */
struct error *note_find_by_time(struct index *index, const struct note_filter *filter,
				const struct note *from, enum direction direction, struct note *out,
				bool *found)
{
	int64_t outside = direction == FORWARD ? -1 : INT64_MAX;
	struct value tsc = value_integer(from ? (int64_t)from->tsc : outside),
		     seq = value_integer(from ? (int64_t)from->at.seq : outside);
	struct nearest nearest = { index, direction, by_time, out, found };
	*found = false;
	array_each(tally, &index->totals.rows) {
		if (!tally_passes(tally, filter))
			continue;
		bool is_error = tally->group == TALLY_ERROR;
		struct db_rows rows;
		TRY(DB_RUN(&index->db, &rows, query_for(in_time, is_error, direction),
			   value_text(tally->name), tsc, seq));
		if (!rows.has_row)
			TRY(DB_RUN(&index->db, &rows, query_for(past_time, is_error, direction),
				   value_text(tally->name), tsc));
		consider(&nearest, &rows, is_error);
	}
	return NULL;
}

const char *tally_group_name(enum tally_group group)
{
	static const char *const names[] = {
		[TALLY_ERROR] = "error", [TALLY_EVENT] = "event", [TALLY_TSC_ERROR] = "tsc_error"
	};
	return names[group];
}

struct error *tallies_init(struct tallies *tallies, struct index *index, uint32_t thread)
{
	*tallies = (struct tallies){ 0 };
	bool is_all = thread == ALL_THREADS;
	struct db_rows rows;
	TRY(DB_RUN(&index->db, &rows,
		   "SELECT category, name, sum(count) FROM tallies WHERE thread BETWEEN ? AND ?"
		   " GROUP BY category, name ORDER BY category, name",
		   value_integer(is_all ? 0 : thread), value_integer(thread)));
	while (rows.has_row) {
		struct tally *tally = array_add(&tallies->rows, { .count = db_int(&rows, 2) });
		while (tally->group < TALLY_TSC_ERROR &&
		       strcmp(tally_group_name(tally->group), db_text(&rows, 0)))
			tally->group++;
		snprintf(tally->name, sizeof(tally->name), "%s", db_text(&rows, 1));
		TRY(db_next(&rows));
	}
	return NULL;
}

void tallies_deinit(struct tallies *tallies)
{
	array_deinit(&tallies->rows);
}
