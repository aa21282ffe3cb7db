#include "src/listing.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/number.h"
#include "src/field_choice.h"
#include "storage/fields.h"

/* Neighbouring instructions have neighbouring memos, in groups, which spares the CPU's cache. */
enum { MEMO_BITS = 19, MEMO_GROUP = 4 };

/* How a column differs from the field behind it. */
enum style { AS_FIELD, AS_HEX, AS_MILLISECONDS, AS_KIND };

/* What a cell depends on. */
enum source {
	FROM_EXECUTION,
	FROM_IDX, /* made once in ten rows, which differ in their last digit */
	FROM_CODE,
	FROM_SETTING, /* what instructions that are alike have in common */
};

struct column {
	const struct field *field;
	enum style style;
};

/* Cells in a row that have one source, made once for each value of it. */
struct memo {
	uint64_t key; /* 0 if it is empty */
	struct text placed;
};

struct span {
	size_t first_column, count;
	enum source source;
	struct memo *memos; /* 2^MEMO_BITS for code, and otherwise one */
};

struct listing {
	struct table *table;
	struct described row;
	bool lacks_insn;  /* row.executed.insn is still that of a neighbour */
	uint64_t setting; /* counts the changes to what FROM_SETTING stands for */
	ARRAY(struct column) columns;
	ARRAY(struct span) spans;
	bool shows_notes;
	struct text scratch;
};

static const struct field *find_field(const char *name)
{
	for (size_t i = 0; i < field_count; i++)
		if (!strcmp(fields[i].name, name))
			return &fields[i];
	return NULL;
}

static size_t memo_count(enum source source)
{
	return source == FROM_CODE ? 1 << MEMO_BITS : 1;
}

static enum source source_of(const struct field *field)
{
	if (field->is_of_code)
		return FROM_CODE;
	if (field == &fields[FIELD_IDX])
		return FROM_IDX;
	return field == &fields[FIELD_CLASS] ? FROM_EXECUTION : FROM_SETTING;
}

static void add_column(struct listing *listing, const char *heading, const char *name,
		       enum style style, size_t width)
{
	const struct field *field = find_field(name);
	enum source source = source_of(field);
	if (!listing->spans.count || array_last(&listing->spans)->source != source ||
	    source == FROM_IDX)
		array_add(&listing->spans, { listing->columns.count, 0, source,
					     xcalloc(memo_count(source), sizeof(struct memo)) });
	array_last(&listing->spans)->count++;
	array_add(&listing->columns, { field, field == &fields[FIELD_IP] ? AS_HEX : style });
	table_add_column(listing->table, heading, width);
	array_last(&listing->table->columns)->aligns_right = style == AS_MILLISECONDS;
}

static size_t idx_width(const struct listing *listing)
{
	return snprintf(NULL, 0, "%" PRIu64,
			index_thread(listing->row.index, listing->row.thread)->insn_count);
}

static void add_usual_columns(struct listing *listing)
{
	enum { ADDRESS_WIDTH = 7, FUNCTION_WIDTH = 32 };
	struct index *index = listing->row.index;
	const struct thread_summary *thread = index_thread(index, listing->row.thread);
	const struct clock *clock = index_clock(index);
	bool is_for_people = listing->table->format == FORMAT_TABLE;

	/* Where all of its code is missing, a thread's events and addresses can still have times.
	 */
	bool has_time = (thread->insn_count ? thread->first_tsc : clock->start_tsc) != NO_TSC;
	listing->shows_notes = true;
	add_column(listing, "idx", "idx", AS_FIELD, idx_width(listing));
	if (!clock_has_rate(clock) && has_time)
		add_column(listing, "tsc", "tsc", AS_FIELD, 0);
	else if (!is_for_people)
		add_column(listing, "time_ns", "time_ns", AS_FIELD, 0);
	else if (has_time)
		add_column(listing, index_is_emulated(index) ? "emulated ms" : "ms", "time_ns",
			   AS_MILLISECONDS,
			   MAX(1 + strlen(format_milliseconds(
						  clock_since_start_ns(clock, thread->last_tsc))
						  .text),
			       thread->insn_count ? 0 : sizeof("1000.000000")));
	add_column(listing, "ip", "ip", AS_HEX, ADDRESS_WIDTH);
	add_column(listing, "location", "location", AS_FIELD, FUNCTION_WIDTH);
	add_column(listing, "disasm", "disasm", AS_FIELD, 0);
	if (!is_for_people)
		add_column(listing, "kind", "recovered", AS_KIND, 0);
	else if (thread->recovered_count)
		add_column(listing, "", "recovered", AS_KIND, 0);
}

static struct error *add_named_columns(struct listing *listing, const char *names)
{
	CLEANUP(free) const char **valid = xcalloc(field_count + 1, sizeof(*valid));
	for (size_t i = 0; i < field_count; i++)
		valid[i] = fields[i].name;
	DEINIT(field_choice_deinit) struct field_choice chosen;
	TRY(field_choice_init(&chosen, names, valid));
	array_each(field, &chosen.numbers)
		add_column(listing, valid[*field], valid[*field], AS_FIELD,
			   *field == FIELD_IDX ? idx_width(listing) : 0);
	return NULL;
}

struct error *listing_create(struct index *index, uint32_t thread, const char *names,
			     struct table *table, struct listing **out)
{
	CLEANUP(listing_destroy) struct listing *listing = xcalloc(1, sizeof(*listing));
	listing->table = table;
	listing->setting = 1;
	listing->row = (struct described){ .index = index, .thread = thread };
	if (names)
		TRY(add_named_columns(listing, names));
	else
		add_usual_columns(listing);
	*out = TAKE(listing);
	return NULL;
}

void listing_destroy(struct listing *listing)
{
	if (!listing)
		return;
	array_each(span, &listing->spans) {
		for (size_t i = 0; i < memo_count(span->source); i++)
			text_deinit(&span->memos[i].placed);
		free(span->memos);
	}
	array_deinit(&listing->spans);
	array_deinit(&listing->columns);
	described_deinit(&listing->row);

	text_deinit(&listing->scratch);
	free(listing);
}

static struct value hex_value(struct listing *listing, uint64_t number)
{
	listing->scratch.length = 0;
	text_printf(&listing->scratch, "%" PRIx64, number);
	return value_text(text_string(&listing->scratch));
}

/* `mark` is "~" for an instruction's time, which is only a bound. */
static struct value milliseconds(struct listing *listing, uint64_t tsc, const char *mark)
{
	if (tsc == NO_TSC)
		return (struct value){ 0 };
	listing->scratch.length = 0;
	text_printf(&listing->scratch, "%s%s", mark,
		    format_milliseconds(clock_since_start_ns(index_clock(listing->row.index), tsc))
			    .text);
	return value_text(text_string(&listing->scratch));
}

static struct value value_of_instruction(struct listing *listing, const struct column *column)
{
	const struct executed *executed = &listing->row.executed;
	switch (column->style) {
	case AS_HEX:
		return hex_value(listing, executed->insn.ip);
	case AS_MILLISECONDS:
		return milliseconds(listing, executed->tsc, "~");
	case AS_KIND:
		return value_text(executed->recovered			   ? "recovered"
				  : listing->table->format == FORMAT_TABLE ? ""
									   : "instruction");
	default:
		return column->field->get(&listing->row);
	}
}

static struct error *complete_row(struct listing *listing)
{
	struct described *row = &listing->row;
	if (listing->lacks_insn)
		TRY(instruction_at(row->index, row->thread, row->idx, &row->executed));
	listing->lacks_insn = false;
	return NULL;
}

static struct error *add_afresh(struct listing *listing, const struct span *span)
{
	TRY(complete_row(listing));
	for (size_t i = span->first_column; i < span->first_column + span->count; i++)
		table_add(listing->table, value_of_instruction(listing, &listing->columns.at[i]));
	return NULL;
}

static struct error *make_memo(struct listing *listing, const struct span *span, uint64_t key,
			       struct memo *memo)
{
	if (span->source == FROM_CODE)
		TRY(complete_row(listing));
	memo->key = key;
	memo->placed.length = 0;
	for (size_t i = span->first_column; i < span->first_column + span->count; i++)
		table_place(listing->table, i,
			    value_of_instruction(listing, &listing->columns.at[i]), &memo->placed);
	return NULL;
}

static uint64_t key_of(const struct listing *listing, enum source source)
{
	return source == FROM_CODE  ? listing->row.executed.code_id
	       : source == FROM_IDX ? listing->row.idx / 10 + 1
				    : listing->setting;
}

static struct memo *memo_for(const struct span *span, uint64_t key)
{
	if (span->source != FROM_CODE)
		return span->memos;
	size_t group = key / MEMO_GROUP * 0x9e3779b97f4a7c15u >> (64 - MEMO_BITS);
	return &span->memos[group ^ key % MEMO_GROUP];
}

/* In every format, only spaces and punctuation follow a number in its cell. */
static void set_last_digit(struct text *out, const struct text *placed, unsigned digit)
{
	size_t back = 1;
	while (placed->at[placed->length - back] < '0' || placed->at[placed->length - back] > '9')
		back++;
	out->at[out->length - back] = '0' + digit;
}

static struct error *add_span(struct listing *listing, const struct span *span)
{
	struct table *table = listing->table;
	if (span->source == FROM_EXECUTION || !table_is_settled(table))
		return add_afresh(listing, span);

	uint64_t key = key_of(listing, span->source);
	struct memo *memo = memo_for(span, key);
	if (unlikely(memo->key != key))
		TRY(make_memo(listing, span, key, memo));
	table_add_placed(table, &memo->placed, span->count);
	if (span->source == FROM_IDX)
		set_last_digit(&table->out, &memo->placed, listing->row.idx % 10);
	return NULL;
}

static struct error *add_instruction(struct listing *listing)
{
	array_each(span, &listing->spans)
		TRY(add_span(listing, span));
	return table_end_row(listing->table);
}

/* A note's name stands in the place of a location, and its detail in that of the disassembly. */
static struct value value_of_note(struct listing *listing, const struct column *column,
				  const struct note *note)
{
	bool is_for_people = listing->table->format == FORMAT_TABLE;
	if (column->style == AS_KIND)
		return value_text(is_for_people	     ? ""
				  : note->is_error   ? "error"
				  : note->is_address ? "address"
						     : "event");
	if (column->style == AS_MILLISECONDS)
		return milliseconds(listing, note->tsc, "");
	if (column->style == AS_HEX)
		return note->has_ip ? hex_value(listing, note->ip) : (struct value){ 0 };
	if (!column->field->is_of_code)
		return column->field->get(&listing->row);
	if (column->field == find_field("disasm"))
		return value_text(note->detail);

	listing->scratch.length = 0;
	text_printf(&listing->scratch, "%s%s",
		    !is_for_people     ? ""
		    : note->is_error   ? "!! "
		    : note->is_address ? "   "
				       : "-- ",
		    note->name);
	return value_text(text_string(&listing->scratch));
}

static bool share_setting(const struct executed *a, const struct executed *b)
{
	return a->tsc == b->tsc && a->cpu == b->cpu && a->recovered == b->recovered;
}

struct error *listing_add(struct listing *listing, const struct step *step)
{
	listing->row.idx = step->at.idx;
	if (step_is_insn(step)) {
		listing->setting += !share_setting(&listing->row.executed, &step->executed);
		listing->row.executed = step->executed;
		listing->lacks_insn = false;
		return add_instruction(listing);
	}
	if (!listing->shows_notes)
		return NULL;

	listing->setting++;
	listing->row.executed.tsc = step->note.tsc;
	array_each(column, &listing->columns)
		table_add(listing->table, value_of_note(listing, column, &step->note));
	return table_end_row(listing->table);
}

struct error *listing_add_alike(struct listing *listing, enum direction direction, unsigned count)
{
	while (count--) {
		listing->row.idx += direction;
		listing->row.executed.code_id += direction;
		listing->lacks_insn = true;
		TRY(add_instruction(listing));
	}
	return NULL;
}
