#include "storage/index.h"

#include "base/cache.h"
#include "storage/chunk_calls.h"
#include "storage/image_rows.h"
#include "storage/index_file.h"
#include "storage/index_private.h"
#include "storage/indexer.h"
#include "storage/schema.h"

static struct error *check_meta(struct index *index, const char *key, int64_t expected)
{
	struct db_rows rows;
	TRY(DB_RUN(&index->db, &rows, "SELECT value FROM meta WHERE key = ?", value_text(key)));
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
	free(TAKE(index->path));
}

static struct error *load(struct index *index, const char *path)
{
	unload(index);
	index->path = xstrdup(path);
	TRY(index_file_open(path, index->recording, &index->file, &index->db));
	TRY(check_meta(index, "schema", SCHEMA_VERSION));
	TRY(check_meta(index, "complete", 1));
	TRY(check_meta(index, "recording_fingerprint", index->recording->fingerprint));
	TRY(image_rows_check(index->recording, &index->db));
	TRY(load_meta(index));
	TRY(load_threads(index));
	struct db_rows rows;
	TRY(db_run(&index->db, &rows, "SELECT max(number) + 1 FROM functions", NULL, 0));
	index->function_count = db_int(&rows, 0);
	return tallies_init(&index->totals, index, ALL_THREADS);
}

/* Whatever is wrong with an index, the remedy is a new one. */
static bool try_load(struct index *index, const char *path)
{
	CLEANUP(error_destroy) struct error *err = load(index, path);
	return !err;
}

static struct error *build(struct index *index, const char *path,
			   const struct index_options *options)
{
	DEINIT(index_draft_deinit) struct index_draft draft;
	TRY(index_draft_init(&draft, path, options->progress));
	if (draft.had_to_wait && !options->force && try_load(index, path))
		return NULL;

	TRY(indexer_run(index->recording, &draft.db, options));
	TRY(index_draft_publish(&draft));
	index->was_built = true;
	return load(index, path);
}

struct error *index_open(const char *path, const struct index_options *options, struct index **out)
{
	CLEANUP(index_close) struct index *index = xcalloc(1, sizeof(*index));
	TRY(recording_open(path, &options->images, &index->recording));

	DEINIT(index_paths_deinit) struct index_paths paths;
	index_paths_init(&paths, index->recording);
	const char *chosen = index_paths_choose(&paths);
	bool is_loaded = !options->force && (try_load(index, paths.beside) ||
					     (chosen == paths.cached && try_load(index, chosen)));
	if (!is_loaded) {
		TRY(error_context(build(index, chosen, options), "cannot index '%s'", path));
		if (chosen == paths.cached)
			cache_trim();
	}
	index->chunks = chunk_cache_create(index);
	index->calls = call_cache_create(index);
	index->profile = profile_create();
	*out = TAKE(index);
	return NULL;
}

void index_close(struct index *index)
{
	if (!index)
		return;
	profile_destroy(index->profile);
	call_cache_destroy(index->calls);
	chunk_cache_destroy(index->chunks);
	unload(index);
	recording_close(index->recording);
	free(index);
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

size_t index_thread_count(const struct index *index)
{
	return index->threads.count;
}

const struct thread_summary *index_thread(const struct index *index, uint32_t thread)
{
	return &index->threads.at[thread];
}
