#include "decode/calls/call_flags.h"

void call_flags_format(struct text *text, unsigned flags)
{
	static const char *const names[] = {
#define CALL_FLAG(constant, name) name,
#include "decode/calls/call_flags.def"
#undef CALL_FLAG
	};
	for (size_t bit = 0; bit < ARRAY_LEN(names); bit++)
		if (flags >> bit & 1)
			text_printf(text, "%s%s", flags & ((1u << bit) - 1) ? "," : "", names[bit]);
}
