/* src/record/tool/instrument.h: make translated code report its branches. */
#ifndef SRC_RECORD_TOOL_INSTRUMENT_H
#define SRC_RECORD_TOOL_INSTRUMENT_H

#include "src/record/tool/valgrind.h"

/* Set up VEX so that a block is straight code, and each instruction in it can fault exactly. */
void instrument_init(void);

/* The callback of VG_(basic_tool_funcs). */
IRSB *instrument(VgCallbackClosure *closure, IRSB *in, const VexGuestLayout *layout,
		 const VexGuestExtents *extents, const VexArchInfo *host, IRType guest_word,
		 IRType host_word);

#endif
