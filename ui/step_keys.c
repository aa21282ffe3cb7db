#include "ui/step_keys.h"

#include "analysis/stepping.h"
#include "ui/call_facts.h"
#include "ui/growth.h"
#include "ui/jump.h"

/* The selected instruction, and the innermost call that holds it. */
struct standpoint {
	uint32_t thread;
	uint64_t idx;
	struct call call;
};

static struct error *find_standpoint(const struct ui *ui, struct standpoint *out)
{
	*out = (struct standpoint){ ui->selection.step.at.thread };
	if (!index_thread(ui->index, out->thread)->insn_count)
		return error_new(ERROR_USAGE, "this thread has no instructions");
	out->idx = selected_idx(ui);
	return call_at(ui->index, out->thread, out->idx, &out->call);
}

/* A call that is open where a partial index ends may go on. */
static struct error *require_end_of(struct ui *ui, const struct call *call)
{
	bool is_last = call->end_idx == index_thread(ui->index, call->thread)->insn_count;
	return is_last ? growth_require(ui) : NULL;
}

/* Whatever lay in a gap, calls and returns too, was not stepped through. */
static struct error *warn_of_gap(struct ui *ui, uint32_t thread, uint64_t from, uint64_t to)
{
	struct note gap;
	bool found;
	TRY(note_find(ui->index, &(struct note_filter){ .only_errors = true },
		      place_of_insn(thread, MIN(from, to)), FORWARD, &gap, &found));
	if (found && gap.at.idx <= MAX(from, to))
		ui_say(ui, ROLE_WARNING, "that step met a gap in the trace");
	return NULL;
}

static struct error *jump_from(struct ui *ui, const struct standpoint *here, uint64_t idx)
{
	TRY(warn_of_gap(ui, here->thread, here->idx, idx));
	return jump_to(ui, place_of_insn(here->thread, idx));
}

/* A plain move, which is not a jump to go back from. */
static struct error *move_from(struct ui *ui, const struct standpoint *here, uint64_t idx)
{
	TRY(warn_of_gap(ui, here->thread, here->idx, idx));
	TRY(selection_seek(&ui->selection, ui->index, place_of_insn(here->thread, idx)));
	return ui_view(ui)->follow(ui);
}

static struct error *step_past(struct ui *ui, enum direction direction)
{
	struct standpoint here;
	TRY(find_standpoint(ui, &here));
	uint64_t idx = here.idx;
	bool found = true;

	/* From a note, the instruction that stands for it may be the neighbour already. */
	if (place_compare(place_of_insn(here.thread, idx), ui->selection.step.at) != direction)
		TRY(step_over(ui->index, here.thread, here.idx, direction, &idx, &found));
	if (found)
		return move_from(ui, &here, idx);
	if (direction == FORWARD)
		TRY(growth_require(ui));
	ui_say(ui, ROLE_MESSAGE, "the trace %s before %s runs another instruction of its own",
	       direction == FORWARD ? "ends" : "begins", call_name(ui, &here.call));
	return NULL;
}

DEFINE_ACTION(step_over)
{
	return step_past(ui, FORWARD);
}

DEFINE_ACTION(step_back)
{
	return step_past(ui, BACKWARD);
}

struct error *step_into_call(struct ui *ui)
{
	struct standpoint here;
	TRY(find_standpoint(ui, &here));
	struct call child;
	bool found;
	TRY(call_made_at(ui->index, here.thread, here.idx, &child, &found));
	if (!found) {
		struct call_search search =
			call_search_in(here.thread, here.idx + 1, here.call.end_idx, FORWARD);
		search.progress = ui_begin_work(ui, "looking for a call");
		TRY(call_find(ui->index, &search, &child, &found));
	}
	if (found)
		return jump_from(ui, &here, child.first_idx);
	TRY(require_end_of(ui, &here.call));
	ui_say(ui, ROLE_MESSAGE, "%s makes no more calls · %s steps out", call_name(ui, &here.call),
	       UI_KEY(ui, step_out));
	return NULL;
}

static struct error *go_to_site(struct ui *ui, const struct standpoint *here,
				const struct call *call)
{
	uint64_t idx;
	bool found;
	TRY(call_site_of(ui->index, call, &idx, &found));
	if (found)
		return jump_from(ui, here, idx);
	ui_say(ui, ROLE_WARNING, "the call to %s is not in the trace", call_name(ui, call));
	if (call->depth && call_has_end(call))
		ui_say(ui, ROLE_WARNING, "%s goes to where it returns", UI_KEY(ui, step_out));
	return NULL;
}

/* A stub has no frame, but whoever is in one sees it as called. */
DEFINE_ACTION(step_to_caller)
{
	struct standpoint here;
	bool is_stub;
	TRY(find_standpoint(ui, &here));
	TRY(is_in_stub(ui->index, here.thread, here.idx, &is_stub));
	if (is_stub)
		return step_past(ui, BACKWARD);
	return go_to_site(ui, &here, &here.call);
}

/* Go to the call's last instruction, or to the one after it. */
static struct error *go_to_end(struct ui *ui, const struct standpoint *here,
			       const struct call *call, bool goes_beyond)
{
	TRY(require_end_of(ui, call));
	const char *name = call_name(ui, call);
	if (!call_has_end(call))
		ui_say(ui, ROLE_WARNING, "%s %s · this is the last seen of it", name,
		       call->flags & CALL_SUSPENDED ? "is suspended with its fiber"
						    : "does not return in the trace");
	else if (call->flags & CALL_UNWOUND)
		ui_say(ui, ROLE_WARNING, "%s was left by a throw or a longjmp", name);
	goes_beyond = goes_beyond && call_has_end(call) &&
		      call->end_idx < index_thread(ui->index, call->thread)->insn_count;
	return jump_from(ui, here, call->end_idx - !goes_beyond);
}

DEFINE_ACTION(step_out)
{
	struct standpoint here;
	TRY(find_standpoint(ui, &here));
	return go_to_end(ui, &here, &here.call, true);
}

DEFINE_ACTION(matching)
{
	struct standpoint here;
	TRY(find_standpoint(ui, &here));
	struct call call = here.call;
	if (here.idx + 1 == call.end_idx) {
		TRY(call_head_of_tails(ui->index, &call));
		return go_to_site(ui, &here, &call);
	}
	bool makes_call;
	TRY(call_made_at(ui->index, here.thread, here.idx, &call, &makes_call));
	return go_to_end(ui, &here, &call, false);
}
