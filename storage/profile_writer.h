/* storage/profile_writer.h: the totals that all threads add to, and their tables. */
#ifndef STORAGE_PROFILE_WRITER_H
#define STORAGE_PROFILE_WRITER_H

#include "decode/calls/stack_judge.h"
#include "decode/flow/coverage.h"
#include "decode/trace/recording.h"
#include "storage/db.h"
#include "storage/tree_builder.h"

struct function_sums {
	const struct function *function;
	uint64_t calls;
	struct cost self, total;
};

/* A zeroed one is empty. */
struct profile_writer {
	ARRAY(struct function_sums) functions; /* in the order in which the stitcher met them */
	struct map number_by_function;
	struct tree_builder tree;
	struct paths paths;
	ARRAY(uint32_t) scratch;
};

void profile_writer_deinit(struct profile_writer *writer);

/* NO_FUNCTION for NULL. */
uint32_t profile_function_number(struct profile_writer *writer, const struct function *function);

/* Every stack must have been closed. */
MUST_CHECK struct error *profile_writer_finish(struct profile_writer *writer,
					       const struct recording *recording, struct db *db);

MUST_CHECK struct error *coverage_write(const struct coverage *coverage, struct db *db);

#endif
