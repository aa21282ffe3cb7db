/* ui/listing.h: a thread as the rows of the instruction view.
 *
 * A row is an instruction, an error, an event, or all the events of one pause.
 */
#ifndef UI_LISTING_H
#define UI_LISTING_H

#include "ui/scroller.h"

enum { MOST_IN_PAUSE = 10 };

struct listing_row {
	struct step steps[MOST_IN_PAUSE];
	unsigned count;

	/* An instruction has a heading if either of these holds. */
	bool enters_function;
	bool enters_line; /* only while source lines are shown */
};

extern const struct list listing;

/* The row that holds `step`. */
MUST_CHECK struct error *listing_row_of(struct ui *ui, const struct step *step,
					struct listing_row *out);

/* In ticks. The parts can overlap. */
struct pause {
	uint64_t whole, off_cpu, emulator;
};

/* False unless the row is a pause whose beginning and end both have a time. */
bool listing_pause(const struct listing_row *row, struct pause *out);

#endif
