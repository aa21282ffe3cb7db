#include "analysis/line_search.h"

#include "base/map.h"
#include "decode/code/image.h"
#include "storage/instructions.h"

/* Walking a deeper stack would cost more than decoding the chunk. */
enum { MOST_WALKED_DEPTH = 2000 };

/* Holders are the functions that have a copy of the line that ran. */
struct hunt {
	struct index *index;
	const struct line_search *search;
	int64_t insn_count;
	const struct image *image;
	ARRAY(uint64_t) offsets; /* of the instructions that stand for the line, in order */
	struct map holders;	 /* a set of their numbers */
	bool is_blind;		 /* some copy runs in the frames of a function that is not known */
};

static void hunt_deinit(struct hunt *hunt)
{
	array_deinit(&hunt->offsets);
	map_deinit(&hunt->holders);
}

static struct error *find_holders(struct hunt *hunt)
{
	const struct counted_line *line = hunt->search->line;
	struct map wanted = { 0 };
	for (const struct line_copy *copy = line->copies; copy < line->copies + line->copy_count;
	     copy++) {
		if (!copy->count)
			continue;
		hunt->image = copy->function->image;
		array_add(&hunt->offsets, copy->offset);
		map_put(&wanted, copy->function->offset, true);
	}
	array_sort(&hunt->offsets, compare_u64);

	struct function_rows functions = { 0 };
	struct error *err = profile_functions(hunt->index, &functions);
	for (size_t i = 0; hunt->image && i < functions.count; i++)
		if (functions.rows[i].image == hunt->image->number &&
		    map_get(&wanted, functions.rows[i].offset))
			map_put(&hunt->holders, i, true);
	hunt->is_blind = hunt->holders.count < wanted.count;
	map_deinit(&wanted);
	return err;
}

static bool is_holder(const struct hunt *hunt, const struct call *call)
{
	return map_get(&hunt->holders, call->function);
}

/* The nearest instruction from `idx` at which the stack leads back into a holder's own code. */
static struct error *leave_callees(const struct hunt *hunt, int64_t idx, int64_t *nearest)
{
	struct call inner, outer;
	TRY(call_at(hunt->index, hunt->search->thread, idx, &inner));
	if (is_holder(hunt, &inner) || inner.depth > MOST_WALKED_DEPTH) {
		*nearest = idx;
		return NULL;
	}
	for (bool found = true; found && inner.depth; inner = outer) {
		TRY(call_at_depth(hunt->index, inner.thread, idx, inner.depth - 1, &outer, &found));
		if (found && is_holder(hunt, &outer)) {
			*nearest = hunt->search->direction == FORWARD
					   ? (int64_t)inner.end_idx
					   : (int64_t)inner.first_idx - 1;
			break;
		}
	}
	return NULL;
}

/* Of the calls around `call` that are a holder's and are over by `idx`, the last instruction. */
static struct error *last_of_recursion(const struct hunt *hunt, const struct call *call,
				       int64_t idx, int64_t *last)
{
	struct call outer = *call;
	for (bool found = true; found && (int64_t)outer.end_idx - 1 <= idx;) {
		if (is_holder(hunt, &outer))
			*last = MAX(*last, (int64_t)outer.end_idx - 1);
		if (outer.depth > MOST_WALKED_DEPTH)
			*last = idx;
		if (!outer.depth || *last == idx)
			break;
		TRY(call_at_depth(hunt->index, call->thread, call->first_idx, outer.depth - 1,
				  &outer, &found));
	}
	return NULL;
}

/* Bring *nearest closer to `idx`, if a call of the function lies between them. */
static struct error *meet_call(const struct hunt *hunt, uint32_t function, int64_t idx,
			       int64_t *nearest)
{
	bool is_forward = hunt->search->direction == FORWARD, found;
	const struct call_search search = {
		.thread = hunt->search->thread,
		.direction = hunt->search->direction,
		.from_idx = idx,
		.from_depth = is_forward ? -1 : (int64_t)ANY_DEPTH,
		.end_idx = is_forward ? *nearest : hunt->insn_count,
		.function = function,
		.most_depth = ANY_DEPTH,
		.progress = hunt->search->progress,
	};
	struct call call;
	TRY(call_find(hunt->index, &search, &call, &found));
	if (found && is_forward)
		*nearest = call.first_idx;
	return found && !is_forward ? last_of_recursion(hunt, &call, idx, nearest) : NULL;
}

/* Move *idx on to where a holder runs, or out of the thread. */
static struct error *skip_others(const struct hunt *hunt, int64_t *idx)
{
	int64_t nearest = hunt->search->direction == FORWARD ? hunt->insn_count : -1;
	TRY(leave_callees(hunt, *idx, &nearest));
	map_each(slot, &hunt->holders)
		if (nearest != *idx)
			TRY(meet_call(hunt, slot->key, *idx, &nearest));
	*idx = nearest;
	return NULL;
}

static bool is_wanted(const struct hunt *hunt, uint64_t first, uint64_t end)
{
	size_t at = BISECT(i, hunt->offsets.count, hunt->offsets.at[i] >= first);
	return at < hunt->offsets.count && hunt->offsets.at[at] < end;
}

/* Move *idx to the line's execution in this run, or else just out of the run. */
static bool scan_run(const struct hunt *hunt, const struct run *run, int64_t *idx)
{
	const struct block *block = run->block;
	enum direction direction = hunt->search->direction;
	int64_t first = run->first_idx, end = first + run->count;
	if (block->image != hunt->image ||
	    !is_wanted(hunt, block->offset, block->offset + block->starts[run->count]))
		*idx = direction == FORWARD ? end : first - 1;
	for (; *idx >= first && *idx < end; *idx += direction) {
		uint64_t offset = block->offset + block->starts[*idx - first];
		if (is_wanted(hunt, offset, offset + 1))
			return true;
	}
	return false;
}

static struct error *scan_chunk(const struct hunt *hunt, int64_t *idx, bool *found)
{
	struct chunk_outline chunk;
	TRY(chunk_outline_at(hunt->index, hunt->search->thread, *idx, &chunk));
	while (!*found && *idx >= (int64_t)chunk.first_idx && *idx < (int64_t)chunk.end_idx) {
		struct run run;
		TRY(run_at(hunt->index, hunt->search->thread, *idx, &run));
		*found = scan_run(hunt, &run, idx);
	}
	return NULL;
}

static bool is_in_thread(const struct hunt *hunt, int64_t idx)
{
	return idx >= 0 && idx < hunt->insn_count;
}

struct error *line_find(struct index *index, const struct line_search *search, uint64_t *idx,
			bool *found)
{
	DEINIT(hunt_deinit)
	struct hunt hunt = { index, search, index_thread(index, search->thread)->insn_count };
	TRY(find_holders(&hunt));
	*found = false;

	int64_t start = search->from_idx, at = start;
	uint64_t total = search->direction == FORWARD ? hunt.insn_count - start : start + 1;
	while (hunt.offsets.count && !*found && is_in_thread(&hunt, at)) {
		TRY(progress_report(search->progress, llabs(at - start), total));
		if (!hunt.is_blind)
			TRY(skip_others(&hunt, &at));
		if (is_in_thread(&hunt, at))
			TRY(scan_chunk(&hunt, &at, found));
	}
	if (*found)
		*idx = at;
	return NULL;
}
