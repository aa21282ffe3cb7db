#include "src/facts.h"

#include "storage/notes.h"

static void set(json_t *object, const char *key, struct value value)
{
	json_object_set_new(object, key, json_from_value(value));
}

static struct value meta_number(const struct index *index, const char *key)
{
	const char *text = index_meta(index, key);
	return value_integer_if(text, strtoll(text ?: "", NULL, 10));
}

static struct value time_of(const struct index *index, uint64_t tsc)
{
	const struct clock *clock = index_clock(index);
	return tsc != NO_TSC && clock_has_rate(clock)
		       ? value_integer(clock_since_start_ns(clock, tsc))
		       : (struct value){ 0 };
}

static struct error *add_counts(json_t *object, struct index *index,
				const struct thread_summary *summary)
{
	static const char *const groups[] = {
		[TALLY_ERROR] = "errors", [TALLY_EVENT] = "events", [TALLY_TSC_ERROR] = "tsc_errors"
	};
	const struct clock *clock = index_clock(index);
	set(object, "instructions", value_integer(summary->insn_count));
	set(object, "recovered", value_integer(summary->recovered_count));
	set(object, "instructions_with_events", value_integer(summary->insns_with_events));
	set(object, "first_ns", time_of(index, summary->first_tsc));
	set(object, "last_ns", time_of(index, summary->last_tsc));
	if (index_is_emulated(index))
		set(object, "translating_ns",
		    value_integer(clock_ticks_to_ns(clock, summary->translation_ticks)));

	DEINIT(tallies_deinit) struct tallies tallies;
	TRY(tallies_init(&tallies, index, summary->thread));
	for (size_t i = 0; i < ARRAY_LEN(groups); i++)
		json_object_set_new(object, groups[i], json_object());
	array_each(tally, &tallies.rows)
		set(json_object_get(object, groups[tally->group]), tally->name,
		    value_integer(tally->count));
	return NULL;
}

static void add_to_total(struct thread_summary *total, const struct thread_summary *thread)
{
	total->insn_count += thread->insn_count;
	total->recovered_count += thread->recovered_count;
	total->insns_with_events += thread->insns_with_events;
	total->translation_ticks += thread->translation_ticks;
	total->last_tsc = MAX(total->last_tsc, thread->last_tsc);
	total->first_tsc = tsc_earlier(total->first_tsc, thread->first_tsc);
}

static json_t *add_object(json_t *parent, const char *key, json_t *child)
{
	json_object_set_new(parent, key, child);
	return child;
}

static struct error *add_threads(json_t *facts, struct index *index)
{
	json_t *total_facts = add_object(facts, "total", json_object());
	json_t *threads = add_object(facts, "threads", json_array());
	struct thread_summary total = { .thread = ALL_THREADS };
	for (size_t i = 0; i < index_thread_count(index); i++) {
		const struct thread_summary *summary = index_thread(index, i);
		json_t *thread = json_object();
		json_array_append_new(threads, thread);
		set(thread, "thread", value_integer(summary->thread));
		set(thread, "pid", value_integer(summary->pid));
		set(thread, "tid", value_integer(summary->tid));
		set(thread, "comm", value_text(summary->comm));
		set(thread, "failure", value_text(summary->failure));
		TRY(add_counts(thread, index, summary));
		add_to_total(&total, summary);
	}
	return add_counts(total_facts, index, &total);
}

struct error *facts_gather(struct index *index, json_t **out)
{
	CLEANUP(json_decref) json_t *facts = json_object();
	json_t *recording = add_object(facts, "recording", json_object());
	set(recording, "file", value_text(index_recording_path(index)));
	static const char *const texts[] = { "command", "backend", "arch", "cpu", "time_interval" };
	for (size_t i = 0; i < ARRAY_LEN(texts); i++)
		set(recording, texts[i], value_text(index_meta(index, texts[i])));
	static const char *const numbers[] = { "streams", "trace_bytes", "tsc_hz" };
	for (size_t i = 0; i < ARRAY_LEN(numbers); i++)
		set(recording, numbers[i], meta_number(index, numbers[i]));

	json_t *built = add_object(facts, "index", json_object());
	set(built, "file", value_text(index_path(index)));
	set(built, "decode_ns", meta_number(index, "index_ns"));
	set(built, "memory_bytes", meta_number(index, "index_memory_bytes"));
	set(built, "libipt_bytes", meta_number(index, "libipt_bytes"));
	set(built, "workers", meta_number(index, "index_workers"));

	json_t *warnings = add_object(facts, "warnings", json_array());
	for (size_t i = 0; index_warning(index, i); i++)
		json_array_append_new(warnings,
				      json_from_value(value_text(index_warning(index, i))));
	TRY(add_threads(facts, index));
	*out = TAKE(facts);
	return NULL;
}
