#include "ui/growth.h"

#include "analysis/position.h"
#include "base/number.h"
#include "ui/call_facts.h"

enum { POLL_US = 5000 };

bool growth_is_awaited(const struct ui *ui)
{
	return index_is_partial(ui->index) && !ui->growth.failure;
}

/* Depths count from the outermost caller, and the rest of the trace may reveal more of those. A
 * call's height above the innermost one holds. */
static struct error *innermost_depth(struct ui *ui, uint32_t *depth)
{
	struct call call = { 0 };
	uint32_t thread = ui->selection.step.at.thread;
	if (index_thread(ui->index, thread)->insn_count)
		TRY(call_at(ui->index, thread, selected_idx(ui), &call));
	*depth = call.depth;
	return NULL;
}

static struct error *select_again(struct ui *ui, uint32_t old_innermost)
{
	struct selection *selection = &ui->selection;
	struct mark anchor = selection->anchor;
	uint32_t depth = selection->depth, innermost;
	TRY(selection_seek(selection, ui->index, selection->step.at));
	selection->anchor = anchor;
	TRY(innermost_depth(ui, &innermost));
	if (depth <= old_innermost)
		selection->depth = innermost - MIN(old_innermost - depth, innermost);
	return NULL;
}

/* Later views borrow from earlier ones. */
static void shed_views(struct ui *ui)
{
	for (int id = VIEW_COUNT - 1; id >= 0; id--) {
		const struct view *view = view_of(id);
		if (view->shed) {
			view->shed(ui);
			continue;
		}
		if (view->deinit)
			view->deinit(ui->states[id]);
		memset(ui->states[id], 0, view->state_size);
	}
}

static void renew_search(struct ui *ui)
{
	CLEANUP(search_destroy) struct search *old = ui->search;
	ui->search = old ? search_create(search_pattern(old)) : NULL;
}

static void note_failure(struct ui *ui, struct error *err)
{
	ui->growth.failure = err;
	ui_say(ui, ROLE_FAILURE, "%s", err->message);
	if (err->hint)
		ui_say(ui, ROLE_FAILURE, "%s", err->hint);
	ui_say(ui, ROLE_FAILURE, "only the beginning is shown");
}

/* The indexer has ended. */
static struct error *take_up_whole(struct ui *ui)
{
	uint32_t innermost;
	size_t warning_count = ui->warning_count;
	TRY(innermost_depth(ui, &innermost));
	shed_views(ui);
	renew_search(ui);

	struct error *err = index_become_whole(ui->index, NULL);
	if (err)
		note_failure(ui, err);
	/* Having let go of the part and failed to read the whole, it has nothing to show. */
	ui->has_quit = ui->growth.is_fatal = err && !index_is_partial(ui->index);
	if (ui->has_quit)
		return error_new(ERROR_FAILED, "the index is lost");

	TRY(ui_survey(ui));
	timeline_extend(&ui->timeline, ui->index, ui->last_tsc);
	TRY(select_again(ui, innermost));
	if (ui->warning_count > warning_count)
		ui_say(ui, ROLE_WARNING, "the rest of the recording brings more warnings (%s)",
		       UI_KEY(ui, show_warnings));
	return (ui_view(ui)->resume ?: ui_view(ui)->follow)(ui);
}

void growth_poll(struct ui *ui)
{
	uint64_t done, total;
	bool is_busy = ui->question.kind != ASKING_NOTHING || ui->timeline.is_dragging;
	if (!is_busy && growth_is_awaited(ui) && !index_is_growing(ui->index, &done, &total))
		ui_say_error(ui, take_up_whole(ui));
}

struct error *growth_require(struct ui *ui)
{
	ui->growth.is_required = growth_is_awaited(ui);
	return ui->growth.is_required ? error_new(ERROR_FAILED, "that is not indexed yet") : NULL;
}

static struct error *wait_for_whole(struct ui *ui)
{
	const struct progress *progress = ui_begin_work(ui, "waiting for the rest to be indexed");
	ui->work.hides_total = true;
	for (uint64_t done, total; index_is_growing(ui->index, &done, &total); usleep(POLL_US))
		TRY(error_hint(progress_report(progress, done, total), "indexing goes on"));
	return take_up_whole(ui);
}

struct error *growth_meet(struct ui *ui, struct error *err, bool *again)
{
	*again = false;
	if (!ui->growth.is_required)
		return err;
	ui->growth.is_required = false;
	error_destroy(err);
	ui->message.length = 0;

	TRY(wait_for_whole(ui));
	*again = !ui->growth.failure;
	if (*again)
		ui_draw(ui); /* from which views learn their sizes */
	return NULL;
}

bool growth_may_move(struct index *index, const char *position, uint32_t thread)
{
	if (!index_is_partial(index))
		return false;
	const char *colon = strchr(position, ':'), *where = colon ? colon + 1 : position;
	CLEANUP(free) char *tid = xstrndup(position, where - position);
	struct place at;
	CLEANUP(error_destroy) struct error *no_thread = position_parse(index, tid, thread, &at);
	if (no_thread)
		return strstr(tid, "-1"); /* the unknown thread comes with the whole */

	uint64_t count = index_thread(index, at.thread)->insn_count, idx;
	where += strspn(where, " ");
	CLEANUP(free) char *word = xstrndup(where, strcspn(where, " "));
	CLEANUP(error_destroy) struct error *err = position_parse(index, position, thread, &at);
	if (err)
		return parse_count(word, &idx) && idx > count;
	return strchr(where, '%') || at.idx + 1 >= count;
}
