#include "storage/index.h"

#include "base/background.h"
#include "base/cache.h"
#include "decode/load/open.h"
#include "storage/chunk_calls.h"
#include "storage/image_rows.h"
#include "storage/index_file.h"
#include "storage/index_private.h"
#include "storage/indexer.h"
#include "storage/schema.h"

static struct error *check_meta(struct db *db, const char *key, int64_t expected)
{
	struct db_rows rows;
	TRY(DB_RUN(db, &rows, "SELECT value FROM meta WHERE key = ?", value_text(key)));
	if (rows.has_row && db_int(&rows, 0) == expected)
		return NULL;
	return error_new(ERROR_STALE, "the index is out of date");
}

static struct error *load_meta(struct index *index)
{
	struct db_rows rows;
	TRY(db_run(&index->db, &rows, "SELECT key, value FROM meta WHERE value IS NOT NULL", NULL,
		   0));
	while (rows.has_row) {
		array_add(&index->meta, { xstrdup(db_text(&rows, 0)), xstrdup(db_text(&rows, 1)) });
		TRY(db_next(&rows));
	}
	return NULL;
}

static struct error *load_threads(struct index *index)
{
	struct db_rows rows;
	TRY(db_run(&index->db, &rows, "SELECT * FROM threads ORDER BY thread", NULL, 0));
	while (rows.has_row) {
		array_add(&index->threads,
			  {
				  .thread = index->threads.count,
				  .pid = db_int(&rows, 1),
				  .tid = db_int(&rows, 2),
				  .comm = xstrdup(db_text(&rows, 3)),
				  .insn_count = db_int(&rows, 4),
				  .recovered_count = db_int(&rows, 5),
				  .first_tsc = db_int(&rows, 6),
				  .last_tsc = db_int(&rows, 7),
				  .error_count = db_int(&rows, 8),
				  .event_count = db_int(&rows, 9),
				  .insns_with_events = db_int(&rows, 10),
				  .translation_ticks = db_int(&rows, 11),
				  .failure = db_is_null(&rows, 12) ? NULL
								   : xstrdup(db_text(&rows, 12)),
			  });
		TRY(db_next(&rows));
	}
	return NULL;
}

static void unload(struct index *index)
{
	profile_destroy(index->profile);
	call_cache_destroy(index->calls);
	chunk_cache_destroy(index->chunks);
	array_each(entry, &index->meta) {
		free(entry->key);
		free(entry->value);
	}
	array_each(thread, &index->threads) {
		free((char *)thread->comm);
		free((char *)thread->failure);
	}
	array_deinit(&index->meta);
	array_deinit(&index->threads);
	tallies_deinit(&index->totals);
	db_deinit(&index->db);
	mapped_file_deinit(&index->file);
	*index = (struct index){ .recording = index->recording,
				 .path = index->path,
				 .options = index->options };
}

/* The database is open. */
static struct error *read_summaries(struct index *index)
{
	TRY(load_meta(index));
	TRY(load_threads(index));
	struct db_rows rows;
	TRY(db_run(&index->db, &rows, "SELECT max(number) + 1 FROM functions", NULL, 0));
	index->function_count = db_int(&rows, 0);
	index->chunks = chunk_cache_create(index);
	index->calls = call_cache_create(index);
	index->profile = profile_create();
	return tallies_init(&index->totals, index, ALL_THREADS);
}

static struct error *open_current(const struct recording *recording, const char *path,
				  struct mapped_file *file, struct db *db)
{
	TRY(index_file_open(path, recording, file, db));
	TRY(check_meta(db, "schema", SCHEMA_VERSION));
	TRY(check_meta(db, "complete", 1));
	return check_meta(db, "recording_fingerprint", recording->fingerprint);
}

/* What is open stays so unless the file is sound. */
static struct error *load(struct index *index, const char *path)
{
	DEINIT(mapped_file_deinit) struct mapped_file file = { 0 };
	DEINIT(db_deinit) struct db db = { 0 };
	TRY(open_current(index->recording, path, &file, &db));
	TRY(image_rows_check(index->recording, &db));
	unload(index);
	SWAP(index->file, file);
	SWAP(index->db, db);
	return read_summaries(index);
}

/* Whatever is wrong with an index, the remedy is a new one. */
static bool try_load(struct index *index, const char *path)
{
	CLEANUP(error_destroy) struct error *err = load(index, path);
	if (!err)
		index->path = xstrdup(path);
	return !err;
}

static bool is_current(const struct recording *recording, const char *path)
{
	DEINIT(mapped_file_deinit) struct mapped_file file = { 0 };
	DEINIT(db_deinit) struct db db = { 0 };
	CLEANUP(error_destroy) struct error *err = open_current(recording, path, &file, &db);
	return !err;
}

/* It reads only what stays the same while the index is open, so it can run in the background. */
static struct error *build_file(void *context, const struct progress *progress)
{
	const struct index *index = context;
	struct index_options options = { index->options.workers,
					 .by_libipt = index->options.by_libipt,
					 .progress = progress };
	DEINIT(index_draft_deinit) struct index_draft draft;
	TRY(index_draft_init(&draft, index->path, progress));
	if (draft.had_to_wait && !index->options.force && is_current(index->recording, index->path))
		return NULL;
	TRY(indexer_run(index->recording, &draft.db, &options));
	TRY(index_draft_publish(&draft));
	cache_trim();
	return NULL;
}

static struct error *build_first_part(struct index *index)
{
	unload(index);
	TRY(db_init(&index->db, ":memory:", SQLITE_OPEN_READWRITE));
	TRY(indexer_run(index->recording, &index->db, &index->options));
	index->own_warning_count = index->recording->warnings.count;
	TRY(image_rows_check(index->recording, &index->db));
	TRY(read_summaries(index));
	index->is_partial = true;
	index->building = background_start(build_file, index);
	return index->building ? NULL : error_errno("cannot start a thread");
}

static struct error *build(struct index *index)
{
	uint64_t part_bytes = index->options.first_part_bytes;
	if (part_bytes && recording_trace_bytes(index->recording) > part_bytes)
		return build_first_part(index);
	TRY(build_file(index, index->options.progress));
	TRY(load(index, index->path));
	index->was_built = true;
	return NULL;
}

struct error *index_open(const char *path, const struct index_options *options, struct index **out)
{
	CLEANUP(index_close) struct index *index = xcalloc(1, sizeof(*index));
	index->options = *options;
	TRY(recording_open(path, &options->images, &index->recording));

	DEINIT(index_paths_deinit) struct index_paths paths;
	index_paths_init(&paths, index->recording);
	const char *chosen = index_paths_choose(&paths);
	if (options->force || !(try_load(index, paths.beside) ||
				(chosen == paths.cached && try_load(index, chosen)))) {
		index->path = xstrdup(chosen);
		TRY(error_context(build(index), "cannot index '%s'", path));
	}
	*out = TAKE(index);
	return NULL;
}

void index_close(struct index *index)
{
	if (!index)
		return;
	error_destroy(background_end(index->building));
	unload(index);
	recording_close(index->recording);
	free(index->path);
	free(index);
}

bool index_is_partial(const struct index *index)
{
	return index->is_partial;
}

bool index_is_growing(struct index *index, uint64_t *done, uint64_t *total)
{
	*done = *total = 1;
	return index->building && background_is_running(index->building, done, total);
}

/* What was said of the code that the part needed is said again, of all the code. */
static struct error *load_whole(struct index *index)
{
	struct recording *recording = index->recording;
	while (recording->warnings.count > index->own_warning_count)
		free(recording->warnings.at[--recording->warnings.count]);
	return load(index, index->path);
}

struct error *index_become_whole(struct index *index, const struct progress *progress)
{
	enum { POLL_US = 5000 };
	if (!index->building)
		return index->is_partial
			       ? error_new(ERROR_FAILED, "only the beginning could be indexed")
			       : NULL;
	for (uint64_t done, total; index_is_growing(index, &done, &total); usleep(POLL_US))
		TRY(progress_report(progress, done, total));
	return error_context(background_end(TAKE(index->building)) ?: load_whole(index),
			     "cannot index the rest");
}

const struct recording *index_recording(const struct index *index)
{
	return index->recording;
}

const char *index_recording_path(const struct index *index)
{
	return index->recording->path;
}

const char *index_path(const struct index *index)
{
	return index->path;
}

bool index_was_built(const struct index *index)
{
	return index->was_built;
}

const char *index_meta(const struct index *index, const char *key)
{
	array_each(entry, &index->meta)
		if (!strcmp(entry->key, key))
			return entry->value;
	return NULL;
}

bool index_is_emulated(const struct index *index)
{
	return index->recording->is_emulated;
}

const struct clock *index_clock(const struct index *index)
{
	return &index->recording->clock;
}

const char *index_warning(const struct index *index, size_t i)
{
	return i < index->recording->warnings.count ? index->recording->warnings.at[i] : NULL;
}

bool index_warning_is_of_missing(const struct index *index, size_t i)
{
	return !strncmp(index_warning(index, i), "missing ", strlen("missing "));
}

size_t index_thread_count(const struct index *index)
{
	return index->threads.count;
}

const struct thread_summary *index_thread(const struct index *index, uint32_t thread)
{
	return &index->threads.at[thread];
}
