#include "analysis/silhouette.h"

#include "decode/trace/events.h"
#include "storage/long_calls.h"
#include "storage/notes.h"

enum {
	MOST_NOTES_READ = 16, /* of one pause */
	/* With so few instructions in sight, there is time to decode some narrow chunks too. */
	FEW_INSNS = 2000000,
	MOST_NARROW_DECODED = 32,
};

bool silhouette_frames_equal(const struct silhouette_frame *a, const struct silhouette_frame *b)
{
	return a->axis.unit == b->axis.unit && a->begin == b->begin && a->span == b->span &&
	       a->cols == b->cols && a->thread == b->thread && a->first_depth == b->first_depth;
}

struct silhouette *silhouette_create(const struct silhouette_frame *frame, bool is_fine)
{
	struct silhouette *silhouette = xmalloc(sizeof(*silhouette));
	size_t cols = frame->cols;
	*silhouette = (struct silhouette){
		.frame = *frame,
		.is_fine = is_fine,
		.edges = xcalloc(cols + 1, sizeof(uint64_t)),
		.states = xcalloc(cols, 1),
		.cells = xcalloc(cols * SILHOUETTE_DEPTHS, sizeof(struct silhouette_cell)),
	};
	return silhouette;
}

void silhouette_destroy(struct silhouette *silhouette)
{
	if (!silhouette)
		return;
	free(silhouette->edges);
	free(silhouette->states);
	free(silhouette->cells);
	array_deinit(&silhouette->bars);
	free(silhouette);
}

static struct silhouette_cell *row_at(const struct silhouette *silhouette, uint32_t depth)
{
	uint32_t row = depth - silhouette->frame.first_depth;
	return row < SILHOUETTE_DEPTHS ? &silhouette->cells[(size_t)row * silhouette->frame.cols]
				       : NULL;
}

struct silhouette_cell silhouette_cell(const struct silhouette *silhouette, uint32_t depth, int col)
{
	const struct silhouette_cell *row = row_at(silhouette, depth);
	return row && col >= 0 && col < silhouette->frame.cols ? row[col]
							       : (struct silhouette_cell){ 0 };
}

const struct bar *silhouette_bar(const struct silhouette *silhouette, uint32_t depth, int col)
{
	uint32_t bar = silhouette_cell(silhouette, depth, col).bar;
	return bar ? &silhouette->bars.at[bar - 1] : NULL;
}

/* Where an instruction begins: -1 or `cols` if that is out of sight. */
static int col_of(const struct silhouette *silhouette, uint64_t idx)
{
	return (int)BISECT(i, silhouette->frame.cols + 1, silhouette->edges[i] > idx) - 1;
}

static uint64_t end_in_sight(const struct silhouette *silhouette)
{
	return silhouette->edges[silhouette->frame.cols];
}

bool silhouette_place(const struct silhouette *silhouette, const struct call *call, struct bar *out)
{
	int cols = silhouette->frame.cols;
	int begin = col_of(silhouette, call->first_idx), end = col_of(silhouette, call->end_idx);
	bool is_cut_short = end > 0 && (silhouette->states[end - 1] == COLUMN_LOST ||
					silhouette->states[end - 1] == COLUMN_OUTSIDE);
	if (is_cut_short)
		end = MIN(end, col_of(silhouette, call->end_idx - 1) + 1);
	end = MIN(MAX(end, begin + 1), cols);
	*out = (struct bar){ *call, MAX(begin, 0), end,
			     begin<0, call->end_idx> end_in_sight(silhouette) ||
				     (end == cols &&
				      silhouette->edges[cols - 1] == call->end_idx) };
	return out->begin < out->end;
}

static void shade(struct silhouette *silhouette, uint32_t depth, int begin, int end)
{
	struct silhouette_cell *row = row_at(silhouette, depth);
	for (int col = begin; row && col < end; col++) {
		row[col].has_shade = true;
		silhouette->end_depth = MAX(silhouette->end_depth, depth + 1);
	}
}

static void paint(struct silhouette *silhouette, const struct call *call)
{
	struct silhouette_cell *row = row_at(silhouette, call->depth);
	struct bar bar;
	if (!row || !silhouette_place(silhouette, call, &bar))
		return;
	if (bar.end - bar.begin < LEAST_BAR_COLS) {
		shade(silhouette, call->depth, bar.begin, bar.end);
		return;
	}
	const struct bar *known = silhouette_bar(silhouette, call->depth, bar.begin + 1);
	if (known && known->call.first_idx == call->first_idx)
		return;
	array_add(&silhouette->bars, bar);
	for (int col = bar.begin; col < bar.end; col++)
		row[col].bar = silhouette->bars.count;
	silhouette->end_depth = MAX(silhouette->end_depth, call->depth + 1);
}

static double position_of(const struct silhouette_frame *frame, double col)
{
	return frame->begin + frame->span * col / frame->cols;
}

static struct error *make_edge(struct silhouette *silhouette, struct index *index, bool *is_done)
{
	const struct silhouette_frame *frame = &silhouette->frame;
	uint64_t col = silhouette->cursor++, *edge = &silhouette->edges[col];
	double tolerance = silhouette->is_fine ? frame->span / frame->cols : frame->axis.end;
	TRY(axis_count_before(&frame->axis, index, frame->thread, position_of(frame, col),
			      tolerance, edge));
	if (col)
		*edge = MAX(*edge, edge[-1]);
	*is_done = col == (uint64_t)frame->cols;
	return NULL;
}

/* What happens before instruction `idx`. */
struct interlude {
	uint64_t idx;
	enum column_state state;
	uint64_t held_tsc; /* from when the emulator held the thread */
};

static struct error *read_interlude(const struct silhouette *silhouette, struct index *index,
				    uint64_t idx, struct interlude *out)
{
	*out = (struct interlude){ idx, COLUMN_RUNNING, UINT64_MAX };
	struct note note = { .at = { silhouette->frame.thread, idx } };
	for (int i = 0; i < MOST_NOTES_READ && out->state != COLUMN_LOST; i++) {
		bool found;
		TRY(note_find(index, &(struct note_filter){ 0 }, note.at, FORWARD, &note, &found));
		if (!found || note.at.idx != idx)
			break;
		if (note.is_error)
			*out = (struct interlude){ idx, COLUMN_LOST, UINT64_MAX };
		else if (!strcmp(note.name, event_name(EVENT_EMULATOR_WAIT)))
			out->held_tsc = MIN(out->held_tsc, note.tsc);
		else if (event_effect(note.name) == EFFECT_PAUSES)
			out->state = COLUMN_AWAY;
	}
	if (out->state != COLUMN_RUNNING || !silhouette->is_fine || !index_is_emulated(index))
		return NULL;

	struct insn_time next;
	TRY(insn_time_at(index, silhouette->frame.thread, idx, &next));
	if (next.translation_ticks)
		out->held_tsc = MIN(out->held_tsc, next.tsc - next.translation_ticks);
	return NULL;
}

/* For a run of columns in which no instruction begins. */
static struct error *make_idle_states(struct silhouette *silhouette, struct index *index)
{
	const struct silhouette_frame *frame = &silhouette->frame;
	uint64_t idx = silhouette->edges[silhouette->cursor];
	struct interlude interlude;
	TRY(read_interlude(silhouette, index, idx, &interlude));
	for (uint64_t *col = &silhouette->cursor;
	     *col < (uint64_t)frame->cols && silhouette->edges[*col + 1] == idx; ++*col) {
		uint64_t tsc = axis_tsc_at(&frame->axis, position_of(frame, *col + 0.5));
		silhouette->states[*col] =
			tsc >= interlude.held_tsc ? COLUMN_HELD : interlude.state;
	}
	return NULL;
}

/* However short a gap is, it marks the column of the instruction before it. */
static struct error *mark_gaps(struct silhouette *silhouette, struct index *index)
{
	const struct silhouette_frame *frame = &silhouette->frame;
	uint64_t first = silhouette->edges[0];
	struct place from = { frame->thread, first + (first > 0) };
	for (;;) {
		struct note gap;
		bool found;
		TRY(note_find(index, &(struct note_filter){ .only_errors = true }, from, FORWARD,
			      &gap, &found));
		int col = found ? col_of(silhouette, MAX(gap.at.idx, 1) - 1) : frame->cols;
		if (col < 0 || col >= frame->cols)
			return NULL;
		silhouette->states[col] = COLUMN_HAS_GAP;
		from.idx = silhouette->edges[col + 1] + 1;
	}
}

static struct error *make_state(struct silhouette *silhouette, struct index *index, bool *is_done)
{
	const struct silhouette_frame *frame = &silhouette->frame;
	const struct thread_summary *thread = index_thread(index, frame->thread);
	uint64_t col = silhouette->cursor;
	*is_done = col == (uint64_t)frame->cols;
	if (*is_done)
		return thread->error_count ? mark_gaps(silhouette, index) : NULL;

	uint64_t idx = silhouette->edges[col], end = silhouette->edges[col + 1];
	bool is_inside = end > 0 && idx < thread->insn_count;
	if (frame->axis.unit == AXIS_INSNS)
		is_inside = position_of(frame, col) < thread->insn_count;
	else if (is_inside && idx == end)
		return make_idle_states(silhouette, index);
	silhouette->states[silhouette->cursor++] = is_inside ? COLUMN_RUNNING : COLUMN_OUTSIDE;
	return NULL;
}

/* The instruction that is under way as a column begins. */
static uint64_t idx_entering(const struct silhouette *silhouette, int col)
{
	return MAX(silhouette->edges[col], 1) - 1;
}

/* A bar is under way as each of LEAST_BAR_COLS neighbouring columns begins, and hangs from another,
 * so few places need a look. */
static struct error *make_long_row(struct silhouette *silhouette, struct index *index,
				   bool *is_done)
{
	const struct silhouette_frame *frame = &silhouette->frame;
	uint32_t depth = frame->first_depth + silhouette->cursor++;
	size_t bars_before = silhouette->bars.count;
	for (int col = LEAST_BAR_COLS; col <= frame->cols; col += LEAST_BAR_COLS) {
		if (depth > frame->first_depth && !silhouette_bar(silhouette, depth - 1, col - 1))
			continue;
		struct call call;
		bool found;
		TRY(long_call_at_depth(index, frame->thread, idx_entering(silhouette, col), depth,
				       &call, &found));
		if (found) {
			paint(silhouette, &call);
			col = MAX(col, col_of(silhouette, call.end_idx));
		}
	}
	*is_done = silhouette->bars.count == bars_before || silhouette->cursor == SILHOUETTE_DEPTHS;
	return NULL;
}

/* The long calls that hold an instruction. */
static struct error *paint_stack(struct silhouette *silhouette, struct index *index, uint64_t idx)
{
	const struct silhouette_frame *frame = &silhouette->frame;
	int col = MAX(col_of(silhouette, idx), 0);
	bool found = true;
	for (uint32_t depth = frame->first_depth; found && row_at(silhouette, depth); depth++) {
		const struct bar *known = silhouette_bar(silhouette, depth, col);
		if (known && call_holds(&known->call, idx))
			continue;
		struct call call;
		TRY(long_call_at_depth(index, frame->thread, idx, depth, &call, &found));
		if (found)
			paint(silhouette, &call);
	}
	return NULL;
}

static struct error *paint_chunk(struct silhouette *silhouette, struct index *index,
				 const struct chunk_outline *chunk)
{
	const struct silhouette_frame *frame = &silhouette->frame;
	if (silhouette->painted_until != chunk->first_idx)
		TRY(paint_stack(silhouette, index, chunk->first_idx));
	silhouette->painted_until = chunk->end_idx;

	struct call_search search =
		call_search_in(frame->thread, chunk->first_idx,
			       MIN(chunk->end_idx, end_in_sight(silhouette)), FORWARD);
	search.most_depth = frame->first_depth + SILHOUETTE_DEPTHS - 1;
	for (;;) {
		struct call call;
		bool found;
		TRY(call_search_next(index, &search, &call, &found));
		if (!found)
			return NULL;
		if (call.end_idx >= silhouette->edges[0])
			paint(silhouette, &call);
	}
}

/* From the bars that span the column, down to a depth. */
static void shade_down(struct silhouette *silhouette, int col, uint32_t most_depth)
{
	if (silhouette->states[col] > COLUMN_HAS_GAP)
		return;
	uint32_t depth = silhouette->frame.first_depth;
	for (const struct bar *bar; (bar = silhouette_bar(silhouette, depth, col)); depth++)
		if (bar->begin == col && !bar->begins_before)
			break;
	for (; depth <= most_depth && row_at(silhouette, depth); depth++)
		shade(silhouette, depth, col, col + 1);
}

/* Take all the chunks from the cursor on that end in the column. */
static struct error *shade_rest_of_col(struct silhouette *silhouette, struct index *index, int col)
{
	uint64_t end = silhouette->edges[col + 1];
	uint32_t most_depth;
	TRY(most_depth_in(index, silhouette->frame.thread, silhouette->cursor, end, &most_depth));
	shade_down(silhouette, col, most_depth);
	silhouette->cursor = end;
	return NULL;
}

static bool takes_narrow_chunk(struct silhouette *silhouette)
{
	return end_in_sight(silhouette) - silhouette->edges[0] <= FEW_INSNS &&
	       silhouette->narrow_count++ < MOST_NARROW_DECODED;
}

static struct error *make_chunk(struct silhouette *silhouette, struct index *index, bool *is_done)
{
	const struct silhouette_frame *frame = &silhouette->frame;
	uint64_t idx = MAX(silhouette->cursor, idx_entering(silhouette, 0));
	*is_done = idx >= end_in_sight(silhouette);
	if (*is_done)
		return NULL;

	struct chunk_outline chunk;
	TRY(chunk_outline_at(index, frame->thread, idx, &chunk));
	silhouette->cursor = chunk.end_idx;
	int first = col_of(silhouette, chunk.first_idx),
	    last = col_of(silhouette, chunk.end_idx - 1);
	bool may_hold_bars = first < 0 || last == frame->cols || last - first >= LEAST_BAR_COLS;
	if (silhouette->is_fine && (may_hold_bars || takes_narrow_chunk(silhouette)))
		return paint_chunk(silhouette, index, &chunk);
	if (may_hold_bars && !chunk.short_calls)
		return NULL;

	for (int col = MAX(first, 0); col <= MIN(last, frame->cols - 1); col++)
		shade_down(silhouette, col, chunk.most_depth);
	return may_hold_bars || first < last ? NULL : shade_rest_of_col(silhouette, index, first);
}

struct error *silhouette_step(struct silhouette *silhouette, struct index *index)
{
	static struct error *(*const stages[MADE])(struct silhouette *, struct index *, bool *) = {
		[MAKING_EDGES] = make_edge,
		[MAKING_STATES] = make_state,
		[MAKING_LONG_CALLS] = make_long_row,
		[MAKING_SHORT_CALLS] = make_chunk,
	};
	bool is_done = false;
	TRY(stages[silhouette->stage](silhouette, index, &is_done));
	if (is_done) {
		silhouette->stage++;
		silhouette->cursor = 0;
	}
	return NULL;
}
