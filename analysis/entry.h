/* analysis/entry.h: where flow enters a function. Listings put a heading there; searches land. */
#ifndef ANALYSIS_ENTRY_H
#define ANALYSIS_ENTRY_H

#include "decode/names/source.h"
#include "storage/instructions.h"

/* Whether what follows begins afresh even if its name is the same, as in recursion. */
static inline bool class_leaves_function(enum insn_class class)
{
	return class == INSN_CALL || class == INSN_RETURN;
}

/* Whether instruction `idx` is the thread's first, or follows a call, a return, or an instruction
 * of another function. */
MUST_CHECK struct error *enters_function(struct index *index, uint32_t thread, uint64_t idx,
					 bool *enters);

/* Its source line, unless it has none or the instruction before it has the same; otherwise NULL. */
MUST_CHECK struct error *line_entered(struct index *index, uint32_t thread, uint64_t idx,
				      const struct source_row **out);

#endif
