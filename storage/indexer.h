/* storage/indexer.h: decode a whole recording into an empty database. */
#ifndef STORAGE_INDEXER_H
#define STORAGE_INDEXER_H

#include "decode/trace/recording.h"
#include "storage/db.h"
#include "storage/index.h"

/* The result is the same for any number of workers, but for the statistics in `meta`. With
 * `first_part_bytes` it stops after that part, and `complete` is 0. */
MUST_CHECK struct error *indexer_run(const struct recording *recording, struct db *db,
				     const struct index_options *options);

#endif
