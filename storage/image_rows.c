#include "storage/image_rows.h"

#include "base/number.h"
#include "base/text.h"

enum { MOST_MISSING_LISTED = 10, MOST_DOUBTFUL_NAMED = 3 };

static const char *status_of(const struct image *image, bool is_generated)
{
	if (is_generated)
		return "generated";
	return image->problem ? "missing" : image->code.doubt ? "doubtful" : "found";
}

/* The decoder reads a little past the end of generated code, so asking for anonymous memory does
 * not show that any of it is missing. Only an error does. */
static struct error *check_generated(const struct image *image, struct db *db, bool *out)
{
	*out = image->kind == IMAGE_GENERATED;
	if (image->kind != IMAGE_ANONYMOUS || !image->problem)
		return NULL;
	struct db_rows rows;
	TRY(DB_RUN(db, &rows,
		   "SELECT NOT EXISTS(SELECT 1 FROM errors"
		   " WHERE name = 'pte_nomap' AND instr(message, ?))",
		   value_text(image->problem)));
	*out = db_int(&rows, 0);
	return db_next(&rows);
}

/* Whether the file was written since it was mapped, which spoils its fingerprint on purpose. */
static bool has_changed(const struct image *image)
{
	const struct image_source *code = &image->code;
	struct stat now;
	return code->file.bytes.size && code->origin && image->kind != IMAGE_JITDUMP &&
	       !stat(code->origin, &now) && now.st_ino == code->file.status.st_ino &&
	       file_fingerprint(&now) != file_fingerprint(&code->file.status);
}

static struct error *write_row(struct image *image, struct db *db)
{
	bool is_generated;
	TRY(check_generated(image, db, &is_generated));
	struct debug_key key = image_debug_key(image);
	struct build_id_text id = build_id_format(&key.build_id);
	return DB_RUN(
		db, NULL, "INSERT INTO images VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
		value_integer(image->number), value_text(image->path),
		value_text(key.build_id.size ? id.text : NULL),
		value_text(status_of(image, is_generated)), value_integer(image->packed.count > 0),
		value_text(image->code.origin), value_text(is_generated ? NULL : image->problem),
		value_text(image->code.doubt),
		value_text(image->sought_debug ? image->debug.origin : NULL), value_text(key.link),
		value_integer(image_fingerprint(image, &key) + has_changed(image)));
}

struct error *image_rows_write(const struct recording *recording, struct db *db)
{
	TRY(db_script(db, "CREATE TABLE images(image INTEGER PRIMARY KEY, path TEXT, build_id TEXT,"
			  " status TEXT, embedded INT, source TEXT, problem TEXT, doubt TEXT,"
			  " debug_file TEXT, debuglink TEXT, fingerprint INT)"));
	array_each(image, &recording->images.all)
		if ((*image)->loaded)
			TRY(write_row(*image, db));
	return NULL;
}

static struct error *check_fingerprints(const struct images *images, struct db *db)
{
	struct db_rows rows;
	TRY(db_run(db, &rows, "SELECT image, fingerprint, build_id, debuglink FROM images", NULL,
		   0));
	while (rows.has_row) {
		uint64_t number = db_int(&rows, 0);
		struct debug_key key = { build_id_parse(db_text(&rows, 2)),
					 db_is_null(&rows, 3) ? NULL : db_text(&rows, 3) };
		if (number >= images->all.count ||
		    (uint64_t)db_int(&rows, 1) != image_fingerprint(images->all.at[number], &key))
			return error_new(ERROR_STALE,
					 "a program or library changed while it was being indexed");
		TRY(db_next(&rows));
	}
	return NULL;
}

static void advise(struct recording *recording, const bool *lacks)
{
	if (lacks[IMAGE_FILE] || lacks[IMAGE_VDSO])
		recording_warn(
			recording,
			"to get the missing files, run 'ptscope pack FILE -o OUT' where this "
			"was recorded and open OUT; or run 'perf archive FILE' there and put "
			"FILE.tar.bz2 beside FILE; or give --sysroot");
	if (lacks[IMAGE_KERNEL] || lacks[IMAGE_MODULE] || lacks[IMAGE_KERNEL_SYMBOL])
		recording_warn(recording, "to get the kernel's code, record with 'perf record "
					  "--kcore' and send the whole folder");
	if (lacks[IMAGE_JITDUMP])
		recording_warn(recording, "to use a jitdump from elsewhere, put it at its recorded "
					  "path under a folder, and give that as --sysroot");
	if (lacks[IMAGE_ANONYMOUS])
		recording_warn(recording,
			       "to get generated code, have the runtime write a jitdump; "
			       "a perf map gives only names");
}

/* Programs and libraries come first: they are what the sender can still supply. */
static struct error *warn_of_missing(struct recording *recording, struct db *db)
{
	struct db_rows rows;
	TRY(db_run(db, &rows,
		   "SELECT image, path, ifnull('build id ' || build_id, 'no build id'), problem"
		   " FROM images WHERE status = 'missing' ORDER BY path GLOB '*.ko*', image",
		   NULL, 0));
	bool lacks[IMAGE_KERNEL_SYMBOL + 1] = { false };
	uint64_t count = 0;
	while (rows.has_row) {
		struct image *image = recording->images.all.at[db_int(&rows, 0)];
		image->was_missing = lacks[image->kind] = true;
		if (++count <= MOST_MISSING_LISTED)
			recording_warn(recording, "missing %s (%s): %s", db_text(&rows, 1),
				       db_text(&rows, 2), db_text(&rows, 3));
		TRY(db_next(&rows));
	}
	if (count > MOST_MISSING_LISTED)
		recording_warn(recording,
			       "missing %s more; ptscope sql FILE 'SELECT * FROM images' lists all",
			       format_count(count - MOST_MISSING_LISTED).text);
	advise(recording, lacks);
	return NULL;
}

/* One warning for each reason. */
static struct error *warn_of_doubts(struct recording *recording, struct db *db)
{
	struct db_rows rows;
	TRY(db_run(db, &rows,
		   "SELECT image, doubt, row_number() OVER (PARTITION BY doubt ORDER BY image),"
		   " count(*) OVER (PARTITION BY doubt) FROM images WHERE status = 'doubtful'"
		   " ORDER BY doubt, image",
		   NULL, 0));
	DEINIT(text_deinit) struct text names = { 0 };
	while (rows.has_row) {
		int64_t position = db_int(&rows, 2), count = db_int(&rows, 3);
		if (position <= MOST_DOUBTFUL_NAMED)
			text_printf(&names, "%s%s", position > 1 ? ", " : "",
				    image_name(recording->images.all.at[db_int(&rows, 0)]));
		if (position == count) {
			if (count > MOST_DOUBTFUL_NAMED)
				text_printf(&names, " and %s more",
					    format_count(count - MOST_DOUBTFUL_NAMED).text);
			recording_warn(recording, "%s may not be the code that ran: %s",
				       text_string(&names), db_text(&rows, 1));
			names.length = 0;
		}
		TRY(db_next(&rows));
	}
	return NULL;
}

struct error *image_rows_check(struct recording *recording, struct db *db)
{
	TRY(check_fingerprints(&recording->images, db));
	TRY(warn_of_missing(recording, db));
	return warn_of_doubts(recording, db);
}
