/* ui/call_rows.h: a thread's calls as the rows of a tree that folds. */
#ifndef UI_CALL_ROWS_H
#define UI_CALL_ROWS_H

#include "analysis/call_walk.h"
#include "ui/scroller.h"

enum { RELATIVES_KEPT = 1 << 11 };

struct call_row {
	struct call call;
	bool follows_gap; /* it is the first call after one, which takes a line above it */
};

/* It covers the calls of these depths that overlap these instructions. */
struct fold_rule {
	uint32_t thread;
	uint64_t first_idx, end_idx;
	uint32_t least_depth, most_depth;
	bool is_open;
};

/* A zeroed one has everything folded. */
struct call_tree_state {
	/* There may be millions of calls to open at once, so folding is a list of rules. The latest
	 * that covers a call holds. */
	ARRAY(struct fold_rule) rules;

	/* Each row of a screen may lie in a chunk of its own, and every frame asks again. */
	struct kept_relative {
		struct call call, relative;
		enum relation relation;
		bool found;
	} relatives[RELATIVES_KEPT];
};

void call_tree_state_deinit(struct call_tree_state *tree);

/* The view's state must begin with a call_tree_state. */
extern const struct list call_rows;

MUST_CHECK struct error *call_row_of(struct ui *ui, const struct call *call, struct call_row *out);

/* call_relative, with a memory. */
MUST_CHECK struct error *call_tree_relative(struct ui *ui, const struct call *call,
					    enum relation relation, struct call *out, bool *found);

/* Whether that would answer from memory. */
bool call_tree_knows(const struct ui *ui, const struct call *call, enum relation relation);

bool call_tree_is_open(const struct call_tree_state *tree, const struct call *call);

enum fold { FOLD_CLOSE, FOLD_OPEN, FOLD_OPEN_ALL, FOLD_OPEN_CALLERS };

void call_tree_fold(struct call_tree_state *tree, const struct call *call, enum fold fold);

#endif
