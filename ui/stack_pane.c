#include "ui/stack_pane.h"

#include "analysis/stepping.h"
#include "decode/names/location.h"
#include "ui/call_facts.h"
#include "ui/jump.h"

/* Where the call's start is not in the trace, the place that it returns to tells the same. */
static struct error *find_site(struct index *index, struct stack_site *site)
{
	const struct call *call = &site->call;
	TRY(call_site_of(index, call, &site->idx, &site->is_known));
	bool is_by_return = !site->is_known && !(call->flags & (CALL_UNWOUND | CALL_TAIL)) &&
			    call_has_end(call) &&
			    call->end_idx < index_thread(index, call->thread)->insn_count;
	if (is_by_return)
		site->idx = call->end_idx;
	else if (!site->is_known)
		return NULL;

	struct executed executed;
	TRY(instruction_at(index, call->thread, site->idx, &executed));
	site->insn = executed.insn;
	site->insn.offset -= is_by_return && site->insn.offset; /* into the call before it */
	site->is_known = true;
	return NULL;
}

/* *out is NULL if the site must wait for a later frame. */
static struct error *site_of(struct stack_pane *pane, struct ui *ui, const struct call *call,
			     bool may_wait, const struct stack_site **out)
{
	struct stack_site *kept = &pane->sites[call->depth % STACK_SITES_KEPT];
	*out = kept;
	if (call_insns(&kept->call) && kept->call.thread == call->thread &&
	    !call_compare(&kept->call, call))
		return NULL;
	if (may_wait && !ui_has_time(ui)) {
		*out = NULL;
		return NULL;
	}
	struct stack_site site = { *call };
	TRY(find_site(ui->index, &site));
	*kept = site;
	return NULL;
}

/* One frame of the screen. */
struct drawing {
	struct stack_pane *pane;
	struct ui *ui;
	struct area area;
	int line;
	struct call innermost;
};

static struct error *frame_at(struct index *index, const struct call *innermost, uint32_t number,
			      struct call *out)
{
	bool found;
	*out = *innermost;
	return call_at_depth(index, innermost->thread, innermost->first_idx,
			     innermost->depth - number, out, &found);
}

static struct error *site_of_frame(struct stack_pane *pane, struct ui *ui,
				   const struct call *innermost, uint32_t number, bool may_wait,
				   struct stack_site *out, bool *is_ready)
{
	*is_ready = true;
	if (!number) {
		struct executed executed;
		TRY(instruction_at(ui->index, innermost->thread, selected_idx(ui), &executed));
		*out = (struct stack_site){ .is_known = true, selected_idx(ui), executed.insn };
		return NULL;
	}
	struct call callee;
	const struct stack_site *site;
	TRY(frame_at(ui->index, innermost, number - 1, &callee));
	TRY(site_of(pane, ui, &callee, may_wait, &site));
	*is_ready = site;
	*out = site ? *site : (struct stack_site){ 0 };
	return NULL;
}

static struct pen next_line(struct drawing *drawing, int indent)
{
	struct pen pen = pen_at(drawing->area, drawing->line++);
	pen.x += indent;
	return pen;
}

/* On a scale of logarithms, up to the whole thread. */
static const char *gauge(const struct ui *ui, const struct call *call)
{
	const struct thread_summary *thread = index_thread(ui->index, call->thread);
	uint64_t part = call_insns(call), whole = thread->insn_count;
	if (ui->yardstick == YARDSTICK_TIME && thread->last_tsc > thread->first_tsc) {
		part = call_ticks(call);
		whole = thread->last_tsc - thread->first_tsc;
	}
	int bits = 63 - __builtin_clzll(MIN(part, whole) | 1),
	    most = 63 - __builtin_clzll(whole | 2);
	return pane_level((double)bits / most);
}

static void draw_name(struct drawing *drawing, const struct call *call, uint32_t number, int indent)
{
	struct pen pen = next_line(drawing, 0), whole = pen;
	pen_put_right(&pen, ROLE_TEXT, call_label_size(drawing->ui, call).text);
	pen.right--;
	pen_printf(&pen, ROLE_MUTED, "#%-*u", indent - 1, number);
	if (call->flags & (CALL_GUESSED | CALL_AMBIGUOUS))
		pen_put(&pen, ROLE_WARNING, "?");
	put_function_name(drawing->ui, &pen, number ? ROLE_CALL : ROLE_FUNCTION,
			  call_name(drawing->ui, call));
	if (drawing->pane->has_focus && number == drawing->pane->cursor)
		pen_emphasise(&whole, whole.left, whole.right, EMPHASIS_SELECTED);
}

/* Inlined calls come innermost first, each with its own line. This leaves the frame's own. */
static struct label draw_inlined(struct drawing *drawing, const struct instruction *insn,
				 int indent)
{
	const struct source_row *row = source_at(insn->image, insn->offset);
	struct label where = row ? label_source(row->file, row->line) : (struct label){ "" };
	const struct inlined_call *inlined = source_inlined_at(insn->image, insn->offset);
	int most = drawing->pane->has_focus ? drawing->area.rows / 3 : 2, hidden = 0;
	for (int i = 0; inlined; inlined = inlined->caller, i++) {
		if (i < most) {
			struct pen name = next_line(drawing, 0), place = next_line(drawing, indent);
			pen_put_right(&name, ROLE_MUTED, " inlined");
			pane_column(&name, indent - 2, ROLE_MUTED, "↳");
			put_function_name(drawing->ui, &name, ROLE_TEXT, inlined->function);
			pen_put(&place, ROLE_SOURCE_PLACE, where.text);
		}
		hidden += i >= most;
		where = label_source(inlined->call_file, inlined->call_line);
	}
	if (hidden) {
		struct pen pen = next_line(drawing, indent);
		pen_printf(&pen, ROLE_MUTED, "%d more inlined", hidden);
	}
	if (*where.text)
		return where;
	struct location at = locate(insn->image, insn->offset);
	return label_printf("%.64s+0x%llx", at.object, (unsigned long long)at.object_address);
}

static struct error *draw_frame(struct drawing *drawing, uint32_t number)
{
	struct ui *ui = drawing->ui;
	struct call call;
	struct stack_site site;
	bool is_ready;
	TRY(frame_at(ui->index, &drawing->innermost, number, &call));
	TRY(site_of_frame(drawing->pane, ui, &drawing->innermost, number, true, &site, &is_ready));

	int indent = 2 + strlen(label_printf("%u", number).text);
	struct label where = label_printf("%s", is_ready ? "place not traced" : "…");
	if (site.is_known)
		where = draw_inlined(drawing, &site.insn, indent);
	draw_name(drawing, &call, number, indent);

	DEINIT(text_deinit) struct text flags = { 0 };
	call_add_flags(&flags, call.flags & ~(CALL_CUT_START | CALL_CUT_END), false);
	struct pen pen = next_line(drawing, indent);
	pen_put_right(&pen, ROLE_ACTIVITY, gauge(ui, &call));
	pen.right--;
	pen_put_right(&pen, call_flags_role(call.flags), text_string(&flags));
	pen.right -= flags.length > 0;
	pen_put(&pen, ROLE_SOURCE_PLACE, where.text);
	return NULL;
}

static struct error *draw_foot(struct drawing *drawing, struct pen pen, uint32_t next)
{
	const struct call *innermost = &drawing->innermost;
	struct call bottom;
	TRY(frame_at(drawing->ui->index, innermost, innermost->depth, &bottom));
	if (next <= innermost->depth) {
		pen_printf(&pen, ROLE_MUTED, "·· %s",
			   label_count(innermost->depth + 1 - next, "more frame").text);
		if (!drawing->pane->has_focus && action_applies(DO_next_pane, drawing->ui->view))
			pen_printf(&pen, ROLE_MUTED, " (%s)", UI_KEY(drawing->ui, next_pane));
	} else if (bottom.first_idx || !call_has_start(&bottom)) {
		pen_put(&pen, ROLE_MUTED,
			bottom.first_idx ? "·· callers are not known"
					 : "·· callers precede the trace");
	}
	return NULL;
}

/* Frames take different numbers of lines, so each is measured by drawing it nowhere. */
static struct error *count_fitting(const struct drawing *drawing, uint32_t top, uint32_t *count)
{
	struct drawing trial = *drawing;
	trial.area.cols = 0;
	for (*count = 0; top + *count <= drawing->innermost.depth; ++*count) {
		TRY(draw_frame(&trial, top + *count));
		if ((*count && trial.line >= drawing->area.rows) || *count == MOST_FRAMES_SHOWN)
			break;
	}
	return NULL;
}

static struct error *scroll_to_cursor(struct drawing *drawing)
{
	struct stack_pane *pane = drawing->pane;
	pane->cursor = pane->has_focus ? MIN(pane->cursor, drawing->innermost.depth) : 0;
	uint32_t most_above = MIN(pane->cursor, (uint32_t)drawing->area.rows / 2);
	for (pane->top = CLAMP(pane->top, pane->cursor - most_above, pane->cursor);; pane->top++) {
		TRY(count_fitting(drawing, pane->top, &pane->frames_shown));
		if (pane->cursor < pane->top + pane->frames_shown)
			return NULL;
	}
}

struct error *stack_pane_draw(struct stack_pane *pane, struct ui *ui, struct side *side,
			      const struct call *innermost, int lines)
{
	side_heading(
		side,
		label_printf("Stack, %s", label_count(innermost->depth + 1, "frame").text).text);
	struct drawing drawing = { pane, ui, side_take(side, lines - 1), 0, *innermost };
	TRY(scroll_to_cursor(&drawing));
	for (uint32_t i = 0; i < pane->frames_shown; i++) {
		TRY(draw_frame(&drawing, pane->top + i));
		pane->end_lines[i] = drawing.line;
	}
	pane->area = drawing.area;
	return draw_foot(&drawing, next_line(&drawing, 0), pane->top + pane->frames_shown);
}

bool stack_pane_point(struct stack_pane *pane, struct mouse mouse)
{
	uint32_t shown = BISECT(i, pane->frames_shown, pane->end_lines[i] > mouse.y - pane->area.y);
	if (!mouse_is_in(mouse, pane->area) || shown == pane->frames_shown)
		return false;
	pane->cursor = pane->top + shown;
	return true;
}

struct error *stack_pane_move(struct stack_pane *pane, struct ui *ui, enum motion motion,
			      enum direction direction)
{
	struct call innermost;
	bool found;
	TRY(selected_call(ui, &innermost, &found));
	int64_t distance = motion_rows(ui, motion, pane->frames_shown);
	if (found)
		pane->cursor = CLAMP(pane->cursor + direction * distance, 0, innermost.depth);
	return NULL;
}

struct error *stack_pane_enter(struct stack_pane *pane, struct ui *ui)
{
	struct call innermost;
	struct stack_site site = { 0 };
	bool found;
	TRY(selected_call(ui, &innermost, &found));
	if (found)
		TRY(site_of_frame(pane, ui, &innermost, MIN(pane->cursor, innermost.depth), false,
				  &site, &found));
	if (!site.is_known)
		return error_new(ERROR_USAGE, "the trace does not show where that frame stands");
	pane->has_focus = false;
	return jump_to(ui, place_of_insn(innermost.thread, site.idx));
}
