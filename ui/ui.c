#include "ui/ui.h"

#include "ui/bars.h"
#include "ui/growth.h"

enum {
	MOST_WARNINGS_SAID = 3,
	REFINE_FOR_NS = 6 * 1000 * 1000,
	POLL_EVERY_NS = 30 * 1000 * 1000,
	SHOW_WORK_AFTER_NS = 100 * 1000 * 1000,
};

static const struct {
	const struct view *view;
	const char *tab;
} views[VIEW_COUNT] = {
#define VIEW(constant, name, tab) { &view_##name, tab },
#include "ui/views.def"
#undef VIEW
};

const struct view *view_of(enum view_id id)
{
	return views[id].view;
}

const struct view *ui_view(const struct ui *ui)
{
	return views[ui->view].view;
}

const char *ui_tab_name(enum view_id view)
{
	return views[view].tab;
}

struct error *ui_survey(struct ui *ui)
{
	struct note last;
	bool found;
	TRY(note_find_by_time(ui->index, &(struct note_filter){ 0 }, NULL, BACKWARD, &last,
			      &found));
	ui->last_tsc = found ? last.tsc : NO_TSC;
	ui->gap_count = ui->warning_count = 0;

	for (uint32_t i = 0; i < index_thread_count(ui->index); i++) {
		ui->last_tsc = MAX(ui->last_tsc, index_thread(ui->index, i)->last_tsc);
		ui->gap_count += index_thread(ui->index, i)->error_count;
	}
	while (index_warning(ui->index, ui->warning_count))
		ui->warning_count++;
	return profile_functions(ui->index, &ui->functions);
}

static bool lacks_code(const struct ui *ui)
{
	for (size_t i = 0; i < ui->warning_count; i++)
		if (index_warning_is_of_missing(ui->index, i))
			return true;
	return false;
}

static void say_warnings(struct ui *ui)
{
	size_t said = MIN(ui->warning_count, MOST_WARNINGS_SAID);
	for (size_t i = 0; i < said; i++)
		ui_say(ui, ROLE_WARNING, "warning: %s", index_warning(ui->index, i));
	if (said < ui->warning_count)
		ui_say(ui, ROLE_WARNING, "%s shows all %zu", UI_KEY(ui, show_warnings),
		       ui->warning_count);
}

struct error *ui_create(struct index *index, const struct host *host,
			const struct ui_options *options, struct ui **out)
{
	CLEANUP(ui_destroy) struct ui *ui = xcalloc(1, sizeof(*ui));
	ui->index = index;
	ui->host = *host;
	ui->canvas.ascii = options->ascii;
	ui->has_mouse = ui->shows_source = true;
	ui->yardstick = index_is_emulated(index) ? YARDSTICK_INSNS : YARDSTICK_TIME;
	keymap_init(&ui->keymap);
	for (enum view_id id = 0; id < VIEW_COUNT; id++)
		ui->states[id] = xcalloc(1, views[id].view->state_size);

	TRY(ui_survey(ui));
	timeline_init(&ui->timeline, index, true, ui->last_tsc);
	TRY(selection_seek(&ui->selection, index, options->at));
	TRY(ui_open_view(ui, VIEW_INSNS));
	if (options->explains_missing && lacks_code(ui))
		TRY(ui_open_view(ui, VIEW_WARNINGS));
	else
		say_warnings(ui);
	*out = TAKE(ui);
	return NULL;
}

void ui_destroy(struct ui *ui)
{
	if (!ui)
		return;
	for (enum view_id id = 0; id < VIEW_COUNT; id++) {
		if (views[id].view->deinit)
			views[id].view->deinit(ui->states[id]);
		free(ui->states[id]);
	}
	for (enum action_id id = 0; id < ACTION_COUNT; id++)
		words_deinit(&ui->answers[id]);
	editor_deinit(&ui->question.editor);
	text_deinit(&ui->message);
	error_destroy(ui->growth.failure);
	search_destroy(ui->search);
	source_shelf_deinit(&ui->sources);
	timeline_deinit(&ui->timeline);
	keymap_deinit(&ui->keymap);
	canvas_deinit(&ui->canvas);
	free(ui);
}

struct error *ui_open_view(struct ui *ui, enum view_id view)
{
	if (view != ui->view)
		ui->shift = 0;
	ui->view = view;
	if (views[view].tab)
		ui->tab = view;
	return ui_view(ui)->follow(ui);
}

void ui_say(struct ui *ui, enum role role, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	CLEANUP(free) char *sentence = xvasprintf(format, args);
	va_end(args);
	text_printf(&ui->message, "%s%s", ui->message.length ? " · " : "", sentence);
	ui->message_role = role;
}

void ui_say_error(struct ui *ui, struct error *err)
{
	if (!err)
		return;
	enum role role = err->kind == ERROR_CANCELLED ? ROLE_MESSAGE : ROLE_FAILURE;
	ui_say(ui, role, "%s", err->message);
	if (err->hint)
		ui_say(ui, role, "%s", err->hint);
	error_destroy(err);
}

void ui_ask_key(struct ui *ui, enum action_id action, const char *label)
{
	ui_ask_line(ui, action, label);
	ui->question.kind = ASKING_KEY;
}

struct editor *ui_ask_line(struct ui *ui, enum action_id action, const char *label)
{
	ui->question = (struct question){ ASKING_LINE, action, label };
	ui->question.editor.history = &ui->answers[action];
	return &ui->question.editor;
}

static struct error *run_action(struct ui *ui, enum action_id id, const char *argument)
{
	bool again;
	TRY(growth_meet(ui, actions[id].run(ui, argument), &again));
	return again ? actions[id].run(ui, argument) : NULL;
}

static struct error *answer(struct ui *ui, int key)
{
	struct question *question = &ui->question;
	enum edit_result result = editor_press(&question->editor, key);
	if (result == EDIT_GOES_ON && question->kind == ASKING_LINE)
		return NULL;

	/* The action may ask a question of its own. */
	CLEANUP(free) char *line = text_take(&question->editor.line);
	bool is_answered = question->kind == ASKING_KEY ? *line : result == EDIT_ACCEPTED;
	editor_deinit(&question->editor);
	question->kind = ASKING_NOTHING;
	return is_answered ? run_action(ui, question->action, line) : NULL;
}

static struct error *dispatch_mouse(struct ui *ui, struct mouse mouse)
{
	if (ui->question.kind != ASKING_NOTHING)
		return NULL;
	if (mouse.kind == MOUSE_PRESS && !mouse.y)
		return bars_click_title(ui, mouse.x);
	return (ui_view(ui)->mouse ?: mouse_move_rows)(ui, mouse);
}

static struct error *dispatch(struct ui *ui, int key)
{
	/* A click is not repeated after a wait, since what it pointed at has moved. */
	if (key_is_mouse(key))
		return growth_meet(ui, dispatch_mouse(ui, mouse_of_key(key)), &(bool){ false });

	/* These two have nothing to do with what is being typed. */
	enum action_id id = keymap_find(&ui->keymap, ui->view, key);
	bool is_urgent = key < ' ' && (id == DO_redraw || id == DO_suspend);
	if (ui->question.kind != ASKING_NOTHING && !is_urgent)
		return answer(ui, key);
	if (id != ACTION_COUNT)
		return run_action(ui, id, NULL);

	if (key < 0x80 || key > 0xff)
		ui_say(ui, ROLE_MESSAGE, "%s does nothing here · %s lists the keys",
		       key_label(key).text, UI_KEY(ui, show_help));
	return NULL;
}

void ui_press(struct ui *ui, int key)
{
	enum view_id view = ui->view;
	if (!key_is_mouse(key) || mouse_of_key(key).kind != MOUSE_RELEASE)
		ui->message.length = 0;
	ui_say_error(ui, dispatch(ui, key));

	/* A view learns its size by being drawn, and the next key may come before the next frame.
	 */
	if (ui->view != view && !ui->has_quit)
		ui_draw(ui);
}

void ui_draw(struct ui *ui)
{
	ui->frame_deadline_ns = monotonic_ns() + REFINE_FOR_NS;
	ui->frame_had_time = ui->is_rough = false;
	canvas_clear(&ui->canvas);
	struct area screen = canvas_area(&ui->canvas), body = screen;
	bars_draw_title(ui, area_take_top(&body, 1));
	area_take_bottom(&body, 1);
	bars_draw_rules(body);

	struct error *err = ui_view(ui)->draw(ui, body);
	if (err) {
		ui->message.length = 0;
		ui->is_rough = false;
	}
	ui_say_error(ui, err);
	bars_draw_bottom(ui, screen);
}

bool ui_has_time(struct ui *ui)
{
	if (ui->frame_had_time && monotonic_ns() >= ui->frame_deadline_ns)
		ui->is_rough = true;
	ui->frame_had_time = true;
	return !ui->is_rough;
}

int64_t motion_rows(const struct ui *ui, enum motion motion, int page_rows)
{
	const int64_t rows[] = {
		[MOTION_ROW] = 1,
		[MOTION_HALF_PAGE] = MAX(page_rows / 2, 1),
		[MOTION_PAGE] = MAX(page_rows, 1),
		[MOTION_END] = UINT32_MAX,
		[MOTION_CENTRE] = 0,
		[MOTION_CLICK] = ui->clicked_lines,
	};
	return rows[motion];
}

static bool on_progress(void *context, uint64_t done, uint64_t total)
{
	struct ui *ui = context;
	uint64_t now = monotonic_ns();
	if (now < ui->work.next_poll_ns)
		return true;
	ui->work.next_poll_ns = now + POLL_EVERY_NS;

	if (now >= ui->work.first_show_ns) {
		bars_draw_progress(ui, canvas_area(&ui->canvas), done, total);
		ui->host.show(&ui->canvas);
	}
	return !ui->host.wants_to_cancel(ui->host.context);
}

const struct progress *ui_begin_work(struct ui *ui, const char *label)
{
	uint64_t now = monotonic_ns();
	ui->work = (struct work){
		.progress = { on_progress, ui },
		.label = label,
		.next_poll_ns = now + POLL_EVERY_NS,
		.first_show_ns = now + SHOW_WORK_AFTER_NS,
	};
	return &ui->work.progress;
}
