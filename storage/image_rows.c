#include "storage/image_rows.h"

struct error *image_rows_write(const struct recording *recording, struct db *db)
{
	TRY(db_script(db, "CREATE TABLE images(image INTEGER PRIMARY KEY, path TEXT, embedded INT, "
			  "problem TEXT, fingerprint INT)"));
	array_each(each, &recording->images.all) {
		const struct image *image = *each;
		if (image->loaded)
			TRY(DB_RUN(db, NULL, "INSERT INTO images VALUES(?, ?, ?, ?, ?)",
				   value_integer(image->number), value_text(image->path),
				   value_integer(image->packed.count > 0),
				   value_text(image->problem),
				   value_integer(image_fingerprint(image))));
	}
	return NULL;
}

struct error *image_rows_check(struct recording *recording, struct db *db)
{
	const struct images *images = &recording->images;
	struct db_rows rows;
	TRY(db_run(db, &rows, "SELECT image, fingerprint FROM images", NULL, 0));
	while (rows.has_row) {
		uint64_t number = db_int(&rows, 0);
		if (number >= images->all.count ||
		    (uint64_t)db_int(&rows, 1) != image_fingerprint(images->all.at[number]))
			return error_new(ERROR_STALE,
					 "a program or library changed while it was being indexed");
		TRY(db_next(&rows));
	}
	return NULL;
}
