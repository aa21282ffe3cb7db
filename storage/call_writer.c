#include "storage/call_writer.h"

#include "base/varint.h"
#include "storage/schema.h"

enum { MOST_PAGE_BYTES = 400 };

static struct call_writer *writer_of(struct call_stack *stack)
{
	return (struct call_writer *)stack;
}

static void keep_failure(struct call_writer *writer, struct error *err)
{
	if (writer->failure)
		error_destroy(err);
	else
		writer->failure = err;
}

/* It lasts until the next call. */
static struct function_use *use_of(struct call_writer *writer, const struct function *function)
{
	uint64_t count = map_get(&writer->use_by_function, (uintptr_t)function);
	if (!count) {
		array_add(&writer->uses, { profile_function_number(writer->profile, function) });
		map_put(&writer->use_by_function, (uintptr_t)function, count = writer->uses.count);
	}
	struct function_use *use = &writer->uses.at[count - 1];
	if (use->lineage != writer->lineage) {
		use->lineage = writer->lineage;
		use->in_lineage = (struct cost){ 0 };
	}
	return use;
}

static struct function_sums *sums_of(const struct call_writer *writer,
				     const struct function_use *use)
{
	return &writer->profile->functions.at[use->function];
}

static void write_pages(struct call_writer *writer, struct function_use *use)
{
	if (use->has_pages)
		keep_failure(writer,
			     DB_RUN(writer->db, NULL,
				    "INSERT INTO function_pages VALUES(?, ?, ?, ?)",
				    value_integer(use->function), value_integer(writer->thread),
				    value_integer(use->first_page),
				    value_blob(use->page_steps.at, use->page_steps.length)));
	use->has_pages = false;
	use->page_steps.length = 0;
}

/* A call begins in the chunk that holds instruction `idx`. */
static void note_page(struct call_writer *writer, struct function_use *use, uint64_t idx)
{
	uint64_t page = idx >> FUNCTION_PAGE_BITS;
	if (use->has_pages && page <= use->last_page)
		return;
	if (use->page_steps.length > MOST_PAGE_BYTES)
		write_pages(writer, use);
	if (use->has_pages)
		varint_add(&use->page_steps, page - use->last_page);
	else
		use->first_page = page;
	use->last_page = page;
	use->has_pages = true;
}

/* Only the outermost of a function's calls adds to its total. */
static void add_to_total(struct call_writer *writer, struct function_use *use, struct cost cost)
{
	if (use->open_calls)
		return;
	cost_add(&sums_of(writer, use)->total, cost);
	cost_add(&use->in_lineage, cost);
}

static void charge_caller(struct call_writer *writer, const struct function *caller,
			  struct cost cost)
{
	if (caller && cost.insns + cost.ticks)
		cost_subtract(&writer->profile->functions
				       .at[profile_function_number(writer->profile, caller)]
				       .self,
			      cost);
}

static void on_opened(struct call_stack *stack, struct frame *frame, bool precedes)
{
	struct call_writer *writer = writer_of(stack);
	struct tree_builder *tree = &writer->profile->tree;
	frame->id = ++writer->last_id;
	if (frame == stack->frames.at && !precedes) {
		writer->lineage++;
		writer->lineage_first_idx = frame->first_idx;
		writer->lineage_chunk_idx = writer->idx;
		writer->anchor = tree_add_anchor(tree, writer->thread);
	}
	frame->node = frame == stack->frames.at ? writer->anchor : frame[-1].node;
	if (!frame->function)
		return;

	struct function_use *use = use_of(writer, frame->function);
	use->open_calls++;
	note_page(writer, use, writer->idx);
	if (!precedes) {
		frame->node = tree_child(tree, frame->node, use->function);
		return;
	}
	/* This call now holds those that were thought to be outermost. */
	writer->anchor = tree_put_caller(tree, writer->anchor, use->function);
	cost_subtract(&sums_of(writer, use)->total, use->in_lineage);
	use->in_lineage = (struct cost){ 0 };
}

static struct value number_of(struct call_writer *writer, const struct function *function)
{
	return value_integer_if(function, profile_function_number(writer->profile, function));
}

static void write_long_call(struct call_writer *writer, const struct frame *frame, struct cost cost)
{
	const struct frame *parent = frame->role == FRAME_BOTTOM ? frame : frame - 1;
	keep_failure(
		writer,
		DB_RUN(writer->db, NULL,
		       "INSERT INTO long_calls VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
		       value_integer(writer->thread), value_integer(frame->first_idx),
		       value_integer(frame->id), value_integer(cost.insns),
		       value_integer(frame->first_tsc), value_integer(cost.ticks),
		       value_integer(frame->depth), number_of(writer, frame->function),
		       number_of(writer, frame->caller), value_integer(frame->flags),
		       value_integer(frame->role + FRAME_ROLE_RESOLVER * frame->is_resolver),
		       value_integer(frame->return_ip),
		       value_integer(frame->first_idx - parent->first_idx),
		       value_integer(frame->id - parent->id)));
}

/* Callers that were found later have made its depths negative. */
static void end_lineage(struct call_writer *writer, int32_t bottom_depth)
{
	tree_end_anchor(&writer->profile->tree, writer->anchor);
	struct checkpoint *chunk = writer->unwritten;
	if (chunk && chunk->last_depth != NO_DEPTH) {
		chunk->ended_depth = MAX(chunk->ended_depth, chunk->last_depth - bottom_depth);
		chunk->last_depth = NO_DEPTH;
	}
	if (!bottom_depth)
		return;
	struct value by = value_integer(bottom_depth), thread = value_integer(writer->thread);
	keep_failure(writer, DB_RUN(writer->db, NULL,
				    "UPDATE long_calls SET depth = depth - ? WHERE thread = ? AND "
				    "first_idx >= ?",
				    by, thread, value_integer(writer->lineage_first_idx)));
	keep_failure(writer,
		     DB_RUN(writer->db, NULL,
			    "UPDATE chunks SET last_depth = last_depth - ? WHERE thread = ? AND "
			    "first_idx >= ?",
			    by, thread, value_integer(writer->lineage_chunk_idx)));
}

static void note_depth(struct call_writer *writer, int32_t depth)
{
	writer->chunk->last_depth = MAX(writer->chunk->last_depth, depth);
}

static void on_closing(struct call_stack *stack, const struct frame *frame,
		       const struct transfer *transfer)
{
	struct call_writer *writer = writer_of(stack);
	struct cost cost = frame_cost(frame, transfer);
	if (call_stack_top_is_long(stack))
		write_long_call(writer, frame, cost);
	if (!frame->function)
		return;
	if (cost.insns && writer->chunk) {
		writer->chunk->short_calls += !call_stack_top_is_long(stack);
		note_depth(writer, frame->depth);
	}

	bool is_new_call = cost.insns && !(frame->flags & CALL_CONTINUES);
	struct built_node *node = &writer->profile->tree.nodes.at[frame->node];
	node->calls += is_new_call;
	cost_add(&node->cost, cost);

	struct function_use *use = use_of(writer, frame->function);
	use->open_calls--;
	sums_of(writer, use)->calls += is_new_call;
	cost_add(&sums_of(writer, use)->self, cost);
	add_to_total(writer, use, cost);
	charge_caller(writer, frame->caller, cost);
	if (frame == stack->frames.at && !frame->caller)
		end_lineage(writer, frame->depth);
}

static struct verdict judge(struct call_stack *stack, const struct transfer *transfer)
{
	struct call_writer *writer = writer_of(stack);
	uint64_t known = map_get(&writer->use_by_function, (uintptr_t)transfer->to.function);
	struct verdict verdict = stack_judge(&writer->judge, stack, transfer,
					     known ? writer->uses.at[known - 1].open_calls : 0);
	if (writer->chunk) {
		varint_add(&writer->chunk->verdicts,
			   verdict.kind | verdict.flags << VERDICT_KIND_BITS);
		varint_add(&writer->chunk->verdicts, verdict.number);
	}
	return verdict;
}

static const struct frame *path_frames(struct call_stack *stack, uint64_t number, size_t *count)
{
	struct call_writer *writer = writer_of(stack);
	writer->path.count = 0;
	for (const struct path *path; number; number = path->parent) {
		path = path_at(&writer->profile->paths, number);
		array_add(&writer->path, { path->function, path->return_ip, .role = path->role });
	}
	*count = writer->path.count;
	return writer->path.at;
}

void call_writer_init(struct call_writer *writer, struct profile_writer *profile, struct db *db,
		      uint32_t thread)
{
	static const struct stack_keeper keeper = { NULL, judge, path_frames, on_opened,
						    on_closing };
	*writer = (struct call_writer){ .stack.keeper = &keeper,
					.judge.paths = &profile->paths,
					.profile = profile,
					.db = db,
					.thread = thread };
}

void call_writer_deinit(struct call_writer *writer)
{
	array_each(use, &writer->uses)
		text_deinit(&use->page_steps);
	array_deinit(&writer->uses);
	array_deinit(&writer->path);
	map_deinit(&writer->use_by_function);
	stack_judge_deinit(&writer->judge);
	call_stack_deinit(&writer->stack);
	error_destroy(TAKE(writer->failure));
}

/* Add the piece's whole calls below the newest frame. */
static void graft(struct call_writer *writer, struct piece_parts parts)
{
	const struct piece *piece = parts.piece;
	const struct frame *top = array_last(&writer->stack.frames);
	struct profile_writer *profile = writer->profile;
	array_reserve(&profile->scratch, piece->function_count + 1 + piece->node_count);
	uint32_t *numbers = profile->scratch.at, *nodes = numbers + piece->function_count;

	for (uint32_t i = 0; i < piece->function_count; i++) {
		const struct piece_function *function = &parts.functions[i];
		struct function_use *use = use_of(writer, function->function);
		numbers[i] = use->function;
		sums_of(writer, use)->calls += function->calls;
		cost_add(&sums_of(writer, use)->self, function->self);
		add_to_total(writer, use, function->outermost);
		note_page(writer, use, writer->idx);
		writer->chunk->short_calls += function->calls;
	}
	charge_caller(writer, top->function ?: top->caller, piece->cost);
	note_depth(writer, top->depth + (int32_t)piece->depth);

	nodes[0] = top->node;
	for (uint32_t i = 0; i < piece->node_count; i++) {
		const struct piece_node *node = &parts.nodes[i];
		nodes[i + 1] =
			tree_child(&profile->tree, nodes[node->parent], numbers[node->function_at]);
		profile->tree.nodes.at[nodes[i + 1]].calls += node->calls;
		cost_add(&profile->tree.nodes.at[nodes[i + 1]].cost, node->cost);
	}
}

static uint64_t keep_time(struct call_writer *writer, uint64_t tsc)
{
	return writer->last_tsc = MAX(writer->last_tsc, tsc);
}

/* `shift` turns the segment's numbers of instructions into the thread's. */
static void add_piece(struct call_writer *writer, struct piece_parts parts, uint64_t shift)
{
	if (!writer->stack.frames.count)
		return;
	graft(writer, parts);
	for (uint32_t i = 0; i < parts.piece->frame_count; i++) {
		struct frame frame = parts.frames[i];
		frame.first_idx += shift;
		frame.first_tsc = keep_time(writer, frame.first_tsc);
		call_stack_push(&writer->stack, frame);
	}
}

static void apply(struct call_writer *writer, struct transfer transfer)
{
	transfer.tsc = keep_time(writer, transfer.tsc);
	if (!writer->chunk)
		writer->idx = transfer.first;
	if (transfer.kind == TRANSFER_GAP || transfer.kind == TRANSFER_LOSS)
		stack_judge_gap(&writer->judge, &writer->stack, transfer.kind);
	call_stack_apply(&writer->stack, &transfer);
}

static void apply_transfer(struct call_writer *writer, const struct piece *piece, uint64_t shift)
{
	struct transfer transfer = piece->transfer;
	transfer.first += shift;
	apply(writer, transfer);
}

/* Whatever holds a chunk's first or last instruction is a long call. */
static void mark_long(struct call_writer *writer, struct checkpoint *chunk)
{
	writer->stack.long_count = writer->stack.frames.count;
	writer->chunk = chunk;
	if (chunk && writer->stack.frames.count) {
		chunk->top_first_idx = array_last(&writer->stack.frames)->first_idx;
		chunk->top_id = array_last(&writer->stack.frames)->id;
	}
}

struct error *call_writer_add(struct call_writer *writer, struct piece_reader *pieces,
			      const struct flow_stretch *stretch, uint64_t first_idx,
			      uint64_t floor_tsc, struct checkpoint *out)
{
	uint64_t shift = first_idx - stretch->first;
	keep_time(writer, floor_tsc);
	struct piece_parts parts = piece_reader_next(pieces);
	for (; !parts.piece->ends_stretch && parts.piece->transfer.first == stretch->first;
	     parts = piece_reader_next(pieces))
		apply_transfer(writer, parts.piece, shift);
	if (!stretch->count)
		return TAKE(writer->failure);

	writer->idx = first_idx;
	out->ended_depth = out->last_depth = NO_DEPTH;
	writer->unwritten = out;
	mark_long(writer, out);
	for (;; parts = piece_reader_next(pieces)) {
		add_piece(writer, parts, shift);
		if (parts.piece->ends_stretch ||
		    parts.piece->transfer.first == stretch->first + stretch->count)
			break;
		apply_transfer(writer, parts.piece, shift);
	}
	if (writer->stack.frames.count)
		note_depth(writer, array_last(&writer->stack.frames)->depth);
	mark_long(writer, NULL);
	for (; !parts.piece->ends_stretch; parts = piece_reader_next(pieces))
		apply_transfer(writer, parts.piece, shift);
	writer->unwritten = NULL;
	return TAKE(writer->failure);
}

struct error *call_writer_cut(struct call_writer *writer, uint64_t idx, uint64_t tsc)
{
	apply(writer, (struct transfer){ idx, TRANSFER_LOSS, tsc });
	writer->judge.is_after_gap = false;
	return TAKE(writer->failure);
}

struct error *call_writer_finish(struct call_writer *writer, uint64_t idx, uint64_t tsc)
{
	TRY(call_writer_cut(writer, idx, tsc));
	array_each(use, &writer->uses)
		write_pages(writer, use);
	return TAKE(writer->failure);
}

void call_writer_add_pins(struct call_writer *writer, struct tree_pins *pins)
{
	if (writer->stack.frames.count)
		array_add(&pins->numbers, &writer->anchor);
	array_each(frame, &writer->stack.frames)
		array_add(&pins->numbers, &frame->node);
}
