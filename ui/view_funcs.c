/* ui/view_funcs.c: the flat profile, and the merged call tree. */
#include "decode/names/source.h"
#include "ui/edit.h"
#include "ui/funcs.h"
#include "ui/ranks_draw.h"

enum {
	MOST_FOLLOWED_DEPTH = 1000,

	/* A new tree is unfolded where a path has over a quarter of the instructions. */
	UNFOLDED_PARTS = 4,
	UNFOLDED_DEPTH = 12,
};

struct funcs {
	struct ranks ranks;
	struct catalogue catalogue; /* empty until the view is first opened */
	bool has_one_thread, has_order;
	uint32_t thread;	   /* that the outlines cover */
	struct outline flat, tree; /* each is made when it is first needed */
	struct place followed;

	/* What the user chose in a partial index, in terms that hold in the whole. */
	bool has_kept_function;
	uint32_t kept_image;
	uint64_t kept_offset;
	struct words kept_hidden;
};

static struct funcs *funcs_of(const struct ui *ui)
{
	return ui->states[VIEW_FUNCS];
}

static void forget_outlines(struct funcs *funcs)
{
	scroller_deinit(&funcs->ranks.scroller);
	funcs->ranks.outline = NULL;
	outline_deinit(&funcs->flat);
	outline_deinit(&funcs->tree);
}

static void deinit(void *state)
{
	struct funcs *funcs = state;
	forget_outlines(funcs);
	ranks_deinit(&funcs->ranks);
	catalogue_deinit(&funcs->catalogue);
	words_deinit(&funcs->kept_hidden);
}

uint32_t funcs_thread(const struct ui *ui)
{
	return funcs_of(ui)->thread;
}

static void unfold_busy_paths(struct outline *tree)
{
	uint64_t least = tree->totals.at->total_insns / UNFOLDED_PARTS;
	for (uint32_t i = 1; i < tree->nodes.count && tree->nodes.at[i].depth <= UNFOLDED_DEPTH;
	     i++)
		outline_set_open(tree, i, tree->totals.at[i].total_insns > least);
}

struct error *funcs_tree(struct ui *ui, const struct outline **out)
{
	struct funcs *funcs = funcs_of(ui);
	if (!funcs->tree.nodes.count) {
		struct call_tree calls;
		TRY(profile_tree(ui->index, &calls));
		ranking_tree(&funcs->tree, &funcs->catalogue, calls, funcs->thread);
		unfold_busy_paths(&funcs->tree);
	}
	*out = &funcs->tree;
	return NULL;
}

static struct error *show_outline(struct ui *ui)
{
	struct funcs *funcs = funcs_of(ui);
	bool is_flat = funcs->ranks.shape == RANKS_FLAT;
	bool is_whole = funcs->thread == ALL_THREADS && !catalogue_hidden_count(&funcs->catalogue);
	const struct outline *tree = NULL;
	if (!is_flat || !is_whole)
		TRY(funcs_tree(ui, &tree));
	if (is_flat && !funcs->flat.nodes.count) {
		if (is_whole)
			ranking_flat(&funcs->flat, &funcs->catalogue);
		else
			ranking_flat_of(&funcs->flat, tree, funcs->thread);
	}
	ranks_show(&funcs->ranks, is_flat ? &funcs->flat : &funcs->tree);
	return NULL;
}

bool funcs_selected_idx(const struct ui *ui, uint64_t *idx)
{
	struct place at = ui->selection.step.at;
	uint64_t count = index_thread(ui->index, at.thread)->insn_count;
	*idx = count ? MIN(at.idx, count - 1) : 0;
	return count;
}

/* In the tree, as far down the selection's stack as it goes. */
static struct error *find_path(struct ui *ui, const struct call *innermost, uint64_t idx,
			       uint32_t *node)
{
	const struct funcs *funcs = funcs_of(ui);
	for (uint32_t depth = 0; depth <= MIN(innermost->depth, MOST_FOLLOWED_DEPTH); depth++) {
		struct call call;
		bool found;
		TRY(call_at_depth(ui->index, innermost->thread, idx, depth, &call, &found));
		if (!found || catalogue_hides(&funcs->catalogue, call.function))
			continue;
		uint32_t child = outline_child_named(&funcs->tree, *node, call.function);
		if (!child)
			break;
		*node = child;
	}
	return NULL;
}

/* The node for the selected instruction, or for its nearest visible caller; 0 if there is none. */
static struct error *find_selection(struct ui *ui, uint32_t *node)
{
	const struct funcs *funcs = funcs_of(ui);
	uint64_t idx;
	struct call call;
	*node = 0;
	if (!funcs_selected_idx(ui, &idx))
		return NULL;
	TRY(call_at(ui->index, ui->selection.step.at.thread, idx, &call));
	if (funcs->ranks.shape == RANKS_TREE)
		return find_path(ui, &call, idx, node);

	bool found = true;
	for (int i = 0; i < MOST_FOLLOWED_DEPTH && found && call.depth &&
			catalogue_hides(&funcs->catalogue, call.function);
	     i++)
		TRY(call_at_depth(ui->index, call.thread, idx, call.depth - 1, &call, &found));
	*node = outline_child_named(&funcs->flat, 0, call.function);
	return NULL;
}

/* Show the outline afresh, with the cursor on `function` if it is there. */
static struct error *show_at(struct ui *ui, uint32_t function)
{
	struct ranks *ranks = &funcs_of(ui)->ranks;
	uint32_t node;
	TRY(show_outline(ui));
	TRY(find_selection(ui, &node));
	if (function != NO_FUNCTION && ranks->outline->nodes.at[node].function != function)
		node = outline_largest_of(ranks->outline, function);
	return ranks_select(ranks, ui, node);
}

static struct error *rebuild_at(struct ui *ui, uint32_t function)
{
	struct funcs *funcs = funcs_of(ui);
	forget_outlines(funcs);
	funcs->thread = funcs->has_one_thread ? ui->selection.step.at.thread : ALL_THREADS;
	return show_at(ui, function);
}

static void choose_usual_order(struct ranks *ranks)
{
	ranks->measure = (ranks->by_time ? BY_SELF_TIME : BY_SELF_INSNS) +
			 (ranks->shape == RANKS_TREE ? BY_TOTAL_INSNS - BY_SELF_INSNS : 0);
	ranks->is_reversed = false;
}

static struct error *load(struct ui *ui)
{
	struct funcs *funcs = funcs_of(ui);
	TRY(catalogue_init(&funcs->catalogue, ui->index));
	array_each(name, &funcs->kept_hidden.list)
		array_each(object, &funcs->catalogue.objects)
			object->is_hidden |= !strcmp(object->name, *name);
	if (funcs->has_order)
		return NULL;
	funcs->has_order = true;
	funcs->ranks.by_time = ranks_by_time(ui);
	choose_usual_order(&funcs->ranks);
	return NULL;
}

void funcs_keep(struct ui *ui, uint32_t function)
{
	struct funcs *funcs = funcs_of(ui);
	const struct function_row *row = catalogue_row(&funcs->catalogue, function);
	if (!row || funcs->has_kept_function)
		return;
	funcs->has_kept_function = true;
	funcs->kept_image = row->image;
	funcs->kept_offset = row->offset;
}

static void shed(struct ui *ui)
{
	struct funcs *funcs = funcs_of(ui);
	if (funcs->ranks.outline)
		funcs_keep(ui, ranks_function(&funcs->ranks));
	array_each(object, &funcs->catalogue.objects)
		if (object->is_hidden)
			words_add(&funcs->kept_hidden, object->name);
	forget_outlines(funcs);
	catalogue_deinit(&funcs->catalogue);
	funcs->catalogue = (struct catalogue){ 0 };
}

static uint32_t kept_function(const struct ui *ui)
{
	const struct funcs *funcs = funcs_of(ui);
	for (uint32_t i = 0; funcs->has_kept_function && i < ui->functions.count; i++)
		if (ui->functions.rows[i].image == funcs->kept_image &&
		    ui->functions.rows[i].offset == funcs->kept_offset)
			return i;
	return NO_FUNCTION;
}

struct error *funcs_resume(struct ui *ui, enum action_id opener)
{
	uint32_t function = kept_function(ui);
	TRY(ui_open_view(ui, VIEW_FUNCS));
	bool is_chosen = function != NO_FUNCTION && function == ranks_function(ui_state(ui));
	return is_chosen ? actions[opener].run(ui, NULL) : NULL;
}

/* The cursor stays where the user left it, unless the selection has moved since. */
static struct error *follow(struct ui *ui)
{
	struct funcs *funcs = funcs_of(ui);
	struct place at = ui->selection.step.at;
	bool has_moved = place_compare(at, funcs->followed);
	uint32_t kept = kept_function(ui);
	funcs->has_kept_function = false;
	funcs->followed = at;
	if (!funcs->catalogue.count)
		TRY(load(ui));
	TRY(ranks_heed_yardstick(ui));
	if (!funcs->ranks.outline || (funcs->has_one_thread && funcs->thread != at.thread))
		return rebuild_at(ui, kept);

	uint32_t node = 0;
	if (has_moved)
		TRY(find_selection(ui, &node));
	return node ? ranks_select(&funcs->ranks, ui, node) : NULL;
}

bool funcs_shows(struct ui *ui, const struct step *step)
{
	(void)ui;
	return step_is_insn(step) || !step->note.is_error;
}

DEFINE_ACTION(show_funcs)
{
	return ui_open_view(ui, VIEW_FUNCS);
}

static struct error *need_profile(const struct ui *ui)
{
	return funcs_of(ui)->catalogue.count
		       ? NULL
		       : error_new(ERROR_FAILED, "the profile cannot be read");
}

DEFINE_ACTION(funcs_tree)
{
	struct ranks *ranks = &funcs_of(ui)->ranks;
	TRY(need_profile(ui));
	uint32_t function = ranks_function(ranks);
	scroller_deinit(&ranks->scroller);
	ranks->outline = NULL;
	ranks->shape = ranks->shape == RANKS_TREE ? RANKS_FLAT : RANKS_TREE;
	choose_usual_order(ranks);
	return show_at(ui, function);
}

DEFINE_ACTION(funcs_threads)
{
	struct funcs *funcs = funcs_of(ui);
	TRY(need_profile(ui));
	funcs->has_one_thread = !funcs->has_one_thread;
	return rebuild_at(ui, ranks_function(&funcs->ranks));
}

struct error *funcs_chosen(struct ui *ui, uint32_t *function)
{
	*function = ranks_function(ui_state(ui));
	return catalogue_row(&funcs_of(ui)->catalogue, *function)
		       ? NULL
		       : error_new(ERROR_USAGE, "select a function first");
}

/* Hide the objects with `part` in their names, or show them if they all are hidden. */
static struct error *toggle_objects(struct catalogue *catalogue, const char *part)
{
	size_t named = 0, shown = 0;
	array_each(object, &catalogue->objects) {
		named += strstr(object->name, part) != NULL;
		shown += strstr(object->name, part) && !object->is_hidden;
	}
	array_each(object, &catalogue->objects)
		if (strstr(object->name, part))
			object->is_hidden = shown;
	return named ? NULL : error_new(ERROR_USAGE, "no object has '%s' in its name", part);
}

DEFINE_ACTION(funcs_hide)
{
	struct funcs *funcs = funcs_of(ui);
	uint32_t function = ranks_function(&funcs->ranks);
	if (argument) {
		TRY(toggle_objects(&funcs->catalogue, argument));
	} else {
		TRY(funcs_chosen(ui, &function));
		catalogue_object(&funcs->catalogue, function)->is_hidden = true;
	}
	if (catalogue_hidden_count(&funcs->catalogue))
		ui_say(ui, ROLE_MESSAGE, "hidden code counts as its caller's · %s shows it again",
		       UI_KEY(ui, funcs_libraries));
	return rebuild_at(ui, function);
}

DEFINE_ACTION(funcs_libraries)
{
	struct funcs *funcs = funcs_of(ui);
	TRY(need_profile(ui));
	bool hides = !catalogue_hidden_count(&funcs->catalogue);
	array_each(object, &funcs->catalogue.objects)
		object->is_hidden = hides && object_is_library(object);
	if (hides && !catalogue_hidden_count(&funcs->catalogue))
		ui_say(ui, ROLE_MESSAGE, "no library ran · %s hides the selected function's object",
		       UI_KEY(ui, funcs_hide));
	return rebuild_at(ui, ranks_function(&funcs->ranks));
}

struct error *funcs_edit(struct ui *ui)
{
	uint32_t function;
	TRY(funcs_chosen(ui, &function));
	const struct function_row *row = catalogue_row(&funcs_of(ui)->catalogue, function);
	const struct source_row *first =
		source_at(profile_code_of(ui->index, row)->image, row->offset);
	if (!first)
		return error_new(ERROR_USAGE, "no source line is known for %s", row->name);
	return edit_file(ui, first->file->path, first->line);
}

static void filter_words(struct ui *ui, struct words *words)
{
	array_each(object, &funcs_of(ui)->catalogue.objects)
		words_add(words, object->name);
}

static struct error *draw(struct ui *ui, struct area area)
{
	struct funcs *funcs = funcs_of(ui);
	return ranks_draw(&funcs->ranks, ui, area,
			  funcs->ranks.shape == RANKS_TREE ? "Call tree" : "Functions",
			  funcs->thread);
}

const struct view view_funcs = {
	.state_size = sizeof(struct funcs),
	.deinit = deinit,
	.follow = follow,
	.draw = draw,
	.move = ranks_move,
	.shows = funcs_shows,
	.search = ranks_search,
	.filter = ranks_filter,
	.filter_words = filter_words,
	.edit = funcs_edit,
	.shed = shed,
};
