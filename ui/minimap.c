#include "ui/minimap.h"

static const char *shade(const struct activity *activity, uint64_t instructions)
{
	static const char *const shades[] = { "░", "▒", "▓", "█" };
	if (!instructions)
		return "·";
	return shades[(unsigned __int128)(instructions - 1) * ARRAY_LEN(shades) /
		      activity->busiest];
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

struct error *minimap_draw(struct activity *activity, struct ui *ui, struct area area)
{
	if (!area.rows)
		return NULL;
	TRY(refresh(activity, ui, area.rows));

	/* A gap takes the left cell and the marker the right, so that neither hides the other. */
	const struct step *step = &ui->selection.step;
	size_t here = activity_slice(activity, step_tsc(step), step->at.idx);
	for (size_t i = 0; i < activity->count; i++) {
		const struct slice *slice = &activity->slices[i];
		const char *busy = shade(activity, slice->instructions);
		struct pen pen = pen_at(area, i);
		pen_put(&pen, slice->has_gap ? ROLE_GAP : ROLE_ACTIVITY,
			slice->has_gap ? "!" : busy);
		pen_put(&pen, i == here ? ROLE_PLACE : ROLE_ACTIVITY, i == here ? "◀" : busy);
	}
	return NULL;
}
