#include "src/field_choice.h"

#include <strings.h>

#include "base/text.h"

static struct error *unknown_field(const char *name, const char *const *valid)
{
	DEINIT(text_deinit) struct text list = { 0 };
	for (size_t i = 0; valid[i]; i++)
		text_printf(&list, "%s%s", i ? ", " : "", valid[i]);
	return error_hint(error_new(ERROR_USAGE, "there is no field '%s'", name),
			  "the fields are %s", text_string(&list));
}

struct error *field_choice_init(struct field_choice *choice, const char *names,
				const char *const *valid)
{
	*choice = (struct field_choice){ 0 };
	CLEANUP(free) char *copy = xstrdup(names);
	char *rest = NULL;
	for (char *name = strtok_r(copy, ", ", &rest); name; name = strtok_r(NULL, ", ", &rest)) {
		size_t i = 0;
		while (valid[i] && strcasecmp(valid[i], name))
			i++;
		if (!valid[i])
			return unknown_field(name, valid);
		array_add(&choice->numbers, i);
	}
	return choice->numbers.count ? NULL : unknown_field("", valid);
}

void field_choice_deinit(struct field_choice *choice)
{
	array_deinit(&choice->numbers);
}
