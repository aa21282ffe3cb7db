/* base/signal_name.h: signals as people know them. */
#ifndef BASE_SIGNAL_NAME_H
#define BASE_SIGNAL_NAME_H

#include <stdio.h>
#include <string.h>

#include "base/number.h"

/* "SIGSEGV", or "signal 34" for one without a name. */
static inline struct formatted signal_name(int number)
{
	struct formatted out;
	if (sigabbrev_np(number))
		snprintf(out.text, sizeof(out.text), "SIG%s", sigabbrev_np(number));
	else
		snprintf(out.text, sizeof(out.text), "signal %d", number);
	return out;
}

#endif
