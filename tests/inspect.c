#include "tests/inspect.h"

#include <inttypes.h>

#include "decode/names/location.h"
#include "storage/query.h"
#include "storage/steps.h"

int subject_setup(void **state)
{
	struct subject *subject = *state = xcalloc(1, sizeof(*subject));
	subject->synth = synth_create();
	return 0;
}

int subject_teardown(void **state)
{
	struct subject *subject = *state;
	index_close(subject->index);
	synth_destroy(subject->synth);
	free(subject);
	return 0;
}

struct index *subject_index(void **state)
{
	struct subject *subject = *state;
	return subject->index = subject->index ?: synth_open(subject->synth);
}

static void add_value(struct text *text, struct value value)
{
	if (value.type == VALUE_INTEGER)
		text_printf(text, "%" PRId64, value.integer);
	else if (value.type == VALUE_REAL)
		text_printf(text, "%g", value.real);
	else if (value.type == VALUE_NULL)
		text_add(text, "NULL");
	else if (value.type == VALUE_TEXT)
		text_add_bytes(text, value.bytes, value.size);
	else
		for (size_t i = 0; i < value.size; i++)
			text_printf(text, "%02x", (uint8_t)value.bytes[i]);
}

char *query_text(struct index *index, const char *sql)
{
	CLEANUP(query_close) struct query *query = NULL;
	assert_ok(query_open(index, sql, &query));
	struct text text = { 0 };
	for (const char *separator = "";; separator = "; ") {
		const struct value *row;
		assert_ok(query_next(query, &row));
		if (!row)
			return text_take(&text);
		for (size_t i = 0; i < query_column_count(query); i++) {
			text_add(&text, i ? " " : separator);
			add_value(&text, row[i]);
		}
	}
}

static void add_step(struct text *text, const struct step *step)
{
	if (!step_is_insn(step) && step->note.is_address) {
		text_printf(text, "@%" PRIx64, step->note.ip);
		return;
	}
	if (!step_is_insn(step)) {
		text_printf(text, step->note.is_error ? "!%s" : "[%s]", step->note.name);
		return;
	}
	struct location location = locate(step->executed.insn.image, step->executed.insn.offset);
	location_format(text, &location);
	text_add(text, step->executed.recovered ? "?" : "");
}

char *steps_text(struct index *index, uint32_t thread)
{
	struct text text = { 0 };
	struct step step;
	bool more;
	assert_ok(step_seek(index, place_first(thread), &step, &more));
	while (more) {
		text_add(&text, text.length ? " " : "");
		add_step(&text, &step);
		assert_ok(step_move(index, &step, FORWARD, &more));
	}
	return text_take(&text);
}

void assert_text_at(char *text, const char *expected, const char *file, int line)
{
	enum { SHOWN = 200 };
	size_t same = 0;
	while (text[same] && text[same] == expected[same])
		same++;
	size_t from = same > SHOWN ? same - SHOWN : 0;
	if (text[same] != expected[same])
		fail_test("%s:%d: at %zu,\n     got \"%.*s\"\nexpected \"%.*s\"", file, line, same,
			  2 * SHOWN, text + from, 2 * SHOWN, expected + from);
	free(text);
}

void assert_truth(const struct synth *synth, struct index *index)
{
	for (uint32_t i = 0; i < index_thread_count(index); i++) {
		const struct thread_summary *thread = index_thread(index, i);
		size_t count = 0;
		const uint64_t *truth =
			thread->tid ? synth_truth(synth, thread->tid, &count) : NULL;
		assert_int_equal(thread->insn_count, count);
		for (size_t idx = 0; truth && idx < count; idx++) {
			struct executed executed;
			assert_ok(instruction_at(index, i, idx, &executed));
			assert_int_equal(executed.insn.ip, truth[idx]);
		}
	}
}

void assert_same_as_plain_table(void **state, const char *table, const char *rest)
{
	CLEANUP(free) char *direct = xasprintf("SELECT * FROM %s %s", table, rest);
	CLEANUP(free)
	char *copied = xasprintf(
		"WITH copy AS MATERIALIZED (SELECT * FROM %s LIMIT 1e9) SELECT * FROM copy %s",
		table, rest);
	CLEANUP(free) char *expected = query_text(subject_index(state), copied);
	assert_query(direct, expected);
}
