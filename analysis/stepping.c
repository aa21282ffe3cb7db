#include "analysis/stepping.h"

#include "decode/names/function.h"
#include "storage/instructions.h"

/* Of stub instructions and calls in a row. Lazy binding takes seven. */
enum { MOST_PASSED = 64 };

struct error *is_in_stub(struct index *index, uint32_t thread, uint64_t idx, bool *out)
{
	struct executed executed;
	TRY(instruction_at(index, thread, idx, &executed));
	enum function_kind kind = function_at(executed.insn.image, executed.insn.offset)->kind;
	*out = kind == FUNCTION_STUB || kind == FUNCTION_BINDER;
	return NULL;
}

/* What lies between two instructions of one call. */
struct passage {
	uint64_t idx;	   /* where it ends. It wraps round before the thread's first. */
	struct call child; /* the last that it went through; a handler only if there is no other */
	bool has_child;
};

/* Go from `idx` to the nearest instruction that is `frame`'s own, or else beyond the frame. */
static struct error *pass(struct index *index, const struct call *frame, uint64_t idx,
			  enum direction direction, struct passage *out)
{
	*out = (struct passage){ idx + direction };
	for (int i = 0; i < MOST_PASSED && call_holds(frame, out->idx); i++) {
		struct call child;
		bool is_child, is_stub = false;
		TRY(call_at_depth(index, frame->thread, out->idx, frame->depth + 1, &child,
				  &is_child));
		if (!is_child)
			TRY(is_in_stub(index, frame->thread, out->idx, &is_stub));
		if (!is_child && !is_stub)
			break;

		if (is_child && !(out->has_child && child.flags & CALL_HANDLER)) {
			out->child = child;
			out->has_child = true;
		}
		if (is_child)
			out->idx = direction == FORWARD ? child.end_idx - 1 : child.first_idx;
		out->idx += direction;
	}
	return NULL;
}

struct error *step_over(struct index *index, uint32_t thread, uint64_t idx,
			enum direction direction, uint64_t *out, bool *found)
{
	struct call frame;
	struct passage passage;
	TRY(call_at(index, thread, idx, &frame));
	if (direction == BACKWARD && idx == frame.first_idx) {
		TRY(call_site_of(index, &frame, out, found));
		if (*found)
			return NULL;
	}
	TRY(pass(index, &frame, idx, direction, &passage));
	*out = passage.idx;
	*found = passage.idx < index_thread(index, thread)->insn_count;
	return NULL;
}

struct error *call_made_at(struct index *index, uint32_t thread, uint64_t idx, struct call *out,
			   bool *found)
{
	struct call frame;
	struct passage passage;
	TRY(call_at(index, thread, idx, &frame));
	TRY(pass(index, &frame, idx, FORWARD, &passage));
	*found = passage.has_child && call_has_start(&passage.child);
	if (*found)
		*out = passage.child;
	return NULL;
}

struct error *call_site_of(struct index *index, const struct call *call, uint64_t *idx, bool *found)
{
	struct call caller;
	struct passage passage;
	*found = false;
	if (call_has_start(call))
		TRY(call_relative(index, call, RELATION_CALLER, NULL, &caller, found));
	if (!*found)
		return NULL;
	TRY(pass(index, &caller, call->first_idx, BACKWARD, &passage));
	*idx = passage.idx;
	*found = call_holds(&caller, passage.idx);
	return NULL;
}

struct error *call_head_of_tails(struct index *index, struct call *call)
{
	for (bool found = true; found && call->flags & CALL_TAIL;)
		TRY(call_relative(index, call, RELATION_CALLER, NULL, call, &found));
	return NULL;
}
