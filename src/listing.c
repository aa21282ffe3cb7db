#include "src/listing.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/number.h"
#include "src/field_choice.h"
#include "storage/fields.h"

enum { MEMO_BITS = 16 };

/* How a column differs from the field behind it. */
enum style { AS_FIELD, AS_HEX, AS_MILLISECONDS, AS_KIND };

struct column {
	const struct field *field;
	enum style style;
};

/* The cells that are the same at each execution of an instruction, made once. */
struct memo {
	struct instruction insn;
	struct text text;
	struct held_cell *cells; /* by column */
};

struct listing {
	struct table *table;
	struct described row;
	ARRAY(struct column) columns;
	bool shows_notes;
	struct memo memos[1 << MEMO_BITS];

	uint64_t time_tsc; /* what `time` was made from */
	struct text time, scratch;
};

static const struct field *find_field(const char *name)
{
	for (size_t i = 0; i < field_count; i++)
		if (!strcmp(fields[i].name, name))
			return &fields[i];
	return NULL;
}

static void add_column(struct listing *listing, const char *heading, const char *name,
		       enum style style, size_t width)
{
	const struct field *field = find_field(name);
	array_add(&listing->columns, { field, field == &fields[FIELD_IP] ? AS_HEX : style });
	table_add_column(listing->table, heading, width);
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
	for (size_t i = 0; i < ARRAY_LEN(listing->memos); i++) {
		text_deinit(&listing->memos[i].text);
		free(listing->memos[i].cells);
	}
	array_deinit(&listing->columns);
	described_deinit(&listing->row);
	text_deinit(&listing->time);
	text_deinit(&listing->scratch);
	free(listing);
}

static struct value hex_value(struct listing *listing, uint64_t number)
{
	listing->scratch.length = 0;
	text_printf(&listing->scratch, "%" PRIx64, number);
	return value_text(text_string(&listing->scratch));
}

static void fill_memo(struct listing *listing, struct memo *memo)
{
	memo->insn = listing->row.executed.insn;
	memo->text.length = 0;
	memo->cells = memo->cells ?: xcalloc(listing->columns.count, sizeof(*memo->cells));
	for (size_t i = 0; i < listing->columns.count; i++) {
		const struct column *column = &listing->columns.at[i];
		struct value value = column->field->is_of_code ? column->field->get(&listing->row)
							       : value_text("");
		if (column->style == AS_HEX)
			value = hex_value(listing, value.integer);
		memo->cells[i].width = cell_add(&memo->text, listing->table->format, value);
		memo->cells[i].end = memo->text.length;
	}
}

static const struct memo *memo_of(struct listing *listing, const struct instruction *insn)
{
	struct memo *memo =
		&listing->memos[(insn->ip ^ insn->ip >> MEMO_BITS) % ARRAY_LEN(listing->memos)];
	const struct instruction *known = &memo->insn;
	if (known->ip != insn->ip || known->image != insn->image || known->offset != insn->offset ||
	    known->bits != insn->bits || memcmp(known->bytes, insn->bytes, sizeof(insn->bytes)))
		fill_memo(listing, memo);
	return memo;
}

/* `mark` is '~' for an instruction's time, which is only a bound. */
static void add_milliseconds(struct listing *listing, uint64_t tsc, char mark)
{
	struct text *time = &listing->time;
	if (tsc != listing->time_tsc || !time->length || mark != '~') {
		struct formatted ms = format_milliseconds(
			clock_since_start_ns(index_clock(listing->row.index), tsc));
		int width = listing->table->columns.at[listing->table->column].width;
		time->length = 0;
		text_printf(time, "%*c%s", width - (int)strlen(ms.text), mark, ms.text);
		listing->time_tsc = mark == '~' ? tsc : NO_TSC;
	}
	table_add_cell(listing->table, time->at, tsc == NO_TSC ? 0 : time->length,
		       tsc == NO_TSC ? 0 : time->length);
}

static const char *kind_of_instruction(const struct listing *listing)
{
	return listing->row.executed.recovered		? "recovered"
	       : listing->table->format == FORMAT_TABLE ? ""
							: "instruction";
}

static void add_instruction(struct listing *listing)
{
	const struct memo *memo = memo_of(listing, &listing->row.executed.insn);
	size_t start = 0;
	for (size_t i = 0; i < listing->columns.count; start = memo->cells[i++].end) {
		const struct column *column = &listing->columns.at[i];
		if (column->field->is_of_code)
			table_add_cell(listing->table, memo->text.at + start,
				       memo->cells[i].end - start, memo->cells[i].width);
		else if (column->style == AS_MILLISECONDS)
			add_milliseconds(listing, listing->row.executed.tsc, '~');
		else if (column->style == AS_KIND)
			table_add(listing->table, value_text(kind_of_instruction(listing)));
		else
			table_add(listing->table, column->field->get(&listing->row));
	}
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

static void add_note(struct listing *listing, const struct note *note)
{
	array_each(column, &listing->columns) {
		if (column->style == AS_MILLISECONDS)
			add_milliseconds(listing, note->tsc, ' ');
		else
			table_add(listing->table, value_of_note(listing, column, note));
	}
}

struct error *listing_add(struct listing *listing, const struct step *step)
{
	listing->row.idx = step->at.idx;
	if (step_is_insn(step)) {
		listing->row.executed = step->executed;
		add_instruction(listing);
	} else if (listing->shows_notes) {
		listing->row.executed.tsc = step->note.tsc;
		add_note(listing, &step->note);
	} else {
		return NULL;
	}
	return table_end_row(listing->table);
}
