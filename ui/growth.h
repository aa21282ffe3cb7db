/* ui/growth.h: exploring the beginning of a recording while the rest is being indexed.
 *
 * An action that runs into the end of the part gives up with growth_require. The explorer then
 * waits, takes up the whole index and runs the action again, so no action ever sees the change.
 */
#ifndef UI_GROWTH_H
#define UI_GROWTH_H

#include "ui/ui.h"

/* Whether the whole index is still to come. If not, and the index is partial, indexing failed. */
bool growth_is_awaited(const struct ui *ui);

/* For when the user is idle: take up the whole index if it is ready. */
void growth_poll(struct ui *ui);

/* Fails while the whole index is awaited. Return that error, having changed nothing. */
MUST_CHECK struct error *growth_require(struct ui *ui);

/* Takes `err`, the result of an action. If it came from growth_require, wait for the whole index,
 * and set *again unless the user cancels. Otherwise give it back. */
MUST_CHECK struct error *growth_meet(struct ui *ui, struct error *err, bool *again);

/* Whether the whole index could read `position`, as position_parse does, in another way. */
bool growth_may_move(struct index *index, const char *position, uint32_t thread);

#endif
