/* storage/image_rows.h: the `images` table: the files that decoding needed, and how it fared. */
#ifndef STORAGE_IMAGE_ROWS_H
#define STORAGE_IMAGE_ROWS_H

#include "decode/trace/recording.h"
#include "storage/db.h"

/* Create and fill the table, once everything has been decoded. */
MUST_CHECK struct error *image_rows_write(const struct recording *recording, struct db *db);

/* ERROR_STALE if any of those files has changed, gone or turned up since. Otherwise, add what is
 * missing or in doubt to the recording's warnings. */
MUST_CHECK struct error *image_rows_check(struct recording *recording, struct db *db);

#endif
