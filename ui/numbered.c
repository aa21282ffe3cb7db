#include "ui/numbered.h"

static struct error *step_number(struct ui *ui, void *row, enum direction direction, bool *moved)
{
	(void)ui;
	struct numbered *number = row;
	*moved = direction == FORWARD ? number->at + 1 < number->end : number->at > number->first;
	number->at += *moved ? direction : 0;
	return NULL;
}

static struct error *end_number(struct ui *ui, void *row, enum direction direction)
{
	(void)ui;
	struct numbered *number = row;
	number->at = direction == FORWARD ? number->end - 1 : number->first;
	return NULL;
}

static int compare_numbers(const void *a, const void *b)
{
	return COMPARE(numbered_at(a), numbered_at(b));
}

static const struct list numbers = {
	.row_size = sizeof(struct numbered),
	.step = step_number,
	.end = end_number,
	.compare = compare_numbers,
};

struct error *numbered_select(struct scroller *scroller, struct ui *ui, uint64_t at, uint64_t first,
			      uint64_t end)
{
	if (first == end)
		return scroller_select(scroller, ui, &numbers, NULL);
	return scroller_select(scroller, ui, &numbers,
			       &(struct numbered){ CLAMP(at, first, end - 1), first, end });
}
