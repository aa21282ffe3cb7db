/* storage/call_replay.h: find a chunk's short calls again, from its checkpoint and its transfers.
 */
#ifndef STORAGE_CALL_REPLAY_H
#define STORAGE_CALL_REPLAY_H

#include "storage/chunk_calls.h"

/* Add them to `list`, whose chunk is set, in the order in which they opened. Each other frame that
 * opens leaves an entry of NO_FUNCTION. */
MUST_CHECK struct error *replay_short_calls(struct index *index, struct call_list *list);

#endif
