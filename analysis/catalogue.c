#include "analysis/catalogue.h"

#include <string.h>

#include "base/map.h"

const char *catalogue_name(const struct catalogue *catalogue, uint32_t function)
{
	static const char *const stand_ins[STAND_IN_COUNT] = {
		[STAND_IN_FOLDED] = "(folded paths)",
		[STAND_IN_HIDDEN] = "(hidden code)",
		[STAND_IN_NO_CALLER] = "(no caller)",
	};
	const struct function_row *row = catalogue_row(catalogue, function);
	return row ? row->name : stand_ins[function - catalogue->functions.count];
}

static int compare_names(const void *left, const void *right, void *catalogue)
{
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
	return strcmp(catalogue_name(catalogue, a), catalogue_name(catalogue, b)) ?: COMPARE(a, b);
}

static void rank_names(struct catalogue *catalogue)
{
	CLEANUP(free) uint32_t *sorted = xcalloc(catalogue->count, sizeof(*sorted));
	for (size_t i = 0; i < catalogue->count; i++)
		sorted[i] = i;
	qsort_r(sorted, catalogue->count, sizeof(*sorted), compare_names, catalogue);
	catalogue->name_ranks = xcalloc(catalogue->count, sizeof(*catalogue->name_ranks));
	for (size_t i = 0; i < catalogue->count; i++)
		catalogue->name_ranks[sorted[i]] = i;
}

/* Images that share a name are one object. `by_image` remembers the answers, plus 1. */
static uint32_t find_object(struct catalogue *catalogue, struct map *by_image,
			    const struct function_row *row)
{
	size_t i = map_get(by_image, row->image);
	if (i)
		return i - 1;
	while (i < catalogue->objects.count && strcmp(catalogue->objects.at[i].name, row->object))
		i++;
	if (i == catalogue->objects.count)
		array_add(&catalogue->objects, { row->object });
	map_put(by_image, row->image, i + 1);
	return i;
}

static int compare_objects(const void *left, const void *right)
{
	const struct object *a = left, *b = right;
	return COMPARE(b->totals.self_insns, a->totals.self_insns) ?: strcmp(a->name, b->name);
}

static void group_by_object(struct catalogue *catalogue)
{
	DEINIT(map_deinit) struct map unsorted = { 0 };
	DEINIT(map_deinit) struct map sorted = { 0 };
	const struct function_row *rows = catalogue->functions.rows;
	for (size_t i = 0; i < catalogue->functions.count; i++) {
		uint32_t object = find_object(catalogue, &unsorted, &rows[i]);
		catalogue->objects.at[object].totals.self_insns += rows[i].totals.self_insns;
		catalogue->objects.at[object].totals.self_ticks += rows[i].totals.self_ticks;
	}
	array_sort(&catalogue->objects, compare_objects);
	catalogue->object_of = xcalloc(catalogue->count, sizeof(*catalogue->object_of));
	for (size_t i = 0; i < catalogue->functions.count; i++)
		catalogue->object_of[i] = find_object(catalogue, &sorted, &rows[i]);
}

struct error *catalogue_init(struct catalogue *catalogue, struct index *index)
{
	*catalogue = (struct catalogue){ 0 };
	TRY(profile_functions(index, &catalogue->functions));
	catalogue->count = catalogue->functions.count + STAND_IN_COUNT;
	rank_names(catalogue);
	group_by_object(catalogue);
	return NULL;
}

void catalogue_deinit(struct catalogue *catalogue)
{
	free(catalogue->name_ranks);
	free(catalogue->object_of);
	array_deinit(&catalogue->objects);
	*catalogue = (struct catalogue){ 0 };
}

size_t catalogue_hidden_count(const struct catalogue *catalogue)
{
	size_t count = 0;
	array_each(object, &catalogue->objects)
		count += object->is_hidden;
	return count;
}

bool object_is_library(const struct object *object)
{
	const char *name = object->name, *extension = strrchr(name, '.') ?: "";
	return strstr(name, ".so.") || !strcmp(extension, ".so") || !strcmp(extension, ".ko") ||
	       !strcmp(name, "[vdso]") || !strncmp(name, "[kernel", strlen("[kernel"));
}
