/* analysis/outline.h: functions with their totals, as a tree that sorts, filters and folds.
 *
 * Node 0 is the root, which is no row; a flat profile is a root and its children. Nodes lie level
 * by level, so a node's children are neighbours. They are sorted when they are first visited.
 */
#ifndef ANALYSIS_OUTLINE_H
#define ANALYSIS_OUTLINE_H

#include "analysis/catalogue.h"
#include "analysis/search.h"

enum measure {
	BY_SELF_INSNS,
	BY_TOTAL_INSNS,
	BY_CALLS,
	BY_SELF_TIME,
	BY_TOTAL_TIME,
	BY_NAME,
	MEASURE_COUNT,
};

/* 0 for BY_NAME. */
uint64_t totals_measure(const struct totals *totals, enum measure measure);
void totals_add(struct totals *sum, const struct totals *more);

struct outline_node {
	uint32_t function; /* as the catalogue numbers them; NO_FUNCTION for a heading */
	uint32_t parent, depth;
	uint32_t first_child, child_count; /* a leaf's first_child is where its children would be */
	uint32_t listed_count;		   /* of the children, once they are sorted */
	uint32_t rank;			   /* among its listed siblings, once they are sorted */
};

/* A zeroed one has no root; analysis/ranking.h makes them. It borrows its catalogue. */
struct outline {
	const struct catalogue *catalogue;
	ARRAY(struct outline_node) nodes;
	ARRAY(struct totals)
	totals;		     /* for each node. The root's are those of all that is in scope */
	bool has_headings;   /* the root's children keep their order, and pass any filter */
	bool is_approximate; /* it is short of what lies in folded paths */

	enum measure measure;
	bool is_reversed;
	uint8_t *flags;
	uint32_t *order; /* each node's listed children, in the places of its children */
};

void outline_deinit(struct outline *outline);

/* For builders: add a node, in order of parent, and in the end call outline_finish. */
uint32_t outline_add(struct outline *outline, uint32_t parent, uint32_t function,
		     struct totals totals);
void outline_finish(struct outline *outline);

/* The largest come first, and names from A to Z, unless `is_reversed`. */
void outline_sort(struct outline *outline, enum measure measure, bool is_reversed);

/* List only the nodes whose name or object matches, with what is above and below them, and unfold
 * the way to each. NULL lists everything. */
void outline_filter(struct outline *outline, const struct search *filter);
bool outline_lists(const struct outline *outline, uint32_t node);

bool outline_is_open(const struct outline *outline, uint32_t node);
void outline_set_open(struct outline *outline, uint32_t node, bool is_open);

/* The node and all below it. False if that changes no row. */
bool outline_set_all_open(struct outline *outline, uint32_t node, bool is_open);

/* Unfold the way to a node. */
void outline_reveal(struct outline *outline, uint32_t node);

/* In these, 0 stands for none. Stepping from 0 gives the first or the last row. */
uint32_t outline_step(struct outline *outline, uint32_t node, enum direction direction);
uint32_t outline_sibling(struct outline *outline, uint32_t node, enum direction direction);
uint32_t outline_child_named(const struct outline *outline, uint32_t node, uint32_t function);

/* The listed node of this function that has the most instructions. */
uint32_t outline_largest_of(const struct outline *outline, uint32_t function);

/* The next listed node that matches, in folded parts too. */
uint32_t outline_find(struct outline *outline, uint32_t node, enum direction direction,
		      const struct search *search);

/* Which of two listed nodes comes first. */
int outline_compare(struct outline *outline, uint32_t a, uint32_t b);

#endif
