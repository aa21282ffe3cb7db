#include "ui/call_keys.h"

#include "ui/call_facts.h"
#include "ui/edit.h"
#include "ui/growth.h"
#include "ui/jump.h"

static struct error *need_call(const struct ui *ui, struct call *out)
{
	bool found;
	TRY(selected_call(ui, out, &found));
	return found ? NULL : error_new(ERROR_USAGE, "this thread has no calls");
}

static struct error *go_to_call(struct ui *ui, const struct call *call, uint64_t idx)
{
	TRY(select_call(ui, call, idx));
	return ui_view(ui)->follow(ui);
}

static struct error *jump_to_call(struct ui *ui, const struct call *call)
{
	selection_remember(&ui->selection, ui->tab);
	return go_to_call(ui, call, call->first_idx);
}

DEFINE_ACTION(open_call)
{
	struct call call;
	TRY(need_call(ui, &call));
	TRY(jump_to(ui, place_of_insn(call.thread, call.first_idx)));
	return ui_open_view(ui, VIEW_INSNS);
}

static struct error *go_to_sibling(struct ui *ui, enum direction direction)
{
	struct call call, next;
	bool found;
	TRY(need_call(ui, &call));
	TRY(call_relative(ui->index, &call,
			  direction == FORWARD ? RELATION_FOLLOWING : RELATION_PRECEDING,
			  ui_begin_work(ui, "looking for a sibling"), &next, &found));
	if (found && next.depth == call.depth)
		return go_to_call(ui, &next, next.first_idx);
	if (!found && direction == FORWARD)
		TRY(growth_require(ui));
	ui_say(ui, ROLE_MESSAGE, "this is the %s call %s", direction == FORWARD ? "last" : "first",
	       call.depth ? "that its caller made" : "of the thread");
	return NULL;
}

DEFINE_ACTION(next_sibling)
{
	return go_to_sibling(ui, FORWARD);
}

DEFINE_ACTION(previous_sibling)
{
	return go_to_sibling(ui, BACKWARD);
}

/* It keeps the moment, so that the way back down is the same. */
DEFINE_ACTION(go_to_caller)
{
	struct call call;
	TRY(need_call(ui, &call));
	if (!call.depth) {
		ui_say(ui, ROLE_MESSAGE, "nothing is known of what called %s",
		       call_name(ui, &call));
		return NULL;
	}
	selection_remember(&ui->selection, ui->tab);
	ui->selection.depth = call.depth - 1;
	return ui_view(ui)->follow(ui);
}

DEFINE_ACTION(longest_child)
{
	struct call call, child;
	bool found;
	TRY(need_call(ui, &call));
	TRY(call_longest_child(ui->index, &call, ui->yardstick,
			       ui_begin_work(ui, "comparing calls"), &child, &found));
	if (!found) {
		ui_say(ui, ROLE_MESSAGE, "%s calls nothing here", call_name(ui, &call));
		return NULL;
	}
	bool is_by_time = ui->yardstick == YARDSTICK_TIME && call_ticks(&call);
	ui_say(ui, ROLE_MESSAGE, "%.0f%% of its caller's %s", 100 * call_share(ui, &child, &call),
	       is_by_time ? "time" : "instructions");
	if (!is_by_time && call_ticks(&call))
		ui_say(ui, ROLE_MESSAGE, "%s ranks by time", UI_KEY(ui, switch_yardstick));
	return jump_to_call(ui, &child);
}

DEFINE_ACTION(switch_yardstick)
{
	if (ui->last_tsc == NO_TSC)
		return error_new(ERROR_USAGE, "this recording has no timestamps");
	ui->yardstick = ui->yardstick == YARDSTICK_TIME ? YARDSTICK_INSNS : YARDSTICK_TIME;
	ui_say(ui, ROLE_MESSAGE, "calls are sized and ranked by %s",
	       ui->yardstick == YARDSTICK_INSNS ? "instructions"
	       : index_is_emulated(ui->index)	? "time, which is the emulated run's"
						: "time");
	return NULL;
}

struct error *calls_search(struct ui *ui, enum direction direction, bool *found)
{
	struct call call;
	TRY(need_call(ui, &call));
	DEINIT(function_set_deinit) struct function_set set = { 0 };
	for (uint32_t i = 0; i < ui->functions.count; i++)
		if (search_text(ui->search, ui->functions.rows[i].name))
			array_add(&set.numbers, i);

	struct call_search search = call_search_from(&call, direction);
	search.progress = ui_begin_work(ui, "searching");
	TRY(call_find_of(ui->index, search, &set, &call, found));
	return *found ? jump_to_call(ui, &call) : NULL;
}

struct error *calls_edit(struct ui *ui)
{
	struct call call;
	struct executed first;
	TRY(need_call(ui, &call));
	TRY(instruction_at(ui->index, call.thread, call.first_idx, &first));
	return edit_instruction(ui, &first.insn);
}
