/* analysis/line_search.h: where a source line ran.
 *
 * Its executions are those that analysis/line_counts.h counts. Only the chunks in which a function
 * with a copy of the line runs are decoded.
 */
#ifndef ANALYSIS_LINE_SEARCH_H
#define ANALYSIS_LINE_SEARCH_H

#include "analysis/line_counts.h"

struct line_search {
	const struct counted_line *line;
	uint32_t thread;
	int64_t from_idx; /* included; it may lie outside the thread */
	enum direction direction;
	const struct progress *progress; /* may be NULL; it counts instructions */
};

MUST_CHECK struct error *line_find(struct index *index, const struct line_search *search,
				   uint64_t *idx, bool *found);

#endif
