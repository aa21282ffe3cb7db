#include "ui/call_facts.h"

#include "analysis/stepping.h"

enum { MOST_NAME_BYTES = 1024 }; /* that are worth measuring */

static const struct {
	unsigned flag;
	const char *brief, *full;
} flag_words[] = {
	{ CALL_GUESSED, "guessed", "guessed to go on from before a gap" },
	{ CALL_AMBIGUOUS, "ambiguous", "ambiguous: another stack fits too" },
	{ CALL_CUT_START, "no start", "its start was not traced" },
	{ CALL_CUT_END, "no end", "its end was not traced" },
	{ CALL_TAIL, "tail call", "a tail call" },
	{ CALL_HANDLER, "handler", "entered as a handler" },
	{ CALL_UNWOUND, "unwound", "left by a throw or a longjmp" },
	{ CALL_RESUMED, "resumed", "resumed with its fiber" },
	{ CALL_SUSPENDED, "suspended", "suspended with its fiber" },
};

uint64_t selected_idx(const struct ui *ui)
{
	const struct step *step = &ui->selection.step;
	bool is_event = !step_is_insn(step) && !step->note.is_error;
	return MIN(step->at.idx - (is_event && step->at.idx),
		   index_thread(ui->index, step->at.thread)->insn_count - 1);
}

struct error *selected_call(const struct ui *ui, struct call *out, bool *found)
{
	uint32_t thread = ui->selection.step.at.thread, depth = ui->selection.depth;
	*found = false;
	if (!index_thread(ui->index, thread)->insn_count)
		return NULL;
	if (depth != ANY_DEPTH)
		TRY(call_at_depth(ui->index, thread, selected_idx(ui), depth, out, found));
	if (!*found)
		TRY(call_at(ui->index, thread, selected_idx(ui), out));
	*found = true;
	return NULL;
}

struct error *select_call(struct ui *ui, const struct call *call, uint64_t idx)
{
	struct place at =
		place_of_insn(call->thread, CLAMP(idx, call->first_idx, call->end_idx - 1));
	TRY(selection_seek(&ui->selection, ui->index, at));
	ui->selection.depth = call->depth;
	return NULL;
}

static const struct function_row *row_of(const struct ui *ui, const struct call *call)
{
	static const struct function_row unknown = { "unknown code", "" };
	return call->function < ui->functions.count ? &ui->functions.rows[call->function]
						    : &unknown;
}

const char *call_name(const struct ui *ui, const struct call *call)
{
	return row_of(ui, call)->name;
}

const char *name_ending(const struct pen *pen, const char *name, int cols)
{
	for (const char *scope; (scope = strstr(name, "::")) && scope[2]; name = scope + 2)
		if (strnlen(name, MOST_NAME_BYTES) < MOST_NAME_BYTES &&
		    pen_measure(pen, name) <= cols)
			break;
	return name;
}

void put_function_name(const struct ui *ui, struct pen *pen, enum role role, const char *name)
{
	if (name_ending(pen, name, pen_room(pen)) != name) {
		pen_put(pen, role, "…");
		name = name_ending(pen, name, pen_room(pen));
	}
	pane_put_searched(ui, pen, role, name);
}

struct label call_label_time(const struct ui *ui, const struct call *call)
{
	if (!call_ticks(call))
		return label_printf("%s", call->first_tsc == NO_TSC ? "" : "<1 stamp");
	return label_printf("%c%s", call_is_whole(call) ? '~' : '>',
			    label_duration(ui->index, call_ticks(call)).text);
}

struct label call_label_insns(const struct call *call)
{
	return label_printf("%s%s", call_is_whole(call) ? "" : ">",
			    format_count(call_insns(call)).text);
}

struct label call_label_size(const struct ui *ui, const struct call *call)
{
	if (ui->yardstick == YARDSTICK_TIME && call_ticks(call))
		return call_label_time(ui, call);
	return label_printf("%s%s insn%s", call_is_whole(call) ? "" : ">",
			    label_short_count(call_insns(call)).text,
			    call_insns(call) == 1 ? "" : "s");
}

double call_share(const struct ui *ui, const struct call *part, const struct call *whole)
{
	if (ui->yardstick == YARDSTICK_TIME && call_ticks(whole))
		return MIN((double)call_ticks(part) / call_ticks(whole), 1);
	return MIN((double)call_insns(part) / call_insns(whole), 1);
}

void call_add_flags(struct text *text, unsigned flags, bool in_full)
{
	for (size_t i = 0; i < ARRAY_LEN(flag_words); i++)
		if (flags & flag_words[i].flag)
			text_printf(text, "%s%s", text->length ? " · " : "",
				    in_full ? flag_words[i].full : flag_words[i].brief);
}

void call_describe(struct text *text, const struct ui *ui, const struct call *call, bool in_full)
{
	bool may_go_on = index_is_partial(ui->index) && call->flags & CALL_CUT_END &&
			 call->end_idx == index_thread(ui->index, call->thread)->insn_count;
	call_add_flags(text, call->flags & ~(may_go_on ? CALL_CUT_END : 0), in_full);
	if (may_go_on)
		text_printf(text, "%s%s", text->length ? " · " : "",
			    in_full ? "its end is not indexed yet" : "no end yet");
}

enum role call_flags_role(unsigned flags)
{
	return flags & (CALL_GUESSED | CALL_AMBIGUOUS | CALL_UNWOUND) ? ROLE_WARNING : ROLE_MUTED;
}

struct label label_source(const struct source_file *file, uint32_t line)
{
	return file ? label_printf("%.80s:%u", basename(file->path), line) : (struct label){ "" };
}

struct error *label_source_at(struct index *index, uint32_t thread, uint64_t idx, struct label *out)
{
	struct executed executed;
	TRY(instruction_at(index, thread, idx, &executed));
	const struct source_row *row = source_at(executed.insn.image, executed.insn.offset);
	*out = row ? label_source(row->file, row->line) : (struct label){ "" };
	return NULL;
}

void facts_of_call(struct side *side, const struct ui *ui, const struct call *call)
{
	side_heading(side, "This call");
	struct pen pen = side_line(side);
	pen_put_right(&pen, ROLE_TIME, call_label_time(ui, call).text);
	pen.right--;
	put_function_name(ui, &pen, ROLE_FUNCTION, call_name(ui, call));
	side_fact(side, "instructions", "%s", call_label_insns(call).text);

	DEINIT(text_deinit) struct text flags = { 0 };
	call_describe(&flags, ui, call, true);
	uint64_t calls = row_of(ui, call)->totals.calls;
	if (flags.length)
		side_paragraph(side, call_flags_role(call->flags), text_string(&flags));
	else if (index_is_partial(ui->index))
		side_fact(side, "one of", "%s so far", label_count(calls, "call").text);
	else
		side_fact(side, calls == 1 ? "its only call" : "one of", "%s",
			  calls == 1 ? "" : label_count(calls, "call").text);
}

void facts_of_function(struct side *side, const struct ui *ui, const struct call *call)
{
	const struct function_row *row = row_of(ui, call);
	const struct totals *totals = &row->totals;
	side_heading(side, index_is_partial(ui->index) ? "Its calls so far" : "All its calls");
	side_fact(side, "object", "%s", row->object);
	side_fact(side, "instructions", "%s, self %s", label_short_count(totals->total_insns).text,
		  label_short_count(totals->self_insns).text);
	if (totals->total_ticks)
		side_fact(side, "time", "%s, self %s",
			  label_duration(ui->index, totals->total_ticks).text,
			  label_duration(ui->index, totals->self_ticks).text);
}
