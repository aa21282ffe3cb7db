/* src/call_listing.h: a thread's calls as rows of a table. */
#ifndef SRC_CALL_LISTING_H
#define SRC_CALL_LISTING_H

#include "src/table.h"
#include "storage/index.h"
#include "storage/place.h"

/* Print `count` calls, from those that hold the instruction at `from`. `names` lists the columns,
 * with commas; NULL gives the usual ones. */
MUST_CHECK struct error *list_calls(struct index *index, struct place from,
				    enum direction direction, uint64_t count, const char *names,
				    struct table *table);

#endif
