#include "storage/profile_writer.h"

#include "base/varint.h"

void profile_writer_deinit(struct profile_writer *writer)
{
	array_deinit(&writer->functions);
	map_deinit(&writer->number_by_function);
	tree_builder_deinit(&writer->tree);
	array_deinit(&writer->scratch);
	paths_deinit(&writer->paths);
}

uint32_t profile_function_number(struct profile_writer *writer, const struct function *function)
{
	if (!function)
		return NO_FUNCTION;
	uint64_t count = map_get(&writer->number_by_function, (uintptr_t)function);
	if (!count) {
		array_add(&writer->functions, { function });
		map_put(&writer->number_by_function, (uintptr_t)function,
			count = writer->functions.count);
	}
	return count - 1;
}

/* A caller's time can be held back where its callee's was not, which leaves it a few ticks short.
 */
static uint64_t at_least_zero(uint64_t ticks)
{
	return MAX((int64_t)ticks, 0);
}

static struct error *write_functions(struct profile_writer *writer, const struct clock *clock,
				     struct db *db)
{
	bool has_ns = clock_has_rate(clock) && clock->start_tsc != NO_TSC;
	array_each(sums, &writer->functions) {
		const struct function *function = sums->function;
		uint64_t self_ticks = at_least_zero(sums->self.ticks),
			 total_ticks = MAX(sums->total.ticks, self_ticks);
		TRY(DB_RUN(db, NULL,
			   "INSERT INTO functions VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
			   value_text(function_name(function)),
			   value_text(image_name(function->image)), value_integer(sums->calls),
			   value_integer(sums->self.insns), value_integer(sums->total.insns),
			   value_integer_if(has_ns, clock_ticks_to_ns(clock, self_ticks)),
			   value_integer_if(has_ns, clock_ticks_to_ns(clock, total_ticks)),
			   value_integer(self_ticks), value_integer(total_ticks),
			   value_integer(sums - writer->functions.at),
			   value_integer(function->image->number),
			   value_integer(function->offset)));
	}
	return NULL;
}

static struct error *write_paths(struct profile_writer *writer, struct db *db)
{
	array_each(path, &writer->paths.all)
		TRY(DB_RUN(db, NULL, "INSERT INTO paths VALUES(?, ?, ?, ?, ?)",
			   value_integer(path - writer->paths.all.at + 1),
			   value_integer(path->parent),
			   value_integer_if(path->function,
					    profile_function_number(writer, path->function)),
			   value_integer(path->return_ip), value_integer(path->role)));
	return NULL;
}

struct error *profile_writer_finish(struct profile_writer *writer,
				    const struct recording *recording, struct db *db)
{
	TRY(write_paths(writer, db));
	TRY(write_functions(writer, &recording->clock, db));
	DEINIT(text_deinit) struct text packed = { 0 };
	tree_pack(&writer->tree, &packed);
	return DB_RUN(db, NULL, "INSERT INTO packed_tree VALUES(?)",
		      value_blob(packed.at, packed.length));
}

struct error *coverage_write(const struct coverage *coverage, struct db *db)
{
	for (size_t image = 0; image < coverage->by_image.count; image++) {
		size_t count;
		CLEANUP(free) struct coverage_step *steps = coverage_steps(coverage, image, &count);
		DEINIT(text_deinit) struct text packed = { 0 };
		for (size_t i = 0; i < count; i++) {
			varint_add(&packed, steps[i].offset - (i ? steps[i - 1].offset : 0));
			varint_add(&packed, steps[i].count);
		}
		if (count)
			TRY(DB_RUN(db, NULL, "INSERT INTO coverage VALUES(?, ?)",
				   value_integer(image), value_blob(packed.at, packed.length)));
	}
	return NULL;
}
