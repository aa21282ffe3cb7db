#include "src/json.h"

#include "base/text.h"

json_t *json_from_value(struct value value)
{
	if (value.type != VALUE_TEXT)
		return value.type == VALUE_INTEGER ? json_integer(value.integer) : json_null();
	json_t *string = json_stringn(value.bytes, value.size);
	if (string)
		return string;

	DEINIT(text_deinit) struct text escaped = { 0 };
	text_add_escaped(&escaped, value.bytes, value.size);
	return json_string(text_string(&escaped));
}

struct value json_to_value(const json_t *json)
{
	if (json_is_integer(json))
		return value_integer(json_integer_value(json));
	return value_text(json_string_value(json));
}
