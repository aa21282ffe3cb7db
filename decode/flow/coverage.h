/* decode/flow/coverage.h: how often each byte of code was executed. A zeroed one is empty.
 *
 * It holds the rise or fall of the count at each offset, so overlapping blocks simply add up.
 */
#ifndef DECODE_FLOW_COVERAGE_H
#define DECODE_FLOW_COVERAGE_H

#include "base/array.h"
#include "base/map.h"
#include "decode/flow/block.h"

struct coverage {
	ARRAY(struct map) by_image; /* by its number */
};

/* The first `count` instructions of the block ran `times` more times; that may be negative. */
void coverage_add(struct coverage *coverage, const struct block *block, unsigned count,
		  int64_t times);

/* It leaves `other` empty. */
void coverage_merge(struct coverage *coverage, struct coverage *other);
void coverage_deinit(struct coverage *coverage);

/* The count holds from `offset` up to that of the next step. */
struct coverage_step {
	uint64_t offset, count;
};

/* In order of offset. The caller frees them. */
struct coverage_step *coverage_steps(const struct coverage *coverage, uint32_t image,
				     size_t *count);

#endif
