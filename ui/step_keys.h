/* ui/step_keys.h: the instruction view's steps into, over and out of calls. */
#ifndef UI_STEP_KEYS_H
#define UI_STEP_KEYS_H

#include "ui/ui.h"

/* From an instruction that makes no call, it enters the next one that the same call makes. */
MUST_CHECK struct error *step_into_call(struct ui *ui);

#endif
