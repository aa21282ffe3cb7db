/* src/cmd_info.c: `ptscope info`. */
#include <stdio.h>

#include "base/number.h"
#include "src/facts.h"
#include "src/session.h"
#include "src/table.h"

enum { LABEL_WIDTH = 14, LINE_WIDTH = 80 };

static uint64_t number_of(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

static const char *string_of(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

PRINTF(2, 3) static void print_line(const char *label, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	CLEANUP(free) char *text = xvasprintf(format, args);
	va_end(args);
	CLEANUP(free) char *escaped = text_escape(text);
	printf("  %-*s%s\n", LABEL_WIDTH, label, escaped);
}

static void print_recording(const json_t *facts, bool is_emulated)
{
	const json_t *recording = json_object_get(facts, "recording"),
		     *index = json_object_get(facts, "index");
	puts("Recording");
	static const char *const texts[] = { "file", "command", "backend", "cpu" };
	for (size_t i = 0; i < ARRAY_LEN(texts); i++)
		if (string_of(recording, texts[i]))
			print_line(texts[i], "%s", string_of(recording, texts[i]));
	print_line("trace", "%s in %s stream%s",
		   format_size(number_of(recording, "trace_bytes")).text,
		   format_count(number_of(recording, "streams")).text,
		   number_of(recording, "streams") == 1 ? "" : "s");
	if (is_emulated)
		print_line(
			"times",
			"those of the emulated run, which is slower and runs one thread at a time");
	print_line("index", "%s", string_of(index, "file"));
	print_line("decoding", "took %s and %s of memory, with %d worker%s",
		   format_duration(number_of(index, "decode_ns")).text,
		   format_size(number_of(index, "memory_bytes")).text,
		   (int)number_of(index, "workers"), number_of(index, "workers") == 1 ? "" : "s");
	print_line("", "%.1f%% of the trace needed libipt, and the rest took the fast path",
		   100.0 * number_of(index, "libipt_bytes") /
			   MAX(number_of(recording, "trace_bytes"), 1));

	size_t i;
	const json_t *warning;
	json_array_foreach(json_object_get(facts, "warnings"), i, warning)
		print_line("warning", "%s", json_string_value(warning));
}

static void print_kinds(const char *label, json_t *kinds)
{
	DEINIT(text_deinit) struct text line = { 0 };
	const char *name;
	json_t *count;
	json_object_foreach(kinds, name, count) {
		CLEANUP(free)
		char *item = xasprintf("%s %s", format_count(json_integer_value(count)).text, name);
		if (line.length)
			text_add_char(&line, ',');
		if (line.length && LABEL_WIDTH + line.length + strlen(item) + 4 > LINE_WIDTH) {
			print_line(label, "%s", text_string(&line));
			label = "";
			line.length = 0;
		}
		text_printf(&line, "%s%s", line.length ? " " : "", item);
	}
	print_line(label, "%s", line.length ? text_string(&line) : "none");
}

static void print_counts(const json_t *counts)
{
	print_line("instructions", "%s, of which %s have events",
		   format_count(number_of(counts, "instructions")).text,
		   format_count(number_of(counts, "instructions_with_events")).text);
	if (number_of(counts, "recovered"))
		print_line("recovered", "%s, between an error and the next PSB",
			   format_count(number_of(counts, "recovered")).text);
	if (json_is_integer(json_object_get(counts, "first_ns")))
		print_line("time", "%s to %s ms",
			   format_milliseconds(number_of(counts, "first_ns")).text,
			   format_milliseconds(number_of(counts, "last_ns")).text);
	if (number_of(counts, "translating_ns"))
		print_line("emulator", "spent %s on translating code",
			   format_duration(number_of(counts, "translating_ns")).text);
	print_kinds("errors", json_object_get(counts, "errors"));
	print_kinds("events", json_object_get(counts, "events"));
	print_kinds("TSC errors", json_object_get(counts, "tsc_errors"));
}

static void print_report(const json_t *facts, bool is_emulated)
{
	print_recording(facts, is_emulated);
	const json_t *threads = json_object_get(facts, "threads"), *thread;
	if (json_array_size(threads) > 1) {
		printf("\nAll %s threads\n", format_count(json_array_size(threads)).text);
		print_counts(json_object_get(facts, "total"));
	}

	size_t i;
	json_array_foreach(threads, i, thread) {
		CLEANUP(free) char *comm = text_escape(string_of(thread, "comm") ?: "");
		printf("\nThread %d%s%s, of process %d\n", (int)number_of(thread, "tid"),
		       *comm ? " " : "", comm, (int)number_of(thread, "pid"));
		if (string_of(thread, "failure"))
			print_line("not decoded", "%s", string_of(thread, "failure"));
		if (number_of(thread, "instructions") ||
		    json_object_size(json_object_get(thread, "errors")))
			print_counts(thread);
		else
			print_kinds("only events", json_object_get(thread, "events"));
	}
}

/* A row for each leaf, named by its path: threads.0.errors.pte_nomap. */
static struct error *add_leaves(struct table *table, struct text *path, json_t *node)
{
	if (!json_is_object(node) && !json_is_array(node)) {
		table_add(table, value_text(text_string(path) + 1));
		table_add(table, json_to_value(node));
		return table_end_row(table);
	}

	size_t length = path->length, i;
	const char *key;
	json_t *child;
	json_object_foreach(node, key, child) {
		path->length = length;
		text_printf(path, ".%s", key);
		TRY(add_leaves(table, path, child));
	}
	json_array_foreach(node, i, child) {
		path->length = length;
		text_printf(path, ".%zu", i);
		TRY(add_leaves(table, path, child));
	}
	return NULL;
}

static struct error *print_rows(struct table *table, json_t *facts)
{
	DEINIT(text_deinit) struct text path = { 0 };
	table_add_column(table, "key", 0);
	table_add_column(table, "value", 0);
	TRY(add_leaves(table, &path, facts));
	return table_finish(table);
}

static struct error *run(struct invocation *call)
{
	DEINIT(table_deinit) struct table table;
	TRY(table_init(&table, call));
	CLEANUP(index_close) struct index *index = NULL;
	TRY(session_open(call, call->operands[0], &index));
	CLEANUP(json_decref) json_t *facts = NULL;
	TRY(facts_gather(index, &facts));

	if (table.format == FORMAT_TABLE)
		print_report(facts, index_is_emulated(index));
	else if (table.format != FORMAT_JSON)
		return print_rows(&table, facts);
	else if (json_dumpf(facts, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII) ||
		 putchar('\n') == EOF)
		return error_errno("cannot write the output");
	return NULL;
}

const struct command command_info = {
	.name = "info",
	.operands = "FILE",
	.least_operands = 1,
	.most_operands = 1,
	.summary = "Say what was recorded, and how far it can be trusted",
	.options = (const struct command_option[]){ TABLE_OPTIONS, SESSION_OPTIONS, { 0 } },
	.examples = "ptscope info run.data\nptscope info run.data --format json",
	.run = run,
};
