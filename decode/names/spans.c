#include "decode/names/spans.h"

void spans_add(struct spans *spans, struct extent extent, uint32_t number)
{
	array_add(&spans->all, { extent, number });
}

static int by_start_and_number(const void *left, const void *right)
{
	const struct numbered_span *a = left, *b = right;
	return COMPARE(a->extent.start, b->extent.start) ?: COMPARE(a->number, b->number);
}

/* Go outwards from span `link - 1` to one that reaches past `at`. */
static size_t reaching(const struct spans *spans, size_t link, uint64_t at)
{
	while (link && spans->all.at[link - 1].extent.end <= at)
		link = spans->all.at[link - 1].enclosing;
	return link;
}

void spans_freeze(struct spans *spans)
{
	array_sort(&spans->all, by_start_and_number);
	for (size_t i = 0; i < spans->all.count; i++)
		spans->all.at[i].enclosing = reaching(spans, i, spans->all.at[i].extent.start);
}

void spans_deinit(struct spans *spans)
{
	array_deinit(&spans->all);
}

const struct numbered_span *spans_find(const struct spans *spans, uint64_t at)
{
	size_t after = BISECT(i, spans->all.count, spans->all.at[i].extent.start > at);
	size_t link = reaching(spans, after, at);
	return link ? &spans->all.at[link - 1] : NULL;
}
