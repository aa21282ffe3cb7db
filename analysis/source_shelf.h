/* analysis/source_shelf.h: the texts of the source files that were last asked for. */
#ifndef ANALYSIS_SOURCE_SHELF_H
#define ANALYSIS_SOURCE_SHELF_H

#include "analysis/source_text.h"

enum { SOURCES_KEPT = 64 };

/* A zeroed one is empty. */
struct source_shelf {
	struct shelved_source {
		const struct source_file *file;
		struct source_text text;
		uint64_t used_at;
	} sources[SOURCES_KEPT];
	uint64_t uses;
};

/* It lasts until the next call. */
const struct source_text *source_shelf_get(struct source_shelf *shelf, const struct index *index,
					   const struct source_file *file);

/* It leaves the shelf empty, so that files are read again. */
void source_shelf_deinit(struct source_shelf *shelf);

#endif
