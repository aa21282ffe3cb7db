#include "ui/minimap.h"

/* Steps of equal size would leave all but one burst of work in the faintest shade. */
static const char *shade(const struct activity *activity, uint64_t instructions)
{
	if (!instructions)
		return "·";
	double share = (double)instructions / activity->busiest;
	return share > 0.75 ? "█" : share > 0.25 ? "▓" : share > 0.03 ? "▒" : "░";
}

static struct error *refresh(struct activity *activity, struct ui *ui, size_t slices)
{
	uint32_t thread = ui->selection.step.at.thread;
	if (activity->count == slices && activity->thread->thread == thread)
		return NULL;

	activity_deinit(activity);
	struct error *err = activity_init(activity, ui->index, thread, slices);
	if (err)
		activity_deinit(activity);
	return err;
}

static size_t selected_slice(const struct activity *activity, const struct ui *ui)
{
	return activity_slice(activity, step_tsc(&ui->selection.step), ui->selection.step.at.idx);
}

struct error *minimap_step(struct activity *activity, struct ui *ui, enum direction direction,
			   struct place *out)
{
	TRY(refresh(activity, ui, activity->count ?: 1));
	*out = place_of_insn(activity->thread->thread, 0);
	return activity_leave_slice(activity, ui->index, selected_slice(activity, ui), direction,
				    &out->idx);
}

struct error *minimap_draw(struct activity *activity, struct ui *ui, struct area area)
{
	if (!area.rows)
		return NULL;
	TRY(refresh(activity, ui, area.rows));

	/* A gap takes the left cell and the marker the right, so that neither hides the other. */
	size_t here = selected_slice(activity, ui);
	for (size_t i = 0; i < activity->count; i++) {
		const struct slice *slice = &activity->slices[i];
		const char *busy = shade(activity, slice->instructions);
		struct pen pen = pen_at(area, i);
		pen_put(&pen, slice->has_gap ? ROLE_GAP : ROLE_ACTIVITY,
			slice->has_gap ? "!" : busy);
		pen_put(&pen, i == here ? ROLE_PLACE : ROLE_ACTIVITY, i == here ? "◀" : busy);
	}
	if (index_is_partial(ui->index)) {
		area.rows++; /* the rule below */
		struct pen pen = pen_at(area, area.rows - 1);
		pen_put(&pen, ROLE_WARNING, "↓↓");
	}
	return NULL;
}
