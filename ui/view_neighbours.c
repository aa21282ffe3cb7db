/* ui/view_neighbours.c: the callers and callees of one function. */
#include "ui/funcs.h"
#include "ui/ranks_draw.h"

struct neighbours {
	struct ranks ranks;
	struct outline outline;
};

static void deinit(void *state)
{
	struct neighbours *neighbours = state;
	ranks_deinit(&neighbours->ranks);
	outline_deinit(&neighbours->outline);
}

static struct error *follow(struct ui *ui)
{
	const struct neighbours *neighbours = ui_state(ui);
	return neighbours->ranks.outline ? NULL : ui_open_view(ui, VIEW_FUNCS);
}

DEFINE_ACTION(funcs_neighbours)
{
	uint32_t function;
	const struct outline *tree;
	TRY(funcs_chosen(ui, &function));
	TRY(funcs_tree(ui, &tree));

	struct neighbours *neighbours = ui->states[VIEW_NEIGHBOURS];
	bool by_time = ranks_by_time(ui);
	deinit(neighbours);
	neighbours->ranks = (struct ranks){
		.shape = RANKS_NEIGHBOURS,
		.measure = by_time ? BY_TOTAL_TIME : BY_TOTAL_INSNS,
		.by_time = by_time,
	};
	ranking_neighbours(&neighbours->outline, tree, function);
	ranks_show(&neighbours->ranks, &neighbours->outline);
	TRY(ui_open_view(ui, VIEW_NEIGHBOURS));
	return ranks_select(&neighbours->ranks, ui, NEIGHBOURS_CENTRE);
}

static struct error *draw(struct ui *ui, struct area area)
{
	struct neighbours *neighbours = ui_state(ui);
	const struct outline *outline = &neighbours->outline;
	CLEANUP(free)
	char *title = xasprintf(
		"Callers and callees of %.100s",
		catalogue_name(outline->catalogue, outline->nodes.at[NEIGHBOURS_CENTRE].function));
	return ranks_draw(&neighbours->ranks, ui, area, title, funcs_thread(ui));
}

static void shed(struct ui *ui)
{
	struct neighbours *neighbours = ui->states[VIEW_NEIGHBOURS];
	if (ui->view == VIEW_NEIGHBOURS)
		funcs_keep(ui, neighbours->outline.nodes.at[NEIGHBOURS_CENTRE].function);
	deinit(neighbours);
	*neighbours = (struct neighbours){ 0 };
}

static struct error *resume(struct ui *ui)
{
	return funcs_resume(ui, DO_funcs_neighbours);
}

const struct view view_neighbours = {
	.state_size = sizeof(struct neighbours),
	.deinit = deinit,
	.follow = follow,
	.draw = draw,
	.move = ranks_move,
	.search = ranks_search,
	.edit = funcs_edit,
	.shed = shed,
	.resume = resume,
};
