/* ui/view_source.c: the file of the selected instruction, with how often each line ran. */
#include <inttypes.h>

#include "analysis/line_search.h"
#include "analysis/stepping.h"
#include "decode/code/image.h"
#include "ui/edit.h"
#include "ui/funcs.h"
#include "ui/growth.h"
#include "ui/jump.h"
#include "ui/label.h"
#include "ui/pane.h"
#include "ui/source_page.h"

struct source {
	struct source_page page; /* it stays while the selection has no line, for a quick return */
	bool has_line, has_followed;
	struct place followed;
	struct instruction insn;	    /* the selected one; it has no image if there is none */
	const struct inlined_call *inlined; /* around the marked line */
	const struct source_file *shed_file; /* whose counts must be read again */
	size_t hot_rank;		     /* of the hot line that was last gone to */

	/* Where the user said to look: a folder for all files, and another path for one. */
	char *folder, *other_path;
	const struct source_file *renamed;
};

static struct source *source_of(const struct ui *ui)
{
	return ui->states[VIEW_SOURCE];
}

static void deinit(void *state)
{
	struct source *source = state;
	line_counts_deinit(&source->page.counts);
	source_text_deinit(&source->page.text);
	scroller_deinit(&source->page.scroller);
	free(source->folder);
	free(source->other_path);
}

/* The rows are the lines of the text, and then those beyond it that have code. 0 for none. */
static uint32_t row_from(const struct source_page *page, uint32_t line, enum direction direction)
{
	uint32_t lines = source_text_lines(&page->text);
	if (line <= lines)
		return line;
	const struct counted_line *counted = line_counts_from(&page->counts, line, direction);
	uint32_t coded = counted ? counted->line : 0;
	return direction == FORWARD ? coded : MAX(coded, lines);
}

static struct error *step_line(struct ui *ui, void *row, enum direction direction, bool *moved)
{
	uint32_t *line = row, next = row_from(&source_of(ui)->page, *line + direction, direction);
	*moved = next;
	*line = next ?: *line;
	return NULL;
}

static struct error *end_line(struct ui *ui, void *row, enum direction direction)
{
	*(uint32_t *)row =
		row_from(&source_of(ui)->page, direction == FORWARD ? UINT32_MAX : 1, -direction);
	return NULL;
}

static int compare_lines(const void *a, const void *b)
{
	return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static const struct list lines = {
	.row_size = sizeof(uint32_t),
	.step = step_line,
	.end = end_line,
	.compare = compare_lines,
};

static struct error *select_line(struct ui *ui, uint32_t line)
{
	struct source_page *page = &source_of(ui)->page;
	uint32_t row = row_from(page, MAX(line, 1), FORWARD) ?: row_from(page, line, BACKWARD);
	return scroller_select(&page->scroller, ui, &lines, row ? &row : NULL);
}

static void read_text(struct ui *ui, const struct source_file *file)
{
	struct source *source = source_of(ui);
	CLEANUP(free)
	char *found = source->folder ? source_find_in(source->folder, file->path) : NULL;
	source_text_deinit(&source->page.text);
	source_text_init(&source->page.text, ui->index, file,
			 file == source->renamed ? source->other_path : found);
}

static struct error *refresh_text(struct ui *ui)
{
	struct source_page *page = &source_of(ui)->page;
	if (!page->counts.file || !source_text_is_stale(&page->text))
		return NULL;
	read_text(ui, page->counts.file);
	return select_line(ui, source_page_line(page));
}

static struct error *mark_line(struct ui *ui, const struct source_file *file, uint32_t line)
{
	struct source *source = source_of(ui);
	struct source_page *page = &source->page;
	source->has_line = false;
	if (file != page->counts.file) {
		scroller_deinit(&page->scroller);
		line_counts_deinit(&page->counts);
		TRY(line_counts_init(&page->counts, ui->index, file));
		read_text(ui, file);
	}
	source->has_line = true;
	page->marked = line;
	return select_line(ui, line);
}

static struct error *show_selection(struct ui *ui)
{
	struct source *source = source_of(ui);
	struct executed executed = { 0 };
	uint64_t idx;
	source->has_line = false;
	if (funcs_selected_idx(ui, &idx))
		TRY(instruction_at(ui->index, ui->selection.step.at.thread, idx, &executed));
	source->insn = executed.insn;
	source->followed = ui->selection.step.at;
	source->has_followed = true;

	struct image *image = source->insn.image;
	const struct source_row *row = image ? source_at(image, source->insn.offset) : NULL;
	source->inlined = row ? source_inlined_at(image, source->insn.offset) : NULL;
	return row ? mark_line(ui, row->file, row->line) : NULL;
}

/* The cursor stays where the user left it, unless the selection has moved since. */
static struct error *follow(struct ui *ui)
{
	struct source *source = source_of(ui);
	if (source->shed_file)
		TRY(line_counts_init(&source->page.counts, ui->index, TAKE(source->shed_file)));
	TRY(refresh_text(ui));
	if (source->has_followed && !place_compare(source->followed, ui->selection.step.at))
		return NULL;
	return show_selection(ui);
}

DEFINE_ACTION(show_source)
{
	return ui_open_view(ui, VIEW_SOURCE);
}

static struct error *go_to(struct ui *ui, uint32_t thread, uint64_t idx)
{
	source_of(ui)->has_followed = false;
	return jump_to(ui, place_of_insn(thread, idx));
}

static struct error *need_line(const struct ui *ui)
{
	return source_of(ui)->has_line ? NULL
				       : error_new(ERROR_USAGE, "no source line is known here");
}

/* Begin a search for the line under the cursor. */
static struct error *begin_search(struct ui *ui, struct line_search *search)
{
	const struct source_page *page = &source_of(ui)->page;
	TRY(need_line(ui));
	uint32_t line = source_page_line(page);
	*search = (struct line_search){
		.line = line_counts_at(&page->counts, line),
		.thread = ui->selection.step.at.thread,
		.progress = ui_begin_work(ui, "looking for the line"),
	};
	if (search->line && search->line->count)
		return NULL;
	if (search->line)
		TRY(growth_require(ui));
	return error_new(ERROR_USAGE, "line %" PRIu32 " %s", line,
			 search->line ? "never ran in this recording" : "has no code of its own");
}

static struct error *find_beyond_selection(struct ui *ui, struct line_search search,
					   enum direction direction, uint64_t *idx, bool *found)
{
	const struct step *step = &ui->selection.step;
	search.direction = direction;
	search.from_idx = step->at.idx + (direction == FORWARD ? step_is_insn(step) : -1);
	return line_find(ui->index, &search, idx, found);
}

static struct error *go_to_other_thread(struct ui *ui, struct line_search search)
{
	TRY(growth_require(ui));
	uint32_t selected = search.thread;
	search.direction = FORWARD;
	for (search.thread = 0; search.thread < index_thread_count(ui->index); search.thread++) {
		uint64_t idx;
		bool found = false;
		if (search.thread != selected)
			TRY(line_find(ui->index, &search, &idx, &found));
		if (!found)
			continue;
		ui_say(ui, ROLE_MESSAGE, "%s never ran the line, so this is its first time in %s",
		       label_thread(ui->index, selected).text,
		       label_thread(ui->index, search.thread).text);
		return go_to(ui, search.thread, idx);
	}
	return error_new(ERROR_FAILED, "no execution of the line was found");
}

static bool is_on_cursor(const struct ui *ui)
{
	const struct source_page *page = &source_of(ui)->page;
	return source_of(ui)->has_line && page->marked == source_page_line(page);
}

static struct error *go_to_execution(struct ui *ui, enum direction direction)
{
	struct line_search search;
	uint64_t idx;
	bool found;
	TRY(begin_search(ui, &search));
	TRY(find_beyond_selection(ui, search, direction, &idx, &found));
	if (found)
		return go_to(ui, search.thread, idx);
	if (direction == FORWARD)
		TRY(growth_require(ui));
	if (!is_on_cursor(ui))
		TRY(find_beyond_selection(ui, search, -direction, &idx, &found));
	if (!found && !is_on_cursor(ui))
		return go_to_other_thread(ui, search);
	ui_say(ui, ROLE_WARNING, "no %s execution of this line in %s",
	       direction == FORWARD ? "later" : "earlier",
	       label_thread(ui->index, search.thread).text);
	return NULL;
}

DEFINE_ACTION(source_previous)
{
	return go_to_execution(ui, BACKWARD);
}

DEFINE_ACTION(source_next)
{
	return go_to_execution(ui, FORWARD);
}

static struct error *go_to_nearest(struct ui *ui)
{
	struct line_search search;
	uint64_t idx;
	bool found;
	TRY(begin_search(ui, &search));
	TRY(find_beyond_selection(ui, search, FORWARD, &idx, &found));
	if (!found)
		TRY(find_beyond_selection(ui, search, BACKWARD, &idx, &found));
	return found ? go_to(ui, search.thread, idx) : go_to_other_thread(ui, search);
}

DEFINE_ACTION(source_open)
{
	if (source_of(ui)->has_line && !is_on_cursor(ui))
		TRY(go_to_nearest(ui));
	return ui_open_view(ui, VIEW_INSNS);
}

DEFINE_ACTION(source_hottest)
{
	const struct source_page *page = &source_of(ui)->page;
	TRY(need_line(ui));
	const struct line_counts *counts = &page->counts;
	if (!counts->hottest.count)
		return error_new(ERROR_USAGE, "no line of this file ran");

	size_t rank = 0;
	if (source_of(ui)->hot_rank < counts->hottest.count &&
	    counts->hottest.at[source_of(ui)->hot_rank]->line == source_page_line(page))
		rank = (source_of(ui)->hot_rank + 1) % counts->hottest.count;
	source_of(ui)->hot_rank = rank;
	ui_say(ui, ROLE_MESSAGE, "number %zu by count in this file: %s", rank + 1,
	       label_count(counts->hottest.at[rank]->count, "time").text);
	return select_line(ui, counts->hottest.at[rank]->line);
}

DEFINE_ACTION(source_caller)
{
	struct source *source = source_of(ui);
	const struct inlined_call *inlined = source->inlined;
	if (inlined && inlined->call_file) {
		source->inlined = inlined->caller;
		ui_say(ui, ROLE_MESSAGE, "%s was inlined here", inlined->function);
		return mark_line(ui, inlined->call_file, inlined->call_line);
	}

	uint64_t idx;
	struct call call;
	bool found = false;
	if (funcs_selected_idx(ui, &idx)) {
		TRY(call_at(ui->index, ui->selection.step.at.thread, idx, &call));
		TRY(call_site_of(ui->index, &call, &idx, &found));
	}
	if (found)
		return go_to(ui, call.thread, idx);
	ui_say(ui, ROLE_MESSAGE, "the trace does not show where this was called");
	return NULL;
}

DEFINE_ACTION(source_line)
{
	uint64_t line;
	TRY(need_line(ui));
	if (!argument)
		ui_ask_line(ui, DO_source_line, "line: ");
	if (!argument || !*argument)
		return NULL;
	if (!parse_count(argument, &line))
		return error_new(ERROR_USAGE, "'%s' is not a line number", argument);
	return select_line(ui, MIN(line, UINT32_MAX));
}

DEFINE_ACTION(source_path)
{
	struct source *source = source_of(ui);
	struct stat status;
	TRY(need_line(ui));
	if (!argument)
		ui_ask_line(ui, DO_source_path, "read from the file or folder: ");
	if (!argument || !*argument)
		return NULL;
	if (stat(argument, &status))
		return error_errno("cannot read '%s'", argument);

	char **named = S_ISDIR(status.st_mode) ? &source->folder : &source->other_path;
	free(*named);
	*named = xstrdup(argument);
	source->renamed = named == &source->folder ? NULL : source->page.counts.file;
	read_text(ui, source->page.counts.file);
	return select_line(ui, source_page_line(&source->page));
}

static struct error *edit(struct ui *ui)
{
	const struct source_page *page = &source_of(ui)->page;
	TRY(need_line(ui));
	TRY(edit_file(ui, page->text.path, source_page_line(page)));
	return refresh_text(ui);
}

static struct error *move(struct ui *ui, enum motion motion, enum direction direction)
{
	struct source *source = source_of(ui);
	return source->has_line ? scroller_move(&source->page.scroller, ui, motion, direction)
				: NULL;
}

static bool matches_search(struct ui *ui, const void *row)
{
	DEINIT(text_deinit) struct text line = { 0 };
	source_text_line(&source_of(ui)->page.text, *(const uint32_t *)row, &line);
	return search_text(ui->search, text_string(&line));
}

static struct error *search(struct ui *ui, enum direction direction, bool *found)
{
	TRY(need_line(ui));
	return scroller_find(&source_of(ui)->page.scroller, ui, direction, matches_search, found);
}

static void explain_lack(const struct ui *ui, const struct instruction *insn, struct area inside)
{
	if (!insn->image) {
		pane_explain(inside, ROLE_TEXT,
			     "This thread has no instructions. %s lists the others.",
			     UI_KEY(ui, show_threads));
		return;
	}
	const struct function *function = function_at(insn->image, insn->offset);
	struct source_rows rows = source_rows_of_function(function);
	const char *reason =
		function->kind == FUNCTION_STUB || function->kind == FUNCTION_BINDER
			? "The linker made it, as a stub."
		: rows.count
			? "The compiler gave this instruction none, though those around it have."
			: "No debug information covers it. Compile it with -g, or install the "
			  "debug package of a library and open the recording again.";
	array_deinit(&rows);
	area_take_top(&inside, pane_explain(inside, ROLE_WARNING,
					    "No source line is known for %.200s, in %.200s.",
					    function_name(function), image_name(insn->image)) -
				       1);
	area_take_top(&inside, pane_explain(inside, ROLE_TEXT, "%s", reason) - 1);
	pane_explain(
		inside, ROLE_TEXT,
		"%s goes to its caller, %s shows its instructions, and %s lists other functions.",
		UI_KEY(ui, source_caller), UI_KEY(ui, source_open), UI_KEY(ui, show_funcs));
}

static struct error *draw(struct ui *ui, struct area area)
{
	struct source *source = source_of(ui);
	if (source->has_line)
		return source_page_draw(&source->page, ui, area);
	struct pen title = pane_title(area);
	pane_label(&title, ROLE_TITLE, "Source");
	explain_lack(ui, &source->insn, pane_inside(area));
	return NULL;
}

static void shed(struct ui *ui)
{
	struct source *source = source_of(ui);
	source->shed_file = source->page.counts.file;
	line_counts_deinit(&source->page.counts);
	source->page.counts = (struct line_counts){ 0 };
}

const struct view view_source = {
	.state_size = sizeof(struct source),
	.deinit = deinit,
	.follow = follow,
	.draw = draw,
	.move = move,
	.shows = funcs_shows,
	.search = search,
	.edit = edit,
	.shed = shed,
};
