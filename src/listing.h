/* src/listing.h: a thread's steps as rows of a table. */
#ifndef SRC_LISTING_H
#define SRC_LISTING_H

#include "src/table.h"
#include "storage/steps.h"

struct listing;

/* Add the columns that `names` lists, with commas, to `table`. NULL gives the usual ones, which
 * also show errors and events. It borrows `index` and `table`. */
MUST_CHECK struct error *listing_create(struct index *index, uint32_t thread, const char *names,
					struct table *table, struct listing **out);
void listing_destroy(struct listing *listing);
DEFINE_CLEANUP(struct listing *, listing_destroy)

MUST_CHECK struct error *listing_add(struct listing *listing, const struct step *step);

/* Add the `count` instructions beyond the one that was just added, as steps_alike allows. */
MUST_CHECK struct error *listing_add_alike(struct listing *listing, enum direction direction,
					   unsigned count);

#endif
