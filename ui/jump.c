#include "ui/jump.h"

#include "analysis/position.h"
#include "ui/growth.h"
#include "ui/label.h"

static const struct note_filter gaps = { .only_errors = true };

/* Make the selection what the user sees as selected. */
static struct selection *settled(struct ui *ui)
{
	if (ui_view(ui)->settle)
		ui_view(ui)->settle(ui);
	return &ui->selection;
}

static struct error *show_selection(struct ui *ui, enum view_id view)
{
	TRY(ui_open_view(ui, view));
	const struct selection *selection = &ui->selection;
	if (!ui_view(ui)->shows ||
	    (selection->has_step && ui_view(ui)->shows(ui, &selection->step)))
		return NULL;
	return ui_open_view(ui, VIEW_INSNS);
}

struct error *jump_to(struct ui *ui, struct place at)
{
	selection_remember(&ui->selection, ui->tab);
	TRY(selection_seek(&ui->selection, ui->index, at));
	return show_selection(ui, ui->tab);
}

DEFINE_ACTION(go_to)
{
	if (!argument)
		ui_ask_line(ui, DO_go_to, "go to (9412077, 12.5ms, 50%, end): ");
	if (!argument || !*argument)
		return NULL;
	if (growth_may_move(ui->index, argument, ui->selection.step.at.thread))
		TRY(growth_require(ui));
	struct place at;
	TRY(position_parse(ui->index, argument, ui->selection.step.at.thread, &at));
	return jump_to(ui, at);
}

static struct error *travel(struct ui *ui, enum direction direction)
{
	struct visit visit = { ui->selection.step.at, ui->tab, ui->selection.depth };
	if (!selection_travel(&ui->selection, direction, &visit)) {
		ui_say(ui, ROLE_MESSAGE, "there is no jump to go %s through",
		       direction == BACKWARD ? "back" : "forward");
		return NULL;
	}
	TRY(selection_seek(&ui->selection, ui->index, visit.at));
	ui->selection.depth = visit.depth;
	return show_selection(ui, visit.view);
}

DEFINE_ACTION(back)
{
	return travel(ui, BACKWARD);
}

DEFINE_ACTION(forward)
{
	return travel(ui, FORWARD);
}

static struct error *find_mark(struct ui *ui, const char *name, struct mark **out)
{
	*out = selection_mark(&ui->selection, name);
	return *out ? NULL : error_new(ERROR_USAGE, "a mark is one letter, not '%s'", name);
}

DEFINE_ACTION(set_mark)
{
	if (!argument) {
		ui_ask_key(ui, DO_set_mark, "mark this place with the letter: ");
		return NULL;
	}
	struct mark *mark;
	TRY(find_mark(ui, argument, &mark));
	const struct step *step = &settled(ui)->step;
	*mark = (struct mark){ true, step->at, step_tsc(step) };
	ui_say(ui, ROLE_MESSAGE, "marked · %s%s comes back here", UI_KEY(ui, go_to_mark), argument);
	return NULL;
}

DEFINE_ACTION(go_to_mark)
{
	if (!argument) {
		ui_ask_key(ui, DO_go_to_mark, "go to the mark: ");
		return NULL;
	}
	struct mark *mark;
	TRY(find_mark(ui, argument, &mark));
	if (!mark->is_set)
		return error_hint(error_new(ERROR_USAGE, "there is no mark '%s'", argument),
				  "%s%s sets it", UI_KEY(ui, set_mark), argument);
	return jump_to(ui, mark->at);
}

DEFINE_ACTION(copy)
{
	if (ui_view(ui)->copy)
		return ui_view(ui)->copy(ui);

	DEINIT(text_deinit) struct text position = { 0 };
	position_format(&position, ui->index, settled(ui)->step.at);
	ui->host.copy(text_string(&position));
	ui_say(ui, ROLE_MESSAGE, "sent %s to the terminal's clipboard", text_string(&position));
	return NULL;
}

static uint32_t thread_beside(const struct index *index, uint32_t thread, enum direction direction)
{
	size_t count = index_thread_count(index);
	return (thread + count + direction) % count;
}

/* Past a thread's last gap come those of the next thread, and in the end its own first. */
static struct error *find_gap_in_turn(struct ui *ui, enum direction direction, struct note *out,
				      bool *found)
{
	struct place from = ui->selection.step.at;
	TRY(note_find(ui->index, &gaps, from, direction, out, found));
	if (!*found)
		TRY(growth_require(ui));
	if (*found || !ui->gap_count)
		return NULL;

	uint32_t thread = from.thread;
	do
		thread = thread_beside(ui->index, thread, direction);
	while (!index_thread(ui->index, thread)->error_count);

	const char *end = direction == FORWARD ? "first" : "last";
	ui_say(ui, ROLE_MESSAGE, "no more gaps that way in %s",
	       label_thread(ui->index, from.thread).text);
	if (thread == from.thread)
		ui_say(ui, ROLE_MESSAGE, "this is its %s", end);
	else
		ui_say(ui, ROLE_MESSAGE, "this is the %s in %s", end,
		       label_thread(ui->index, thread).text);
	from = direction == FORWARD ? place_first(thread) : place_last(thread);
	return note_find(ui->index, &gaps, from, direction, out, found);
}

static struct error *jump_to_gap(struct ui *ui, enum direction direction)
{
	struct note gap;
	bool found;
	TRY((ui_view(ui)->find_gap ?: find_gap_in_turn)(ui, direction, &gap, &found));
	if (found)
		return jump_to(ui, gap.at);
	if (direction == FORWARD)
		TRY(growth_require(ui));
	ui_say(ui, ROLE_MESSAGE,
	       ui->gap_count ? "no more gaps that way" : "this recording has no gaps or errors");
	return NULL;
}

DEFINE_ACTION(next_gap)
{
	return jump_to_gap(ui, FORWARD);
}

DEFINE_ACTION(previous_gap)
{
	return jump_to_gap(ui, BACKWARD);
}

static void say_presence(struct ui *ui, uint32_t thread, uint64_t tsc, const struct moment *moment)
{
	static const char *const states[] = {
		[PRESENCE_RUNNING] = "was running",
		[PRESENCE_NOT_YET] = "was not running yet",
		[PRESENCE_AWAY] = "was not running traced code",
		[PRESENCE_LOST] = "was in a gap of the trace",
		[PRESENCE_GONE] = "was no longer running",
	};
	const struct index *index = ui->index;
	struct label name = label_thread(index, thread);
	if (moment->presence == PRESENCE_UNKNOWN) {
		if (index_thread(index, thread)->insn_count)
			ui_say(ui, ROLE_WARNING,
			       "no timestamps to go by, so this is the start of %s", name.text);
		return;
	}

	enum role role = moment->presence == PRESENCE_RUNNING ? ROLE_MESSAGE : ROLE_WARNING;
	ui_say(ui, role, "%s %s at %s", name.text, states[moment->presence],
	       label_moment(index, tsc).text);
	if (moment->presence == PRESENCE_RUNNING)
		return;
	if (moment->left_tsc != NO_TSC && moment->left_tsc <= tsc)
		ui_say(ui, role, "last seen %s before",
		       label_duration(index, tsc - moment->left_tsc).text);
	if (moment->back_tsc != NO_TSC && moment->back_tsc >= tsc)
		ui_say(ui, role, "runs %s later",
		       label_duration(index, moment->back_tsc - tsc).text);
}

struct error *jump_to_thread(struct ui *ui, uint32_t thread)
{
	struct selection *selection = &ui->selection;
	struct mark anchor = selection->anchor;
	const struct thread_summary *summary = index_thread(ui->index, thread);
	if (thread != anchor.at.thread && (!summary->insn_count || anchor.tsc > summary->last_tsc))
		TRY(growth_require(ui));

	struct moment moment = { PRESENCE_UNKNOWN, place_first(thread) };
	if (thread == anchor.at.thread)
		moment.at = anchor.at;
	else if (anchor.tsc != NO_TSC)
		TRY(position_at_tsc(ui->index, thread, anchor.tsc, &moment));

	/* Going through several threads is one jump. */
	if (selection->step.at.thread == anchor.at.thread)
		selection_remember(selection, ui->tab);
	TRY(selection_seek(selection, ui->index, moment.at));
	selection->anchor = anchor;
	if (thread != anchor.at.thread)
		say_presence(ui, thread, anchor.tsc, &moment);
	return show_selection(ui, ui->tab);
}

/* A recording of a whole machine knows many threads only by their context switches. */
static bool was_traced(const struct thread_summary *thread)
{
	return thread->insn_count || thread->error_count || thread->failure;
}

static struct error *change_thread(struct ui *ui, enum direction direction)
{
	uint32_t from = settled(ui)->step.at.thread, thread = from;
	do
		thread = thread_beside(ui->index, thread, direction);
	while (thread != from && !was_traced(index_thread(ui->index, thread)));

	/* One that was passed over may yet turn out to be traced. */
	if (thread != thread_beside(ui->index, from, direction))
		TRY(growth_require(ui));
	if (thread != from)
		return jump_to_thread(ui, thread);
	ui_say(ui, ROLE_MESSAGE, "no other thread was traced");
	return NULL;
}

DEFINE_ACTION(next_thread)
{
	return change_thread(ui, FORWARD);
}

DEFINE_ACTION(previous_thread)
{
	return change_thread(ui, BACKWARD);
}
