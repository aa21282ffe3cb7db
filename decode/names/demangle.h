/* decode/names/demangle.h: C++ and Rust symbols as people write them. */
#ifndef DECODE_NAMES_DEMANGLE_H
#define DECODE_NAMES_DEMANGLE_H

#include <stdbool.h>

#include "base/text.h"

enum name_form {
	NAME_SHORT, /* without parameters, template arguments or hashes */
	NAME_FULL,
};

bool is_mangled(const char *symbol);

/* Add the name that `symbol` stands for, or `symbol` itself if it is not mangled or would take
 * unreasonable work. Any thread may call. */
void demangle(struct text *text, const char *symbol, enum name_form form);

/* Add the short form of a C++ name that is not mangled. */
void shorten_name(struct text *text, const char *name);

#endif
