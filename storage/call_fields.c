#include "storage/call_fields.h"

const char *call_field_name(enum call_field field)
{
	static const char *const names[] = {
		"thread", "first_idx", "last_idx",    "depth", "function",
		"caller", "start_ns",  "duration_ns", "flags", "insns",
		"object", "start_tsc", "end_tsc",
	};
	return names[field];
}

bool call_field_is_text(enum call_field field)
{
	return field == CALL_FUNCTION || field == CALL_CALLER || field == CALL_FLAGS ||
	       field == CALL_OBJECT;
}

static struct value number_of(const struct clock *clock, const struct call *call,
			      enum call_field field)
{
	bool has_tsc = call->first_tsc != NO_TSC, has_ns = has_tsc && clock_has_rate(clock);
	uint64_t start_ns = has_ns ? clock_since_start_ns(clock, call->first_tsc) : 0;
	switch (field) {
	case CALL_THREAD:
		return value_integer(call->thread);
	case CALL_FIRST_IDX:
		return value_integer(call->first_idx);
	case CALL_LAST_IDX:
		return value_integer(call->end_idx - 1);
	case CALL_DEPTH:
		return value_integer(call->depth);
	case CALL_START_NS:
		return value_integer_if(has_ns, start_ns);
	case CALL_DURATION_NS:
		return value_integer_if(
			has_ns, has_ns ? clock_since_start_ns(clock, call->end_tsc) - start_ns : 0);
	case CALL_INSNS:
		return value_integer(call->end_idx - call->first_idx);
	default:
		return value_integer_if(has_tsc,
					field == CALL_START_TSC ? call->first_tsc : call->end_tsc);
	}
}

struct error *call_field_get(struct index *index, const struct call *call, enum call_field field,
			     struct text *scratch, struct value *out)
{
	if (!call_field_is_text(field)) {
		*out = number_of(index_clock(index), call, field);
	} else if (field == CALL_FLAGS) {
		scratch->length = 0;
		call_flags_format(scratch, call->flags);
		*out = value_text(text_string(scratch));
	} else {
		struct function_rows functions;
		TRY(profile_functions(index, &functions));
		uint32_t number = field == CALL_CALLER ? call->caller : call->function;
		const struct function_row *row =
			number == NO_FUNCTION ? NULL : &functions.rows[number];
		*out = value_text(!row ? NULL : field == CALL_OBJECT ? row->object : row->name);
	}
	return NULL;
}
