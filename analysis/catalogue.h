/* analysis/catalogue.h: the functions of a recording, by name and by object. */
#ifndef ANALYSIS_CATALOGUE_H
#define ANALYSIS_CATALOGUE_H

#include "base/array.h"
#include "storage/profile.h"

/* Rows of a profile that are no function. They are numbered on from the last function. */
enum stand_in {
	STAND_IN_FOLDED,    /* paths that the index folded */
	STAND_IN_HIDDEN,    /* hidden code that has no visible caller */
	STAND_IN_NO_CALLER, /* what is above the outermost frames */
	STAND_IN_COUNT,
};

struct object {
	const char *name;     /* untrusted */
	struct totals totals; /* only the self ones */
	bool is_hidden;
};

/* A zeroed one is empty. It borrows the index. */
struct catalogue {
	struct function_rows functions;
	size_t count;		      /* with the stand-ins */
	uint32_t *name_ranks;	      /* for each of those, its place in the alphabet */
	uint32_t *object_of;	      /* for each function */
	ARRAY(struct object) objects; /* those that ran the most come first */
};

MUST_CHECK struct error *catalogue_init(struct catalogue *catalogue, struct index *index);
void catalogue_deinit(struct catalogue *catalogue);

static inline uint32_t catalogue_stand_in(const struct catalogue *catalogue, enum stand_in which)
{
	return catalogue->functions.count + which;
}

/* NULL for a stand-in. */
static inline const struct function_row *catalogue_row(const struct catalogue *catalogue,
						       uint32_t function)
{
	return function < catalogue->functions.count ? &catalogue->functions.rows[function] : NULL;
}

/* NULL for a stand-in. */
static inline struct object *catalogue_object(const struct catalogue *catalogue, uint32_t function)
{
	return function < catalogue->functions.count
		       ? &catalogue->objects.at[catalogue->object_of[function]]
		       : NULL;
}

static inline bool catalogue_hides(const struct catalogue *catalogue, uint32_t function)
{
	const struct object *object = catalogue_object(catalogue, function);
	return object && object->is_hidden;
}

const char *catalogue_name(const struct catalogue *catalogue, uint32_t function);
size_t catalogue_hidden_count(const struct catalogue *catalogue);

/* Whether its name is that of a shared library, the vdso or the kernel. */
bool object_is_library(const struct object *object);

#endif
