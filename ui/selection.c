#include "ui/selection.h"

static const char mark_names[MARK_COUNT + 1] =
	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

void selection_set(struct selection *selection, const struct step *step)
{
	selection->step = *step;
	selection->has_step = true;
	selection->depth = ANY_DEPTH;
	selection->anchor = (struct mark){ true, step->at, step_tsc(step) };
}

struct error *selection_seek(struct selection *selection, struct index *index, struct place at)
{
	struct step step;
	bool found;
	TRY(step_seek(index, at, &step, &found));
	if (!found)
		step = (struct step){ .at = place_first(at.thread) };
	selection_set(selection, &step);
	selection->has_step = found;
	return NULL;
}

void selection_remember(struct selection *selection, enum view_id view)
{
	struct visit *visits = selection->visits;
	size_t count = selection->next_visit;
	if (count && !place_compare(visits[count - 1].at, selection->step.at) &&
	    visits[count - 1].depth == selection->depth)
		count--;
	if (count == MOST_JUMPS)
		memmove(visits, visits + 1, --count * sizeof(*visits));
	visits[count++] = (struct visit){ selection->step.at, view, selection->depth };
	selection->visit_count = selection->next_visit = count;
}

bool selection_travel(struct selection *selection, enum direction direction, struct visit *visit)
{
	size_t here = selection->next_visit;
	if (direction == BACKWARD ? here == 0 : here + 1 >= selection->visit_count)
		return false;
	selection->visits[here] = *visit;
	selection->visit_count = MAX(selection->visit_count, here + 1);
	selection->next_visit += direction;
	*visit = selection->visits[selection->next_visit];
	return true;
}

struct mark *selection_mark(struct selection *selection, const char *name)
{
	const char *letter = strlen(name) == 1 ? strchr(mark_names, *name) : NULL;
	return letter ? &selection->marks[letter - mark_names] : NULL;
}

char selection_mark_name(const struct selection *selection, const struct mark *mark)
{
	return mark_names[mark - selection->marks];
}
