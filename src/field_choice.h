/* src/field_choice.h: the list that --fields takes. */
#ifndef SRC_FIELD_CHOICE_H
#define SRC_FIELD_CHOICE_H

#include "base/array.h"
#include "base/error.h"

struct field_choice {
	ARRAY(size_t) numbers; /* places in `valid`; at least one */
};

/* `valid` ends with NULL. Call deinit even if it fails. */
MUST_CHECK struct error *field_choice_init(struct field_choice *choice, const char *names,
					   const char *const *valid);
void field_choice_deinit(struct field_choice *choice);

#endif
