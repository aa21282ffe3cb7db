/* storage/index_private.h: an open index, for the files of storage/ that read it. */
#ifndef STORAGE_INDEX_PRIVATE_H
#define STORAGE_INDEX_PRIVATE_H

#include "decode/trace/recording.h"
#include "storage/db.h"
#include "storage/notes.h"
#include "storage/profile.h"

struct index {
	struct recording *recording;
	char *path;
	bool was_built;
	bool is_partial;
	size_t own_warning_count;    /* the recording's, before those about the part's code */
	struct background *building; /* the whole index, at `path` */
	struct index_options options;
	struct mapped_file file;
	struct db db;
	bool allows_queries; /* the virtual tables and the guards are in place */

	ARRAY(struct meta_entry) meta;
	ARRAY(struct thread_summary) threads; /* it owns their strings */
	struct tallies totals;

	size_t function_count;

	struct chunk_cache *chunks;
	struct call_cache *calls;
	struct profile *profile;

	/* No note of this thread has an idx in this range. */
	struct {
		uint32_t thread;
		uint64_t first_idx, end_idx;
	} without_notes;
};

/* profile.c. The last two need profile_functions to have been called. */
struct profile *profile_create(void);
void profile_destroy(struct profile *profile);
const struct function *profile_function(struct index *index, uint32_t number);
uint32_t profile_number_of(struct index *index, const struct function *function);

#endif
