#include "storage/call_replay.h"

#include "base/varint.h"
#include "decode/calls/call_stack.h"
#include "storage/index_private.h"
#include "storage/long_calls.h"
#include "storage/schema.h"

struct replay {
	struct call_stack stack;
	struct index *index;
	struct call_list *list;
	struct error *failure; /* the first, from where none can be returned */

	uint64_t older_first_idx, older_id; /* the next frame to load */
	struct bytes verdicts;
	ARRAY(struct frame) loaded;
	size_t batch;
	size_t lineage_at; /* where its calls begin in the list */
	bool is_first_lineage;
};

static struct replay *replay_of(struct call_stack *stack)
{
	return (struct replay *)stack;
}

static bool succeeded(struct replay *replay, struct error *err)
{
	if (replay->failure)
		error_destroy(err);
	else
		replay->failure = err;
	return !replay->failure;
}

static const struct function *function_in(struct replay *replay, const struct db_rows *rows,
					  int column)
{
	return profile_function(replay->index, function_in_column(replay->index, rows, column));
}

static bool load_frame(struct replay *replay)
{
	struct db_rows rows;
	if (!succeeded(replay,
		       DB_RUN(&replay->index->db, &rows,
			      SELECT_LONG_CALLS " WHERE thread = ? AND first_idx = ? AND id = ?",
			      value_integer(replay->list->chunk.thread),
			      value_integer(replay->older_first_idx),
			      value_integer(replay->older_id))) ||
	    !rows.has_row)
		return false;
	const struct frame *frame =
		array_add(&replay->loaded,
			  {
				  .function = function_in(replay, &rows, LONG_FUNCTION),
				  .caller = function_in(replay, &rows, LONG_CALLER),
				  .return_ip = db_int(&rows, LONG_RETURN_IP),
				  .role = db_int(&rows, LONG_ROLE) % FRAME_ROLE_RESOLVER,
				  .is_resolver = db_int(&rows, LONG_ROLE) / FRAME_ROLE_RESOLVER,
				  .depth = db_int(&rows, LONG_DEPTH),
			  });
	bool has_parent = frame->role != FRAME_BOTTOM && db_int(&rows, LONG_PARENT_IDS) > 0;
	replay->older_first_idx -= db_int(&rows, LONG_PARENT_INSNS);
	replay->older_id = has_parent ? replay->older_id - db_int(&rows, LONG_PARENT_IDS) : 0;
	return has_parent;
}

static bool load_older(struct call_stack *stack)
{
	enum { LEAST_BATCH = 8 };
	struct replay *replay = replay_of(stack);
	replay->batch = MAX(2 * replay->batch, LEAST_BATCH);
	replay->loaded.count = 0;
	while (replay->loaded.count < replay->batch && load_frame(replay))
		continue;

	size_t added = replay->loaded.count;
	array_reserve(&stack->frames, added);
	memmove(stack->frames.at + added, stack->frames.at,
		stack->frames.count * sizeof(struct frame));
	for (size_t i = 0; i < added; i++)
		stack->frames.at[i] = replay->loaded.at[added - 1 - i];
	stack->frames.count += added;
	stack->long_count += added;
	return added;
}

static struct verdict judge(struct call_stack *stack, const struct transfer *transfer)
{
	(void)transfer;
	struct bytes *verdicts = &replay_of(stack)->verdicts;
	uint64_t first = varint_take(verdicts);
	return (struct verdict){ first % (1 << VERDICT_KIND_BITS), first >> VERDICT_KIND_BITS,
				 varint_take(verdicts) };
}

static const struct frame *path_frames(struct call_stack *stack, uint64_t number, size_t *count)
{
	struct replay *replay = replay_of(stack);
	replay->loaded.count = 0;
	struct db_rows rows;
	while (succeeded(replay, DB_RUN(&replay->index->db, &rows,
					"SELECT parent, function, return_ip, role FROM paths WHERE "
					"path = ? AND parent < path",
					value_integer(number))) &&
	       rows.has_row) {
		array_add(&replay->loaded, { function_in(replay, &rows, 1), db_int(&rows, 2),
					     .role = db_int(&rows, 3) });
		number = db_int(&rows, 0);
	}
	*count = replay->loaded.count;
	return replay->loaded.at;
}

static void on_opened(struct call_stack *stack, struct frame *frame, bool precedes)
{
	struct replay *replay = replay_of(stack);
	if (frame == stack->frames.at && !precedes) {
		replay->lineage_at = replay->list->calls.count;
		replay->is_first_lineage = false;
	}
	/* Its place is kept now, so that the list comes out in order. */
	frame->id = replay->list->calls.count;
	array_add(&replay->list->calls, { .function = NO_FUNCTION });
}

/* A lineage that began in this chunk has depths that count from wherever it began. */
static void shift_depths(struct replay *replay, int32_t by)
{
	for (size_t i = replay->lineage_at;
	     !replay->is_first_lineage && i < replay->list->calls.count; i++)
		replay->list->calls.at[i].depth += by;
}

static void on_closing(struct call_stack *stack, const struct frame *frame,
		       const struct transfer *transfer)
{
	struct replay *replay = replay_of(stack);
	struct index *index = replay->index;
	uint32_t thread = replay->list->chunk.thread;
	uint32_t function = call_stack_top_is_long(stack)
				    ? NO_FUNCTION
				    : profile_number_of(index, frame->function);
	bool has_time = index->threads.at[thread].first_tsc != NO_TSC;
	if (function != NO_FUNCTION && transfer->first > frame->first_idx)
		replay->list->calls.at[frame->id] = (struct call){
			.thread = thread,
			.depth = frame->depth,
			.function = function,
			.caller = profile_number_of(index, frame->caller),
			.first_idx = frame->first_idx,
			.end_idx = transfer->first,
			.first_tsc = has_time ? frame->first_tsc : NO_TSC,
			.end_tsc = has_time ? transfer->tsc : NO_TSC,
			.flags = frame->flags,
		};
	if (frame->role == FRAME_BOTTOM && !frame->caller)
		shift_depths(replay, -frame->depth);
}

static void replay_deinit(struct replay *replay)
{
	call_stack_deinit(&replay->stack);
	array_deinit(&replay->loaded);
	error_destroy(replay->failure);
}

/* Transfers before the first instruction, and after the last, touch only long calls. */
static void apply_transfers(struct replay *replay, const struct flow *flow)
{
	const struct chunk *chunk = &replay->list->chunk;
	size_t i = BISECT(at, flow->transfers.count, flow->transfers.at[at].first > chunk->skip);
	for (;
	     i < flow->transfers.count && flow->transfers.at[i].first < chunk->skip + chunk->count;
	     i++) {
		struct transfer transfer = flow->transfers.at[i];
		transfer.first += chunk->first_idx - chunk->skip;
		transfer.tsc = MAX(transfer.tsc, chunk->first_tsc);
		call_stack_apply(&replay->stack, &transfer);
	}
}

struct error *replay_short_calls(struct index *index, struct call_list *list)
{
	static const struct stack_keeper keeper = { load_older, judge, path_frames, on_opened,
						    on_closing };
	const struct chunk *chunk = &list->chunk;
	const struct flow *flow;
	TRY(profile_functions(index, &(struct function_rows){ 0 }));
	TRY(chunk_transfers(index->chunks, chunk, &flow));
	struct db_rows row;
	TRY(DB_RUN(&index->db, &row,
		   "SELECT top_first_idx, top_id, verdicts FROM chunks WHERE thread = ? AND "
		   "first_idx = ?",
		   value_integer(chunk->thread), value_integer(chunk->first_idx)));

	DEINIT(replay_deinit)
	struct replay replay = {
		.stack.keeper = &keeper,
		.index = index,
		.list = list,
		.older_first_idx = db_int(&row, 0),
		.older_id = db_int(&row, 1),
		.verdicts = db_blob(&row, 2),
		.is_first_lineage = true,
	};
	load_older(&replay.stack);
	apply_transfers(&replay, flow);
	if (replay.failure || replay.is_first_lineage || !replay.stack.frames.count)
		return TAKE(replay.failure);

	struct call last;
	TRY(long_call_at(index, chunk->thread, chunk->first_idx + chunk->count - 1, &last));
	shift_depths(&replay, last.depth - array_last(&replay.stack.frames)->depth);
	return NULL;
}
