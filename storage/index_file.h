/* storage/index_file.h: where an index lives, and how one is put there and known to be whole.
 *
 * It is built under another name, sealed with a checksum and renamed, so no reader meets half of
 * one. Nothing is replaced unless it is marked as an index of ours.
 */
#ifndef STORAGE_INDEX_FILE_H
#define STORAGE_INDEX_FILE_H

#include "base/progress.h"
#include "decode/trace/recording.h"
#include "storage/db.h"

/* The caller frees the strings. `cached` is for when `beside` cannot be used. */
struct index_paths {
	char *beside, *cached;
};

void index_paths_init(struct index_paths *paths, const struct recording *recording);
void index_paths_deinit(struct index_paths *paths);

/* Which of the two a new index should have. */
const char *index_paths_choose(const struct index_paths *paths);

/* Open a sealed index for reading; `db` borrows `file`. ERROR_STALE if there is none, or if it
 * has been changed, or if it belongs to neither this user nor the owner of the recording. */
MUST_CHECK struct error *index_file_open(const char *path, const struct recording *recording,
					 struct mapped_file *file, struct db *db);

/* The sole right to build the index at `path`. */
struct index_draft {
	const char *path;
	char *draft_path;
	int fd; /* locked */
	bool had_to_wait;
	struct db db;
};

/* Wait for any other indexer, and open an empty database. Call deinit even if it fails. */
MUST_CHECK struct error *index_draft_init(struct index_draft *draft, const char *path,
					  const struct progress *progress);
MUST_CHECK struct error *index_draft_publish(struct index_draft *draft);

/* A draft that was not published is removed. */
void index_draft_deinit(struct index_draft *draft);

#endif
