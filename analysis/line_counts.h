/* analysis/line_counts.h: how often each line of a source file ran, in all threads.
 *
 * A line has a copy in each function, and in each inlined call, that has code from it. A copy ran
 * as often as its busiest instruction did, and the line's count is the sum over its copies.
 */
#ifndef ANALYSIS_LINE_COUNTS_H
#define ANALYSIS_LINE_COUNTS_H

#include "decode/names/source.h"
#include "storage/profile.h"

struct line_copy {
	uint32_t line;
	const struct function *function;
	const struct inlined_call *inlined; /* or NULL */
	uint64_t offset, count;		    /* of the first of its busiest instructions */
};

/* A line that has code. */
struct counted_line {
	uint32_t line;
	uint64_t count;
	const struct line_copy *copies; /* the busiest first */
	size_t copy_count;
};

/* A zeroed one is empty. */
struct line_counts {
	const struct source_file *file;
	ARRAY(struct counted_line) lines;	    /* in order */
	ARRAY(const struct counted_line *) hottest; /* those that ran, the most first */
	ARRAY(struct line_copy) copies;
};

/* It covers the file's own image, and costs a search for each byte of the file's code. */
MUST_CHECK struct error *line_counts_init(struct line_counts *counts, struct index *index,
					  const struct source_file *file);
void line_counts_deinit(struct line_counts *counts);

/* The nearest line with code that is `line` or lies that way from it, or NULL. */
const struct counted_line *line_counts_from(const struct line_counts *counts, uint32_t line,
					    enum direction direction);

/* NULL if the line has no code. */
const struct counted_line *line_counts_at(const struct line_counts *counts, uint32_t line);

#endif
