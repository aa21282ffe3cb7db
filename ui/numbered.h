/* ui/numbered.h: a list for the scroller whose rows are a range of numbers. */
#ifndef UI_NUMBERED_H
#define UI_NUMBERED_H

#include "ui/scroller.h"

struct numbered {
	uint64_t at;
	uint64_t first, end;
};

/* Select the number nearest to `at` in a range, which may be empty and may have changed. */
MUST_CHECK struct error *numbered_select(struct scroller *scroller, struct ui *ui, uint64_t at,
					 uint64_t first, uint64_t end);

/* 0 for no row. */
static inline uint64_t numbered_at(const void *row)
{
	return row ? ((const struct numbered *)row)->at : 0;
}

#endif
