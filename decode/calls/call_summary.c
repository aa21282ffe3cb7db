#include "decode/calls/call_summary.h"

#include "base/map.h"

enum { CHILD_CACHE_BITS = 14 };

/* A function that this worker has met. */
struct known_function {
	uint32_t on_path;
	uint32_t function_at;
	uint64_t piece; /* the one in which `function_at` holds */
};

/* What a node needs while its piece is being made. */
struct node_state {
	uint32_t known;
	uint32_t depth;
	bool is_recursive;
};

struct summarizer {
	struct call_summary *out;
	uint64_t piece_number;
	struct piece piece;

	ARRAY(struct piece_node) nodes; /* with node 0 */
	ARRAY(struct node_state) states;
	uint32_t children[1 << CHILD_CACHE_BITS]; /* only a guess: a miss makes another node */
	ARRAY(struct frame) frames;
	ARRAY(uint32_t) path; /* by depth, the nodes down to the one that was last added */

	ARRAY(struct known_function) known;
	struct map known_by_function;
};

struct summarizer *summarizer_create(void)
{
	struct summarizer *summarizer = xcalloc(1, sizeof(*summarizer));
	array_add(&summarizer->known, { 0 });
	return summarizer;
}

void summarizer_destroy(struct summarizer *summarizer)
{
	if (!summarizer)
		return;
	array_deinit(&summarizer->nodes);
	array_deinit(&summarizer->states);
	array_deinit(&summarizer->frames);
	array_deinit(&summarizer->path);
	array_deinit(&summarizer->known);
	map_deinit(&summarizer->known_by_function);
	free(summarizer);
}

void call_summary_deinit(struct call_summary *summary)
{
	array_deinit(&summary->pieces);
	array_deinit(&summary->nodes);
	array_deinit(&summary->functions);
	array_deinit(&summary->frames);
}

struct piece_parts piece_reader_next(struct piece_reader *reader)
{
	const struct call_summary *summary = reader->summary;
	const struct piece *piece = &summary->pieces.at[reader->pieces_read++];
	struct piece_parts parts = {
		piece,
		summary->nodes.at + reader->nodes_read,
		summary->functions.at + reader->functions_read,
		summary->frames.at + reader->frames_read,
	};
	reader->nodes_read += piece->node_count;
	reader->functions_read += piece->function_count;
	reader->frames_read += piece->frame_count;
	return parts;
}

static void begin_piece(struct summarizer *summarizer)
{
	summarizer->piece_number++;
	summarizer->piece = (struct piece){ 0 };
	summarizer->nodes.count = summarizer->states.count = summarizer->frames.count = 0;
	array_add(&summarizer->nodes, { 0 });
	array_add(&summarizer->states, { 0 });
	summarizer->path.count = 0;
	array_add(&summarizer->path, 0);
}

static uint32_t know_function(struct summarizer *summarizer, const struct function *function)
{
	uint32_t number = map_get(&summarizer->known_by_function, (uintptr_t)function);
	if (!number) {
		number = summarizer->known.count;
		array_add(&summarizer->known, { 0 });
		map_put(&summarizer->known_by_function, (uintptr_t)function, number);
	}
	struct known_function *known = &summarizer->known.at[number];
	if (known->piece != summarizer->piece_number) {
		*known = (struct known_function){ 0, summarizer->piece.function_count++,
						  summarizer->piece_number };
		array_add(&summarizer->out->functions, { function });
	}
	return number;
}

/* Whether a call is recursive matters only for a new node, so the path catches up only then. */
static void move_path(struct summarizer *summarizer, uint32_t end)
{
	const struct node_state *states = summarizer->states.at;
	uint32_t shared = end;
	while (states[shared].depth >= summarizer->path.count ||
	       summarizer->path.at[states[shared].depth] != shared)
		shared = summarizer->nodes.at[shared].parent;
	while (summarizer->path.count > states[shared].depth + 1)
		summarizer->known.at[states[summarizer->path.at[--summarizer->path.count]].known]
			.on_path--;

	array_reserve(&summarizer->path, states[end].depth - states[shared].depth);
	summarizer->path.count = states[end].depth + 1;
	for (uint32_t node = end; node != shared; node = summarizer->nodes.at[node].parent) {
		summarizer->path.at[states[node].depth] = node;
		summarizer->known.at[states[node].known].on_path++;
	}
}

static __attribute__((noinline)) uint32_t add_node(struct summarizer *summarizer, uint32_t parent,
						   const struct function *function)
{
	move_path(summarizer, parent);
	uint32_t number = know_function(summarizer, function),
		 depth = summarizer->states.at[parent].depth + 1;
	const struct known_function *known = &summarizer->known.at[number];
	summarizer->piece.depth = MAX(summarizer->piece.depth, depth);
	array_add(&summarizer->states, { number, depth, known->on_path > 0 });
	array_add(&summarizer->nodes, { function, parent, known->function_at });
	return summarizer->nodes.count - 1;
}

/* A frame without a function shares its parent's node. */
static inline uint32_t child_of(struct summarizer *summarizer, uint32_t parent,
				const struct function *function)
{
	if (!function)
		return parent;
	uint32_t *guess =
		&summarizer->children[((uintptr_t)function + parent) * 0x9e3779b97f4a7c15u >>
				      (64 - CHILD_CACHE_BITS)];
	const struct piece_node *node =
		&summarizer->nodes.at[*guess < summarizer->nodes.count ? *guess : 0];
	if (unlikely(node->function != function || node->parent != parent))
		*guess = add_node(summarizer, parent, function);
	return *guess;
}

static inline void leave(struct summarizer *summarizer, const struct frame *frame,
			 const struct transfer *transfer)
{
	if (unlikely(!frame->function))
		return;
	struct piece_node *node = &summarizer->nodes.at[frame->node];
	node->calls += transfer->first > frame->first_idx;
	cost_add(&node->cost, frame_cost(frame, transfer));
}

static void add_up_functions(struct summarizer *summarizer)
{
	struct call_summary *out = summarizer->out;
	struct piece_function *functions =
		out->functions.at + out->functions.count - summarizer->piece.function_count;
	for (size_t i = 1; i < summarizer->nodes.count; i++) {
		const struct piece_node *node = &summarizer->nodes.at[i];
		struct piece_function *function = &functions[node->function_at];
		function->calls += node->calls;
		cost_add(&function->self, node->cost);
		if (!summarizer->states.at[i].is_recursive)
			cost_add(&function->outermost, node->cost);
		if (node->parent)
			cost_subtract(
				&functions[summarizer->nodes.at[node->parent].function_at].self,
				node->cost);
		else
			cost_add(&summarizer->piece.cost, node->cost);
	}
}

/* `transfer` is NULL at the end of a stretch. */
static void end_piece(struct summarizer *summarizer, const struct transfer *transfer)
{
	struct call_summary *out = summarizer->out;
	struct piece *piece = &summarizer->piece;
	add_up_functions(summarizer);
	piece->node_count = summarizer->nodes.count - 1;
	piece->frame_count = summarizer->frames.count;
	piece->ends_stretch = !transfer;
	if (transfer)
		piece->transfer = *transfer;
	array_append(&out->nodes, summarizer->nodes.at + 1, piece->node_count);
	array_append(&out->frames, summarizer->frames.at, piece->frame_count);
	array_add(&out->pieces, *piece);
	begin_piece(summarizer);
}

static __attribute__((noinline)) void follow_by_plan(struct summarizer *summarizer,
						     const struct transfer *transfer)
{
	struct move move;
	if (stack_plan(summarizer->frames.at, summarizer->frames.count, transfer, &move) !=
	    PLAN_MADE) {
		end_piece(summarizer, transfer);
		return;
	}
	while (move.closes--)
		leave(summarizer, &summarizer->frames.at[--summarizer->frames.count], transfer);
	for (unsigned i = 0; i < move.open_count; i++) {
		uint32_t parent =
			summarizer->frames.count ? array_last(&summarizer->frames)->node : 0;
		struct frame *frame = array_add(&summarizer->frames, move.opens[i]);
		frame->node = child_of(summarizer, parent, frame->function);
	}
}

/* Field by field: a whole structure would be put together first, and stall being copied. */
static inline void open_at(struct summarizer *summarizer, struct frame *frame, uint32_t parent,
			   const struct transfer *transfer, enum frame_role role,
			   uint64_t return_ip)
{
	frame->function = callee_at(&transfer->to);
	frame->return_ip = return_ip;
	frame->first_idx = transfer->first;
	frame->first_tsc = transfer->tsc;
	frame->flags = role == FRAME_TAIL ? CALL_TAIL : 0;
	frame->role = role;
	frame->is_resolver = false;
	frame->node = child_of(summarizer, parent, frame->function);
}

static inline bool returns_from(const struct transfer *transfer, const struct frame *frame)
{
	return transfer->kind == TRANSFER_RETURN && frame->role == FRAME_CALLED &&
	       frame->return_ip == transfer->to.ip;
}

static inline bool is_plain_jump_to_entry(const struct transfer *transfer)
{
	return (transfer->kind == TRANSFER_JUMP || transfer->kind == TRANSFER_INDIRECT_JUMP) &&
	       transfer->to.flags == SITE_ENTRY;
}

/* Nearly all transfers are a call, perhaps through a stub or ending in tail calls, and its
 * return. These do what their plans would. Returns the first transfer that is none of them. */
static const struct transfer *follow_plain(struct summarizer *summarizer,
					   const struct transfer *transfer,
					   const struct transfer *end)
{
	struct frame *frames = summarizer->frames.at, *above = frames + summarizer->frames.count;
	const struct frame *limit = frames + summarizer->frames.capacity;
	for (; transfer < end && above < limit; transfer++) {
		if (transfer->kind == TRANSFER_CALL) {
			open_at(summarizer, above, above > frames ? above[-1].node : 0, transfer,
				FRAME_CALLED, transfer->back_ip);
			above++;
			continue;
		}
		if (above == frames)
			break;
		struct frame *top = above - 1, *base = top;
		if (likely(returns_from(transfer, top))) {
			leave(summarizer, --above, transfer);
			continue;
		}
		bool is_in_chain = top->function == transfer->to.function;
		while (base->role == FRAME_TAIL)
			is_in_chain |= (--base)->function == transfer->to.function;

		if (returns_from(transfer, base)) {
			while (above > base)
				leave(summarizer, --above, transfer);
		} else if (!is_plain_jump_to_entry(transfer) || base->role != FRAME_CALLED ||
			   top->is_resolver || is_in_chain) {
			break;
		} else if (top->function) {
			open_at(summarizer, above++, top->node, transfer, FRAME_TAIL, 0);
		} else {
			open_at(summarizer, top, top->node, transfer, FRAME_CALLED, top->return_ip);
		}
	}
	summarizer->frames.count = above - frames;
	return transfer;
}

/* The calls that hold a stretch's first or last instruction must reach the stitcher open. */
static void summarize_stretch(struct summarizer *summarizer, const struct flow *flow,
			      const struct flow_stretch *stretch)
{
	const struct transfer *transfers = flow->transfers.at + stretch->first_transfer;
	size_t count = stretch->transfer_count, i = 0;
	size_t inner_end =
		BISECT(at, count, transfers[at].first == stretch->first + stretch->count);
	for (; i < count && transfers[i].first == stretch->first; i++)
		end_piece(summarizer, &transfers[i]);
	while (i < inner_end &&
	       (i = follow_plain(summarizer, transfers + i, transfers + inner_end) - transfers) <
		       inner_end)
		follow_by_plan(summarizer, &transfers[i++]);
	for (; i < count; i++)
		end_piece(summarizer, &transfers[i]);
	end_piece(summarizer, NULL);
}

void summarize(struct summarizer *summarizer, const struct flow *flow, struct call_summary *out)
{
	summarizer->out = out;
	out->pieces.count = out->nodes.count = out->functions.count = out->frames.count = 0;
	array_reserve(&out->functions, 0);
	array_reserve(&summarizer->frames, 0);
	begin_piece(summarizer);
	array_each(stretch, &flow->stretches)
		summarize_stretch(summarizer, flow, stretch);
}
