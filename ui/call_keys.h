/* ui/call_keys.h: what the views of calls share. Their keys move the selection, and they follow. */
#ifndef UI_CALL_KEYS_H
#define UI_CALL_KEYS_H

#include "ui/ui.h"

/* For `search`: the next call of a function whose name matches. */
struct error *calls_search(struct ui *ui, enum direction direction, bool *found);

/* For `edit`: the first line of the selected call's function. */
struct error *calls_edit(struct ui *ui);

#endif
