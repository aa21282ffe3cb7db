/* ui/call_facts.h: the selected call, and how the explorer words a call. */
#ifndef UI_CALL_FACTS_H
#define UI_CALL_FACTS_H

#include "ui/label.h"
#include "ui/pane.h"

/* The instruction that the selection stands for: for an event, the one before it, and for a gap,
 * the one after. The thread must have instructions. */
uint64_t selected_idx(const struct ui *ui);

/* The call at the selection's moment and depth. *found is false in a thread with none. */
MUST_CHECK struct error *selected_call(const struct ui *ui, struct call *out, bool *found);

/* Select a call at instruction `idx`, or at its nearest to that. It is not a jump. */
MUST_CHECK struct error *select_call(struct ui *ui, const struct call *call, uint64_t idx);

const char *call_name(const struct ui *ui, const struct call *call);

/* The end of a name that fits in `cols`, since that says more than its namespaces do; or else all
 * that follows the last of those. */
const char *name_ending(const struct pen *pen, const char *name, int cols);

/* Write as much of a name's ending as fits, with what the search matches highlighted. */
void put_function_name(const struct ui *ui, struct pen *pen, enum role role, const char *name);

/* These begin with '>' for a call that is cut. A time is "<1 stamp" if no stamp falls within it. */
struct label call_label_time(const struct ui *ui, const struct call *call); /* ~310 µs */
struct label call_label_insns(const struct call *call);			    /* 1,204 */
struct label call_label_size(const struct ui *ui, const struct call *call); /* by ui->yardstick */

/* The share of `whole` that `part` takes by ui->yardstick, from 0 to 1. */
double call_share(const struct ui *ui, const struct call *part, const struct call *whole);

/* Add a word or two for each flag, or else a clause, with " · " between. */
void call_add_flags(struct text *text, unsigned flags, bool in_full);

/* The same for a call, whose end a partial index may not have reached. */
void call_describe(struct text *text, const struct ui *ui, const struct call *call, bool in_full);

/* ROLE_WARNING if the flags say that something is guessed or missing. */
enum role call_flags_role(unsigned flags);

/* "lock.c:31" */
struct label label_source(const struct source_file *file, uint32_t line);

/* The same for an instruction that ran; empty if its line is not known. */
MUST_CHECK struct error *label_source_at(struct index *index, uint32_t thread, uint64_t idx,
					 struct label *out);

/* Sections of a side pane. */
void facts_of_call(struct side *side, const struct ui *ui, const struct call *call);
void facts_of_function(struct side *side, const struct ui *ui, const struct call *call);

#endif
