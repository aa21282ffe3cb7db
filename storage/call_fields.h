/* storage/call_fields.h: the columns of a call, for SQL and for `dump --calls` alike. */
#ifndef STORAGE_CALL_FIELDS_H
#define STORAGE_CALL_FIELDS_H

#include "base/value.h"
#include "storage/profile.h"

enum call_field {
	CALL_THREAD,
	CALL_FIRST_IDX,
	CALL_LAST_IDX,
	CALL_DEPTH,
	CALL_FUNCTION,
	CALL_CALLER,
	CALL_START_NS,
	CALL_DURATION_NS,
	CALL_FLAGS,
	CALL_INSNS,
	CALL_OBJECT,
	CALL_START_TSC,
	CALL_END_TSC,
	CALL_FIELD_COUNT,
};

const char *call_field_name(enum call_field field);
bool call_field_is_text(enum call_field field);

/* The value lasts until `scratch` changes. */
MUST_CHECK struct error *call_field_get(struct index *index, const struct call *call,
					enum call_field field, struct text *scratch,
					struct value *out);

#endif
