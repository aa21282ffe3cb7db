#include "analysis/claims.h"

#include "decode/flow/serial.h"
#include "decode/trace/segment.h"
#include "storage/query.h"

typedef void (*row_reader)(struct claims *claims, const struct value *row);

static struct error *read_rows(struct claims *claims, const char *sql, row_reader read)
{
	CLEANUP(query_close) struct query *query = NULL;
	TRY(query_open(claims->index, sql, &query));
	for (;;) {
		const struct value *row;
		TRY(query_next(query, &row));
		if (!row)
			return NULL;
		read(claims, row);
	}
}

static void read_chunk(struct claims *claims, const struct value *row)
{
	array_add(&claims->chunks, { row[0].integer, row[1].integer, row[2].integer, row[3].integer,
				     row[4].integer });
}

static const char *intern(struct claims *claims, struct value name)
{
	array_each(known, &claims->names)
		if (strlen(*known) == name.size && !memcmp(*known, name.bytes, name.size))
			return *known;
	return *array_add(&claims->names, xstrndup(name.bytes, name.size));
}

static void read_note(struct claims *claims, const struct value *row)
{
	struct claimed_note note = {
		.buffer = row[0].integer,
		.thread = row[2].integer,
		.idx = row[3].integer,
		.tsc = row[4].integer,
		.has_ip = row[5].type != VALUE_NULL,
		.ip = row[5].type == VALUE_NULL ? 0 : row[5].integer,
		.name = intern(claims, row[6]),
		.is_error = row[7].integer >= 0,
		.code = row[7].integer,
	};
	if (note.is_error)
		map_put(&claims->error_codes, note.code, true);
	if (note.is_error || serial_reports(index_recording(claims->index), note.name))
		array_add(&claims->notes, note);
}

/* To libipt an overflow is only an event, and the index has that too. Missing rounds are a remark
 * of the emulator's, which libipt passes over. */
static struct error *read_notes(struct claims *claims, const char *buffer)
{
	CLEANUP(free)
	char *sql = xasprintf(
		"SELECT ifnull(%s, -1), seq, thread, idx, ifnull(tsc, 0), ip, name, code FROM ("
		" SELECT thread, idx, seq, tsc, cpu, ip, kind AS name, -1 AS code FROM events "
		"UNION ALL"
		" SELECT thread, idx, seq, tsc, cpu, ip, name, ifnull(code, 0) FROM errors"
		" WHERE name NOT IN ('overflow', 'missing_rounds')) JOIN threads USING(thread) "
		"ORDER BY 1, 2",
		buffer);
	return read_rows(claims, sql, read_note);
}

static int by_buffer_and_time(const void *left, const void *right)
{
	const struct claimed_stream *a = left, *b = right;
	return COMPARE(a->buffer, b->buffer)	     ?:
	       COMPARE(a->first_tsc, b->first_tsc) ?:
						       COMPARE(a->number, b->number);
}

struct error *claims_init(struct claims *claims, struct index *index)
{
	*claims = (struct claims){ .index = index };
	const struct recording *recording = index_recording(index);
	bool is_per_cpu = false;
	array_each(stream, &recording->streams) {
		is_per_cpu |= stream->cpu >= 0;
		array_add(&claims->streams, { stream->cpu >= 0 ? stream->cpu : stream->tid,
					      stream_tsc_from(recording, stream, 0),
					      stream - recording->streams.at });
	}
	array_sort(&claims->streams, by_buffer_and_time);
	TRY(read_rows(claims,
		      "SELECT stream, thread, offset, first_idx, count FROM chunks"
		      " ORDER BY stream, offset, skip",
		      read_chunk));
	return read_notes(claims, is_per_cpu ? "cpu" : "tid");
}

void claims_deinit(struct claims *claims)
{
	array_each(name, &claims->names)
		free(*name);
	array_deinit(&claims->names);
	map_deinit(&claims->error_codes);
	array_deinit(&claims->streams);
	array_deinit(&claims->chunks);
	array_deinit(&claims->notes);
}
