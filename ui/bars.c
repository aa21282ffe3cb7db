#include "ui/bars.h"

#include "ui/label.h"

enum { MOST_MESSAGE_LINES = 5, PROGRESS_COLS = 20, LEAST_FILE_NAME_COLS = 8 };

static enum action_id tab_action(enum view_id view)
{
	enum action_id id = 0;
	while (strcmp(action_name(id).text, ui_tab_name(view)))
		id++;
	return id;
}

/* Without `has_names`, only the open tab has its name. */
static struct label tab_label(const struct ui *ui, enum view_id view, bool has_names)
{
	if (!ui_tab_name(view))
		return (struct label){ "" };
	struct formatted key = keymap_label(&ui->keymap, tab_action(view));
	if (view == ui->tab)
		return label_printf("[%s %s]", key.text, ui_tab_name(view));
	return label_printf(has_names ? " %s %s " : " %s ", key.text, ui_tab_name(view));
}

static int tabs_cols(const struct ui *ui, const struct pen *pen, bool has_names)
{
	int cols = 0;
	for (enum view_id view = 0; view < VIEW_COUNT; view++)
		cols += pen_measure(pen, tab_label(ui, view, has_names).text);
	return cols;
}

static void put_fact(struct pen *pen, enum role role, const char *fact)
{
	pen_put_right(pen, role, fact);
	pen->right -= 2;
}

static void put_growth(const struct ui *ui, struct pen *pen)
{
	uint64_t done, total;
	index_is_growing(ui->index, &done, &total);
	int percent = MIN(100.0 * done / MAX(total, 1), 99);
	if (ui->growth.failure)
		put_fact(pen, ROLE_FAILURE, "partial: indexing failed");
	else
		put_fact(pen, ROLE_WARNING, label_printf("partial: %d%% indexed", percent).text);
}

/* What says how far to trust the screen never gives way to the tabs' names. */
static void put_cautions(const struct ui *ui, struct pen *pen)
{
	if (index_is_partial(ui->index))
		put_growth(ui, pen);
	if (index_is_emulated(ui->index))
		put_fact(pen, ROLE_WARNING, "emulated times");
	if (ui->gap_count)
		put_fact(pen, ROLE_GAP,
			 label_printf("! %s%s", label_bound(ui->index),
				      label_count(ui->gap_count, "gap").text)
				 .text);
	if (ui->warning_count)
		put_fact(pen, ROLE_WARNING,
			 label_printf("%s (%s)", label_count(ui->warning_count, "warning").text,
				      UI_KEY(ui, show_warnings))
				 .text);
}

static void put_if_room(struct pen *pen, enum role role, const char *fact)
{
	if (pen_measure(pen, fact) <= pen_room(pen))
		put_fact(pen, role, fact);
}

void bars_draw_title(struct ui *ui, struct area line)
{
	struct pen pen = pen_at(line, 0);
	pen.right--;
	put_cautions(ui, &pen);

	bool has_names = tabs_cols(ui, &pen, true) <= pen_room(&pen) + 1;
	pen.right++;
	for (enum view_id view = 0; view < VIEW_COUNT; view++) {
		pen_put(&pen, view == ui->tab ? ROLE_TAB_ACTIVE : ROLE_TAB,
			tab_label(ui, view, has_names).text);
		ui->tab_ends[view] = pen.x;
	}
	pen.x++;
	pen.right--;

	/* From the right, so that the file's name is what gives way. */
	if (!ui->gap_count && !index_is_partial(ui->index))
		put_if_room(&pen, ROLE_MUTED, "no gaps");
	uint64_t start_tsc = index_clock(ui->index)->start_tsc;
	if (ui->last_tsc > start_tsc && start_tsc != NO_TSC)
		put_if_room(&pen, ROLE_TEXT,
			    label_printf("%s%s", label_bound(ui->index),
					 label_duration(ui->index, ui->last_tsc - start_tsc).text)
				    .text);
	if (pen_room(&pen) >= LEAST_FILE_NAME_COLS)
		put_fact(&pen, ROLE_TITLE, basename(index_recording_path(ui->index)));
}

struct error *bars_click_title(struct ui *ui, int x)
{
	enum view_id view = BISECT(i, VIEW_COUNT, ui->tab_ends[i] > x);
	return view < VIEW_COUNT ? actions[tab_action(view)].run(ui, NULL) : NULL;
}

void bars_draw_rules(struct area view)
{
	struct pen top = pen_at(view, 0), bottom = pen_at(view, view.rows - 1);
	pen_fill(&top, ROLE_BORDER, "─");
	pen_fill(&bottom, ROLE_BORDER, "─");
}

/* Take lines from the bottom of `screen`, and blank them. */
static struct area clear_lines(struct area *screen, int count)
{
	struct area lines = area_take_bottom(screen, count);
	for (int i = 0; i < lines.rows; i++) {
		struct pen pen = pen_at(lines, i);
		pen_fill(&pen, ROLE_TEXT, " ");
	}
	return lines;
}

static void put_hint(struct pen *pen, const char *keys, const char *hint)
{
	if (pen_measure(pen, keys) + 1 + pen_measure(pen, hint) > pen_room(pen))
		return;
	pen_put(pen, ROLE_KEY, keys);
	pen_printf(pen, ROLE_TEXT, " %s", hint);
	pen->x += 3;
}

static const char *hint_of(const struct ui *ui, enum action_id id)
{
	bool applies = id < ACTION_COUNT && action_applies(id, ui->view);
	return applies && actions[id].hint ? actions[id].hint : "";
}

static void put_hint_right(struct pen *pen, const char *key, const char *hint)
{
	pen_put_right(pen, ROLE_TEXT, hint);
	pen->right--;
	pen_put_right(pen, ROLE_KEY, key);
	pen->right -= 3;
}

/* The way to the help and the way out never give way to other hints. */
static void draw_hints(const struct ui *ui, struct pen pen)
{
	pen.right--;
	if (ui->view != VIEW_HELP)
		put_hint_right(&pen, UI_KEY(ui, show_help), "help");
	put_hint_right(&pen, UI_KEY(ui, close), ui->view == VIEW_INSNS ? "quit" : "close");

	DEINIT(text_deinit) struct text keys = { 0 };
	pen.x++;
	for (enum action_id id = 0; id < ACTION_COUNT; id++) {
		if (!*hint_of(ui, id))
			continue;
		text_printf(&keys, "%s%s", keys.length ? " " : "",
			    keymap_label(&ui->keymap, id).text);
		if (strcmp(hint_of(ui, id), hint_of(ui, id + 1))) {
			put_hint(&pen, text_string(&keys), hint_of(ui, id));
			keys.length = 0;
		}
	}
}

/* Scrolled so that the one on the line is in sight. */
static void draw_completions(struct editor *editor, struct pen pen)
{
	int end = 0;
	array_each(word, &editor->vocabulary.list) {
		end += editor_offers(editor, *word) ? pen_measure(&pen, *word) + 2 : 0;
		if (*word == editor->chosen)
			break;
	}
	pen.x -= MAX(end - pen_room(&pen), 0);

	array_each(word, &editor->vocabulary.list) {
		int begin = pen.x;
		if (editor_offers(editor, *word))
			pen_printf(&pen, ROLE_TEXT, " %s ", *word);
		if (*word == editor->chosen)
			pen_emphasise(&pen, begin, pen.x, EMPHASIS_SELECTED);
	}
}

static size_t count_completions(const struct editor *editor)
{
	size_t count = 0;
	array_each(word, &editor->vocabulary.list)
		count += editor_offers(editor, *word);
	return count;
}

static void draw_question(struct question *question, struct area screen)
{
	struct editor *editor = &question->editor;
	struct pen prompt = pen_at(clear_lines(&screen, 1), 0);
	pen_put(&prompt, ROLE_KEY, question->label);
	if (count_completions(editor) > 1)
		draw_completions(editor, pen_at(clear_lines(&screen, 1), 0));

	const char *line = text_string(&editor->line);
	struct pen pen = pen_take(&prompt, pen_room(&prompt));
	int before_cursor = canvas_measure(pen.canvas, line, editor->cursor);
	pen.x -= MAX(before_cursor - pen_room(&pen) + 2, 0);
	pen.canvas->cursor_x = pen.x + before_cursor;
	pen.canvas->cursor_y = pen.y;
	pen.canvas->has_cursor = pen.right > pen.left + 1;
	pen_put(&pen, ROLE_TEXT, line);
}

static void draw_message(struct ui *ui, struct area screen)
{
	const char *message = text_string(&ui->message);
	struct area text = { screen.canvas, screen.x + 1, 0, screen.cols - 2, 0 };
	int needed = area_put_wrapped(text, 0, ui->message_role, message);

	struct area lines = clear_lines(&screen, MIN(needed, MOST_MESSAGE_LINES));
	text.y = lines.y;
	text.rows = lines.rows;
	area_put_wrapped(text, 0, ui->message_role, message);
}

void bars_draw_bottom(struct ui *ui, struct area screen)
{
	if (ui->question.kind != ASKING_NOTHING)
		draw_question(&ui->question, screen);
	else if (ui->message.length)
		draw_message(ui, screen);
	else
		draw_hints(ui, pen_at(clear_lines(&screen, 1), 0));
}

void bars_draw_progress(struct ui *ui, struct area screen, uint64_t done, uint64_t total)
{
	if (index_is_partial(ui->index)) {
		struct area top = area_take_top(&screen, 1);
		bars_draw_title(ui, clear_lines(&top, 1));
	}
	struct pen pen = pen_at(clear_lines(&screen, 1), 0);
	pen.canvas->has_cursor = false;
	pen_printf(&pen, ROLE_MESSAGE, " %s  ", ui->work.label);
	if (total) {
		double share = (double)done / total;
		for (int i = 0; i < PROGRESS_COLS; i++)
			pen_put(&pen, ROLE_ACTIVITY, i + 1 <= share * PROGRESS_COLS ? "█" : "░");
		pen_printf(&pen, ROLE_TEXT, " %3d%%", (int)(share * 100));
		if (!ui->work.hides_total)
			pen_printf(&pen, ROLE_TEXT, " of %s", format_count(total).text);
		pen.x += 3;
	}
	put_hint(&pen, key_label(K_ESCAPE).text, "cancel");
}
