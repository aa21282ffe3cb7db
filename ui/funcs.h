/* ui/funcs.h: what the functions view shares with the two that open from it. */
#ifndef UI_FUNCS_H
#define UI_FUNCS_H

#include "ui/ranks.h"

/* The thread that the profile covers, or ALL_THREADS. */
uint32_t funcs_thread(const struct ui *ui);

/* The merged tree for that thread, less what is hidden. It lasts until either changes. */
MUST_CHECK struct error *funcs_tree(struct ui *ui, const struct outline **out);

/* Of the instructions around the selection, the nearest. False in a thread with none. */
bool funcs_selected_idx(const struct ui *ui, uint64_t *idx);

/* The function of the selected row, in a view that shows ranks. */
MUST_CHECK struct error *funcs_chosen(struct ui *ui, uint32_t *function);

/* For the `shed` of a view that opens from this one: select `function` in the whole index. */
void funcs_keep(struct ui *ui, uint32_t function);

/* For its `resume`: open it again, by the action that opens it. */
MUST_CHECK struct error *funcs_resume(struct ui *ui, enum action_id opener);

/* Open the source where that function begins. For `struct view`. */
struct error *funcs_edit(struct ui *ui);

/* An error has no function or line to show. For `struct view`. */
bool funcs_shows(struct ui *ui, const struct step *step);

#endif
