#include "storage/profile.h"

#include <xxhash.h>

#include "base/varint.h"
#include "decode/flow/coverage.h"
#include "storage/index_private.h"
#include "storage/packed_tree.h"

struct coverage_steps {
	ARRAY(struct coverage_step) steps;
};

struct profile {
	ARRAY(struct function_row) functions; /* it owns their strings */
	struct map number_by_place;	      /* the numbers are kept plus 1 */
	struct map number_by_function;
	struct call_tree tree;
	struct map coverage_by_image;
};

struct profile *profile_create(void)
{
	return xcalloc(1, sizeof(struct profile));
}

void profile_destroy(struct profile *profile)
{
	if (!profile)
		return;
	array_each(row, &profile->functions) {
		free((char *)row->name);
		free((char *)row->object);
	}
	map_each(slot, &profile->coverage_by_image) {
		struct coverage_steps *coverage = (struct coverage_steps *)slot->value;
		array_deinit(&coverage->steps);
		free(coverage);
	}
	array_deinit(&profile->functions);
	map_deinit(&profile->number_by_place);
	map_deinit(&profile->number_by_function);
	map_deinit(&profile->coverage_by_image);
	free((void *)profile->tree.nodes);
	free(profile);
}

static uint64_t place_key(uint32_t image, uint64_t offset)
{
	return XXH3_64bits_withSeed(&offset, sizeof(offset), image);
}

static struct error *load_functions(struct index *index)
{
	struct profile *profile = index->profile;
	struct db_rows rows;
	TRY(DB_RUN(&index->db, &rows,
		   "SELECT function, object, image, offset, calls, self_insns, total_insns, "
		   "self_ticks, total_ticks"
		   " FROM functions WHERE number >= ? ORDER BY number",
		   value_integer(profile->functions.count)));
	while (rows.has_row && (uint64_t)db_int(&rows, 2) < index->recording->images.all.count) {
		const struct function_row *row =
			array_add(&profile->functions,
				  {
					  xstrdup(db_text(&rows, 0)),
					  xstrdup(db_text(&rows, 1)),
					  db_int(&rows, 2),
					  db_int(&rows, 3),
					  { db_int(&rows, 4), db_int(&rows, 5), db_int(&rows, 6),
					    db_int(&rows, 7), db_int(&rows, 8) },
				  });
		map_put(&profile->number_by_place, place_key(row->image, row->offset),
			profile->functions.count);
		TRY(db_next(&rows));
	}
	return profile->functions.count == index->function_count
		       ? NULL
		       : error_new(ERROR_STALE, "the index lacks some of its functions");
}

struct error *profile_functions(struct index *index, struct function_rows *out)
{
	if (index->profile->functions.count != index->function_count)
		TRY(load_functions(index));
	*out = (struct function_rows){ index->profile->functions.at, index->function_count };
	return NULL;
}

const struct function *profile_code_of(struct index *index, const struct function_row *row)
{
	return function_called_at(index->recording->images.all.at[row->image], row->offset);
}

const struct function *profile_function(struct index *index, uint32_t number)
{
	return number < index->profile->functions.count
		       ? profile_code_of(index, &index->profile->functions.at[number])
		       : NULL;
}

uint32_t profile_number_of(struct index *index, const struct function *function)
{
	struct profile *profile = index->profile;
	uint64_t count = function ? map_get(&profile->number_by_function, (uintptr_t)function) : 0;
	if (!count && function &&
	    (count = map_get(&profile->number_by_place,
			     place_key(function->image->number, function->offset))))
		map_put(&profile->number_by_function, (uintptr_t)function, count);
	return count ? count - 1 : NO_FUNCTION;
}

struct error *profile_tree(struct index *index, struct call_tree *out)
{
	if (!index->profile->tree.nodes) {
		struct db_rows rows;
		TRY(db_run(&index->db, &rows, "SELECT nodes FROM packed_tree", NULL, 0));
		index->profile->tree =
			tree_unpack(rows.has_row ? db_blob(&rows, 0) : (struct bytes){ 0 },
				    index->threads.count, index->function_count);
	}
	*out = index->profile->tree;
	return NULL;
}

static struct error *load_coverage(struct index *index, uint32_t image, struct coverage_steps **out)
{
	struct db_rows rows;
	TRY(DB_RUN(&index->db, &rows, "SELECT steps FROM coverage WHERE image = ?",
		   value_integer(image)));
	*out = xcalloc(1, sizeof(**out));
	map_put(&index->profile->coverage_by_image, image, (uintptr_t)*out);
	uint64_t offset = 0;
	for (struct bytes packed = rows.has_row ? db_blob(&rows, 0) : (struct bytes){ 0 };
	     packed.size;) {
		offset += varint_take(&packed);
		array_add(&(*out)->steps, { offset, varint_take(&packed) });
	}
	return NULL;
}

struct error *profile_executions(struct index *index, const struct image *image, uint64_t offset,
				 uint64_t *count)
{
	struct coverage_steps *coverage =
		(struct coverage_steps *)map_get(&index->profile->coverage_by_image, image->number);
	if (!coverage)
		TRY(load_coverage(index, image->number, &coverage));
	size_t after = BISECT(i, coverage->steps.count, coverage->steps.at[i].offset > offset);
	*count = after ? coverage->steps.at[after - 1].count : 0;
	return NULL;
}
