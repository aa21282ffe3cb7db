/* analysis/ranking.h: the merged call tree, the flat profile, and callers and callees.
 *
 * `thread` is one thread or ALL_THREADS. The catalogue's hidden objects make no rows: their
 * instructions count as those of the nearest visible caller, and what they call becomes its callee.
 * Each function here fills an outline that the caller deinits, in one pass over the tree.
 */
#ifndef ANALYSIS_RANKING_H
#define ANALYSIS_RANKING_H

#include "analysis/outline.h"

/* Calls with the same path are one node, whatever their thread. */
void ranking_tree(struct outline *out, const struct catalogue *catalogue, struct call_tree calls,
		  uint32_t thread);

/* All threads, with nothing hidden. It is exact, and needs no tree. */
void ranking_flat(struct outline *out, const struct catalogue *catalogue);

/* Of what a ranking_tree holds. Recursion counts once in a total, here and below. */
void ranking_flat_of(struct outline *out, const struct outline *tree, uint32_t thread);

/* Three nodes under the root: a heading for the callers, each with what `function` ran for it; the
 * function; and a heading for its callees, each with what it ran for the function. */
void ranking_neighbours(struct outline *out, const struct outline *tree, uint32_t function);

enum { NEIGHBOURS_CALLERS = 1, NEIGHBOURS_CENTRE, NEIGHBOURS_CALLEES };

#endif
