/* ui/view_events.c: the errors and events of all threads, in order of time. */
#include <strings.h>

#include "ui/facts.h"
#include "ui/growth.h"
#include "ui/jump.h"
#include "ui/label.h"

enum { THREAD_COLS = 20, KIND_COLS = 18 };

struct events {
	struct scroller scroller; /* of notes */
	struct tallies tallies;
	bool has_tallies;
	char *typed; /* the filter as the user gave it, or NULL */
	struct note_filter filter;
};

static void deinit(void *state)
{
	struct events *events = state;
	scroller_deinit(&events->scroller);
	if (events->has_tallies)
		tallies_deinit(&events->tallies);
	free(events->typed);
}

static struct error *step_note(struct ui *ui, void *row, enum direction direction, bool *moved)
{
	const struct events *events = ui_state(ui);
	struct note next;
	TRY(note_find_by_time(ui->index, &events->filter, row, direction, &next, moved));
	if (*moved)
		*(struct note *)row = next;
	return NULL;
}

static struct error *end_note(struct ui *ui, void *row, enum direction direction)
{
	const struct events *events = ui_state(ui);
	bool found;
	return note_find_by_time(ui->index, &events->filter, NULL, -direction, row, &found);
}

static int compare_notes(const void *a, const void *b)
{
	const struct note *first = a, *second = b;
	return COMPARE(first->tsc, second->tsc) ?: COMPARE(first->at.seq, second->at.seq);
}

static const struct list notes = {
	.row_size = sizeof(struct note),
	.step = step_note,
	.end = end_note,
	.compare = compare_notes,
	.grows = true,
};

static bool shows(struct ui *ui, const struct step *step)
{
	const struct events *events = ui_state(ui);
	return !step_is_insn(step) &&
	       note_filter_passes(&events->filter, step->note.is_error, step->note.name);
}

/* The first at or after the selected moment, or else the last. */
static struct error *find_nearest(struct ui *ui, struct note *out, bool *found)
{
	const struct note_filter *filter = &((struct events *)ui_state(ui))->filter;
	const struct step *step = &ui->selection.step;
	*found = ui->selection.has_step && shows(ui, step);
	if (*found) {
		*out = step->note;
		return NULL;
	}

	/* Within a thread the order is known even where the times are equal, or missing. */
	struct note now = { .tsc = step_tsc(step), .at.seq = SEQ_INSN };
	TRY(note_find(ui->index, &(struct note_filter){ 0 }, step->at, FORWARD, out, found));
	if (*found && out->tsc <= now.tsc)
		now = (struct note){ .tsc = out->tsc, .at.seq = out->at.seq - 1 };
	TRY(note_find_by_time(ui->index, filter, &now, FORWARD, out, found));
	return *found ? NULL : note_find_by_time(ui->index, filter, NULL, BACKWARD, out, found);
}

static struct error *follow(struct ui *ui)
{
	struct events *events = ui_state(ui);
	if (!events->has_tallies)
		TRY(tallies_init(&events->tallies, ui->index, ALL_THREADS));
	events->has_tallies = true;

	struct note note;
	bool found;
	TRY(find_nearest(ui, &note, &found));
	return scroller_select(&events->scroller, ui, &notes, found ? &note : NULL);
}

static void settle(struct ui *ui)
{
	const struct note *note = ((struct events *)ui_state(ui))->scroller.selected;
	struct selection *selection = &ui->selection;
	if (!note || !place_compare(note->at, selection->step.at))
		return;
	/* Leaving the instruction that the user came from is a jump. */
	if (step_is_insn(&selection->step))
		selection_remember(selection, VIEW_INSNS);
	selection_set(selection, &(struct step){ .at = note->at, .note = *note });
}

static struct error *move(struct ui *ui, enum motion motion, enum direction direction)
{
	struct events *events = ui_state(ui);
	TRY(scroller_move(&events->scroller, ui, motion, direction));
	if (motion != MOTION_CENTRE)
		settle(ui);
	return NULL;
}

static bool matches_search(struct ui *ui, const void *row)
{
	const struct note *note = row;
	return search_matches_note(ui->search, note) ||
	       search_text(ui->search, label_thread(ui->index, note->at.thread).text);
}

static struct error *search(struct ui *ui, enum direction direction, bool *found)
{
	struct events *events = ui_state(ui);
	TRY(scroller_find(&events->scroller, ui, direction, matches_search, found));
	if (*found)
		settle(ui);
	return NULL;
}

static struct error *find_gap(struct ui *ui, enum direction direction, struct note *out,
			      bool *found)
{
	const struct events *events = ui_state(ui);
	return note_find_by_time(ui->index, &(struct note_filter){ .only_errors = true },
				 events->scroller.selected, direction, out, found);
}

static struct error *filter(struct ui *ui, const char *text)
{
	struct events *events = ui_state(ui);
	text += strspn(text, " ");
	free(events->typed);
	events->typed = *text ? xstrndup(text, strcspn(text, " ")) : NULL;

	const char *word = events->typed ?: "";
	events->filter = (struct note_filter){
		.only_errors = !strcasecmp(word, "errors") || !strcasecmp(word, "gaps"),
		.only_events = !strcasecmp(word, "events"),
	};
	if (!events->filter.only_errors && !events->filter.only_events)
		events->filter.name_has = events->typed;
	return follow(ui);
}

static void filter_words(struct ui *ui, struct words *words)
{
	const struct events *events = ui_state(ui);
	words_add(words, "errors");
	words_add(words, "events");
	array_each(tally, &events->tallies.rows)
		if (tally->group != TALLY_TSC_ERROR)
			words_add(words, tally->name);
}

DEFINE_ACTION(open_note)
{
	settle(ui);
	return ui_open_view(ui, VIEW_INSNS);
}

static struct error *go_to_same_kind(struct ui *ui, enum direction direction)
{
	struct events *events = ui_state(ui);
	const struct note *from = events->scroller.selected;
	if (!from)
		return NULL;

	const struct note_filter alike = { from->is_error, !from->is_error, from->name };
	struct note note = *from;
	bool found;
	do
		TRY(note_find_by_time(ui->index, &alike, &note, direction, &note, &found));
	while (found && strcmp(note.name, from->name));

	if (!found && direction == FORWARD)
		TRY(growth_require(ui));
	if (!found) {
		ui_say(ui, ROLE_MESSAGE, "this is the %s %s",
		       direction == FORWARD ? "last" : "first", from->name);
		return NULL;
	}
	TRY(scroller_select(&events->scroller, ui, &notes, &note));
	settle(ui);
	return NULL;
}

DEFINE_ACTION(previous_kind)
{
	return go_to_same_kind(ui, BACKWARD);
}

DEFINE_ACTION(next_kind)
{
	return go_to_same_kind(ui, FORWARD);
}

static bool tally_passes(const struct events *events, const struct tally *tally)
{
	return note_filter_passes(&events->filter, tally->group == TALLY_ERROR, tally->name);
}

static void draw_title(const struct events *events, struct pen pen)
{
	uint64_t counts[TALLY_TSC_ERROR + 1] = { 0 };
	array_each(tally, &events->tallies.rows)
		counts[tally->group] += tally_passes(events, tally) ? tally->count : 0;

	pane_label(&pen, ROLE_TITLE, "All threads");
	if (events->typed)
		pane_label(&pen, ROLE_WARNING, "only '%s'", events->typed);
	pane_label(&pen, counts[TALLY_ERROR] ? ROLE_GAP : ROLE_TEXT, "%s",
		   label_count(counts[TALLY_ERROR], "error").text);
	pane_label(&pen, ROLE_TEXT, "%s", label_count(counts[TALLY_EVENT], "event").text);
}

static void draw_status(const struct ui *ui, const struct note *note, struct pen pen)
{
	pane_label(&pen, ROLE_TIME, "%s", label_moment(ui->index, note->tsc).text);
	pane_label(&pen, ROLE_THREAD, "%s", label_thread(ui->index, note->at.thread).text);
	pane_label(&pen, ROLE_TEXT, "after %s", label_count(note->at.idx, "instruction").text);
}

static void draw_side(const struct ui *ui, const struct events *events, struct side side)
{
	side_heading(&side, index_is_partial(ui->index) ? "So far" : "In the recording");
	array_each(tally, &events->tallies.rows) {
		if (tally->group == TALLY_TSC_ERROR)
			continue;
		enum role role = tally->group == TALLY_ERROR ? ROLE_GAP : ROLE_EVENT;
		bool passes = tally_passes(events, tally);
		struct pen pen = side_line(&side);
		pen_put_right(&pen, passes ? ROLE_TEXT : ROLE_MUTED,
			      format_count(tally->count).text);
		pen_printf(&pen, passes ? role : ROLE_MUTED, "%c %s",
			   tally->group == TALLY_ERROR ? '!' : ' ', tally->name);
	}
	if (events->scroller.selected)
		facts_of_note(&side, ui->index, events->scroller.selected);
}

static void draw_note(const struct ui *ui, const struct note *note, int time_cols, struct pen row)
{
	pane_number(&row, time_cols, ROLE_TIME, label_time(ui->index, note->tsc).text);
	struct pen pen = pane_shifted(ui, &row);
	struct pen thread = pen_take(&pen, THREAD_COLS);
	pane_put_searched(ui, &thread, ROLE_THREAD, label_thread(ui->index, note->at.thread).text);

	enum role role = note->is_error ? ROLE_GAP : ROLE_EVENT;
	pen_put(&pen, role, note->is_error ? "! " : "  ");
	int detail_x = pen.x + KIND_COLS;
	pane_put_searched(ui, &pen, role, note->name);
	pen.x = MAX(pen.x + 2, detail_x);
	pane_put_searched(ui, &pen, ROLE_TEXT, note->detail);
}

static struct error *draw_list(struct ui *ui, struct events *events, struct area inside)
{
	int time_cols = strlen(label_time(ui->index, ui->last_tsc).text);
	struct pen row = pane_row(area_take_top(&inside, 1), 0, false);
	pane_number(&row, time_cols, ROLE_HEADER, label_time_heading(ui->index));
	struct pen pen = pane_shifted(ui, &row);
	pane_column(&pen, THREAD_COLS, ROLE_HEADER, "thread");
	pane_column(&pen, KIND_COLS - 2, ROLE_HEADER, "kind");
	pen_put(&pen, ROLE_HEADER, "detail");

	DEINIT(page_deinit) struct page page = { 0 };
	TRY(page_init(&page, &events->scroller, ui, inside.rows));
	array_each(entry, &page.rows) {
		draw_note(ui, entry->row, time_cols,
			  pane_row(inside, entry->line, entry->is_selected));
		if (entry->is_selected)
			pane_select(inside, entry->line);
	}
	return NULL;
}

static struct error *draw(struct ui *ui, struct area area)
{
	struct events *events = ui_state(ui);
	draw_side(ui, events, (struct side){ pane_split_side(ui, &area) });
	struct pen title = pane_title(area);
	pane_label_partial(ui, &title);
	draw_title(events, title);
	if (events->scroller.selected) {
		draw_status(ui, events->scroller.selected, pane_status(area));
		return draw_list(ui, events, pane_inside(area));
	}

	if (events->typed)
		pane_explain(
			pane_inside(area), ROLE_TEXT,
			"Nothing here passes the filter '%s'. Press %s, then Tab for the names "
			"that this recording has, or Enter for everything.",
			events->typed, UI_KEY(ui, filter));
	else
		pane_explain(pane_inside(area), ROLE_TEXT,
			     "This recording has no errors or events%s.",
			     index_is_partial(ui->index) ? " so far" : "");
	return NULL;
}

static void shed(struct ui *ui)
{
	struct events *events = ui->states[VIEW_EVENTS];
	scroller_shed(&events->scroller);
	if (events->has_tallies)
		tallies_deinit(&events->tallies);
	events->has_tallies = false;
}

const struct view view_events = {
	.state_size = sizeof(struct events),
	.deinit = deinit,
	.follow = follow,
	.draw = draw,
	.move = move,
	.shows = shows,
	.settle = settle,
	.search = search,
	.find_gap = find_gap,
	.filter = filter,
	.filter_words = filter_words,
	.shed = shed,
};
