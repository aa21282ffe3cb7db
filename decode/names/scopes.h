/* decode/names/scopes.h: a unit's functions and inlined calls. The caller holds the units' lock.
 *
 * dwarf_getscopes walks a unit's entries for every address. This walks them once.
 */
#ifndef DECODE_NAMES_SCOPES_H
#define DECODE_NAMES_SCOPES_H

#include "decode/names/units.h"

/* Fill in the unit's scopes, unless that has been done. */
void scopes_read(const struct units *units, struct unit *unit);

/* As source_inlined_at. */
const struct inlined_call *scopes_inlined_at(struct units *units, struct unit *unit,
					     uint64_t offset);

#endif
