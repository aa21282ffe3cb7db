#include "decode/flow/coverage.h"

#include "decode/code/image.h"

/* A map has no room for 0, so changes are kept with their top bit turned over. */
#define BIAS ((uint64_t)1 << 63)

static void change(struct coverage *coverage, uint32_t image, uint64_t offset, uint64_t by)
{
	while (coverage->by_image.count <= image)
		array_add(&coverage->by_image, { 0 });
	struct map *changes = &coverage->by_image.at[image];
	map_put(changes, offset, (map_get(changes, offset) ?: BIAS) + by);
}

void coverage_add(struct coverage *coverage, const struct block *block, unsigned count,
		  int64_t times)
{
	change(coverage, block->image->number, block->offset, times);
	change(coverage, block->image->number, block->offset + block->starts[count], -times);
}

void coverage_merge(struct coverage *coverage, struct coverage *other)
{
	if (!coverage->by_image.count)
		SWAP(*coverage, *other);
	array_each(changes, &other->by_image)
		map_each(slot, changes)
			change(coverage, changes - other->by_image.at, slot->key,
			       slot->value - BIAS);
	coverage_deinit(other);
}

void coverage_deinit(struct coverage *coverage)
{
	array_each(changes, &coverage->by_image)
		map_deinit(changes);
	array_deinit(&coverage->by_image);
}

static int by_offset(const void *a, const void *b)
{
	return COMPARE(((const struct coverage_step *)a)->offset,
		       ((const struct coverage_step *)b)->offset);
}

struct coverage_step *coverage_steps(const struct coverage *coverage, uint32_t image, size_t *count)
{
	ARRAY(struct coverage_step) steps = { 0 };
	if (image < coverage->by_image.count)
		map_each(slot, &coverage->by_image.at[image])
			if (slot->value != BIAS)
				array_add(&steps, { slot->key, slot->value - BIAS });
	array_sort(&steps, by_offset);
	for (size_t i = 1; i < steps.count; i++)
		steps.at[i].count += steps.at[i - 1].count;
	*count = steps.count;
	return steps.at;
}
