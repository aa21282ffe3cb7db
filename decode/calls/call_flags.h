/* decode/calls/call_flags.h: what is special about a call. */
#ifndef DECODE_CALLS_CALL_FLAGS_H
#define DECODE_CALLS_CALL_FLAGS_H

#include "base/text.h"

enum call_flag_bit {
#define CALL_FLAG(constant, name) CALL_BIT_##constant,
#include "decode/calls/call_flags.def"
#undef CALL_FLAG
};

enum call_flag {
#define CALL_FLAG(constant, name) CALL_##constant = 1 << CALL_BIT_##constant,
#include "decode/calls/call_flags.def"
#undef CALL_FLAG
};

/* Such a call continues an earlier one, so it is not counted again. */
enum { CALL_CONTINUES = CALL_RESUMED | CALL_GUESSED };

/* Add their names, with commas between. */
void call_flags_format(struct text *text, unsigned flags);

#endif
