#include "src/call_listing.h"

#include "base/number.h"
#include "src/field_choice.h"
#include "storage/call_fields.h"

enum { MOST_INDENTED = 40 };

struct call_listing {
	struct index *index;
	struct table *table;
	ARRAY(enum call_field) columns;
	bool is_for_people;
	struct text scratch, cell;
};

static void listing_deinit(struct call_listing *listing)
{
	array_deinit(&listing->columns);
	text_deinit(&listing->scratch);
	text_deinit(&listing->cell);
}

static struct error *add_named_columns(struct call_listing *listing, const char *names)
{
	const char *valid[CALL_FIELD_COUNT + 1] = { NULL };
	for (enum call_field field = 0; field < CALL_FIELD_COUNT; field++)
		valid[field] = call_field_name(field);
	DEINIT(field_choice_deinit) struct field_choice chosen;
	TRY(field_choice_init(&chosen, names, valid));
	array_each(field, &chosen.numbers) {
		array_add(&listing->columns, *field);
		table_add_column(listing->table, valid[*field], 0);
	}
	return NULL;
}

static void add_columns_for_people(struct call_listing *listing,
				   const struct thread_summary *thread)
{
	bool has_time = thread->first_tsc != NO_TSC && clock_has_rate(index_clock(listing->index));
	const struct {
		const char *heading;
		enum call_field field;
		bool is_shown;
	} columns[] = {
		{ "first_idx", CALL_FIRST_IDX, true },
		{ index_is_emulated(listing->index) ? "emulated ms" : "ms", CALL_START_NS,
		  has_time },
		{ "duration", CALL_DURATION_NS, has_time },
		{ "insns", CALL_INSNS, true },
		{ "function", CALL_FUNCTION, true },
	};
	listing->is_for_people = true;
	for (size_t i = 0; i < ARRAY_LEN(columns); i++) {
		if (!columns[i].is_shown)
			continue;
		array_add(&listing->columns, columns[i].field);
		table_add_column(listing->table, columns[i].heading,
				 columns[i].field == CALL_FUNCTION ? 0 : 11);
		array_last(&listing->table->columns)->aligns_right =
			columns[i].field != CALL_FUNCTION;
	}
}

static struct value dress(struct call_listing *listing, const struct call *call,
			  enum call_field field, struct value value)
{
	struct text *cell = &listing->cell;
	cell->length = 0;
	if (field == CALL_START_NS) {
		text_printf(cell, "~%s", format_milliseconds(value.integer).text);
	} else if (field == CALL_DURATION_NS && call->end_tsc == call->first_tsc) {
		text_add(cell, "<1 stamp");
	} else if (field == CALL_DURATION_NS) {
		text_printf(cell, "~%s", format_duration(value.integer).text);
	} else if (field == CALL_FUNCTION) {
		text_add_spaces(cell, 2 * MIN(call->depth, MOST_INDENTED));
		if (call->depth > MOST_INDENTED)
			text_printf(cell, "%u: ", call->depth);
		text_add_bytes(cell, value.bytes, value.size);
		text_add(cell, call->flags ? "  [" : "");
		call_flags_format(cell, call->flags);
		text_add(cell, call->flags ? "]" : "");
	} else {
		return value;
	}
	return value_text(text_string(cell));
}

static struct error *add_call(struct call_listing *listing, const struct call *call)
{
	array_each(field, &listing->columns) {
		struct value value;
		TRY(call_field_get(listing->index, call, *field, &listing->scratch, &value));
		table_add(listing->table,
			  listing->is_for_people ? dress(listing, call, *field, value) : value);
	}
	return table_end_row(listing->table);
}

static struct error *add_calls(struct call_listing *listing, struct call_search search,
			       uint64_t count)
{
	struct call call;
	bool found = search.direction == FORWARD;
	for (uint32_t depth = 0; found && count; depth++, count -= found) {
		TRY(call_at_depth(listing->index, search.thread, search.from_idx, depth, &call,
				  &found));
		if (found)
			TRY(add_call(listing, &call));
	}
	for (; count; count--) {
		TRY(call_find(listing->index, &search, &call, &found));
		if (!found)
			break;
		TRY(add_call(listing, &call));
		search.from_idx = call.first_idx;
		search.from_depth = call.depth;
	}
	return NULL;
}

struct error *list_calls(struct index *index, struct place from, enum direction direction,
			 uint64_t count, const char *names, struct table *table)
{
	const struct thread_summary *thread = index_thread(index, from.thread);
	DEINIT(listing_deinit) struct call_listing listing = { index, table };
	if (!names && table->format == FORMAT_TABLE)
		add_columns_for_people(&listing, thread);
	else
		TRY(add_named_columns(&listing, names
							?: "first_idx,last_idx,depth,function,"
							   "caller,start_ns,duration_ns,flags"));
	if (!thread->insn_count)
		return NULL;
	return add_calls(&listing,
			 (struct call_search){
				 .thread = from.thread,
				 .direction = direction,
				 .from_idx = MIN(from.idx, thread->insn_count - 1),
				 .from_depth = ANY_DEPTH,
				 .end_idx = thread->insn_count,
				 .function = NO_FUNCTION,
				 .most_depth = ANY_DEPTH,
			 },
			 count);
}
