/* analysis/stepping.h: a debugger's steps, in both directions.
 *
 * None of them costs more for a longer call. PLT stubs and thunks are passed over, as part of the
 * call that goes through them. `idx` is below the thread's insn_count.
 */
#ifndef ANALYSIS_STEPPING_H
#define ANALYSIS_STEPPING_H

#include "analysis/call_walk.h"

MUST_CHECK struct error *is_in_stub(struct index *index, uint32_t thread, uint64_t idx, bool *out);

/* The neighbouring instruction in the same call, or beyond its end the nearest outside it. *found
 * is false if the thread ends first. */
MUST_CHECK struct error *step_over(struct index *index, uint32_t thread, uint64_t idx,
				   enum direction direction, uint64_t *out, bool *found);

/* The call that instruction `idx` makes, if it makes one. The dynamic linker's resolver is passed
 * over, if the function that it found takes its place. */
MUST_CHECK struct error *call_made_at(struct index *index, uint32_t thread, uint64_t idx,
				      struct call *out, bool *found);

/* The caller's instruction that made this call. *found is false if that is not in the trace. */
MUST_CHECK struct error *call_site_of(struct index *index, const struct call *call, uint64_t *idx,
				      bool *found);

/* The call that a return in `call` ends: `call` itself, or the one that began its tail calls. */
MUST_CHECK struct error *call_head_of_tails(struct index *index, struct call *call);

static inline bool call_has_start(const struct call *call)
{
	return !(call->flags & (CALL_CUT_START | CALL_CONTINUES));
}

static inline bool call_has_end(const struct call *call)
{
	return !(call->flags & (CALL_CUT_END | CALL_SUSPENDED));
}

/* Its length is known: no gap or end of the trace cut it, and no switch of fibers. */
static inline bool call_is_whole(const struct call *call)
{
	return call_has_start(call) && call_has_end(call);
}

#endif
