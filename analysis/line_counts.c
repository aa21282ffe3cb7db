#include "analysis/line_counts.h"

static struct error *add_row(struct line_counts *counts, struct index *index,
			     const struct source_row *row)
{
	struct image *image = row->file->image;
	struct line_copy copy = { row->line, .offset = row->offset };
	for (uint64_t offset = row->offset; offset < row->end; offset++) {
		uint64_t count;
		TRY(profile_executions(index, image, offset, &count));
		if (count > copy.count) {
			copy.count = count;
			copy.offset = offset;
		}
	}
	copy.function = function_owner(function_at(image, copy.offset));
	copy.inlined = source_inlined_at(image, copy.offset);
	array_add(&counts->copies, copy);
	return NULL;
}

static int compare_places(const struct line_copy *a, const struct line_copy *b)
{
	return COMPARE(a->line, b->line)
		       ?: COMPARE(a->function->offset, b->function->offset)
				  ?: COMPARE((uintptr_t)a->inlined, (uintptr_t)b->inlined);
}

/* The busiest row of a copy comes first. */
static int compare_rows(const void *left, const void *right)
{
	const struct line_copy *a = left, *b = right;
	return compare_places(a, b) ?: COMPARE(b->count, a->count) ?: COMPARE(a->offset, b->offset);
}

static int compare_copies(const void *left, const void *right)
{
	const struct line_copy *a = left, *b = right;
	return COMPARE(a->line, b->line) ?: COMPARE(b->count, a->count) ?: COMPARE(a->offset, b->offset);
}

static void keep_busiest_rows(struct line_counts *counts)
{
	size_t kept = 0;
	array_sort(&counts->copies, compare_rows);
	array_each(row, &counts->copies)
		if (!kept || compare_places(&counts->copies.at[kept - 1], row))
			counts->copies.at[kept++] = *row;
	counts->copies.count = kept;
	array_sort(&counts->copies, compare_copies);
}

static int compare_heat(const void *left, const void *right)
{
	const struct counted_line *a = *(const void *const *)left, *b = *(const void *const *)right;
	return COMPARE(b->count, a->count) ?: COMPARE(a->line, b->line);
}

static void sum_copies(struct line_counts *counts)
{
	struct counted_line *line = NULL;
	array_each(copy, &counts->copies) {
		if (!line || line->line != copy->line)
			line = array_add(&counts->lines, { copy->line, .copies = copy });
		line->count += copy->count;
		line->copy_count++;
	}
	array_each(each, &counts->lines)
		if (each->count)
			array_add(&counts->hottest, each);
	array_sort(&counts->hottest, compare_heat);
}

struct error *line_counts_init(struct line_counts *counts, struct index *index,
			       const struct source_file *file)
{
	*counts = (struct line_counts){ file };
	struct source_rows rows = source_rows_of_file(file);
	struct error *err = NULL;
	for (size_t i = 0; !err && i < rows.count; i++)
		err = add_row(counts, index, &rows.at[i]);
	array_deinit(&rows);
	keep_busiest_rows(counts);
	sum_copies(counts);
	if (err)
		line_counts_deinit(counts);
	return err;
}

void line_counts_deinit(struct line_counts *counts)
{
	array_deinit(&counts->lines);
	array_deinit(&counts->hottest);
	array_deinit(&counts->copies);
	counts->file = NULL;
}

const struct counted_line *line_counts_from(const struct line_counts *counts, uint32_t line,
					    enum direction direction)
{
	const struct counted_line *lines = counts->lines.at;
	size_t at = direction == FORWARD ? BISECT(i, counts->lines.count, lines[i].line >= line)
					 : BISECT(i, counts->lines.count, lines[i].line > line) - 1;
	return at < counts->lines.count ? &lines[at] : NULL;
}

const struct counted_line *line_counts_at(const struct line_counts *counts, uint32_t line)
{
	const struct counted_line *next = line_counts_from(counts, line, FORWARD);
	return next && next->line == line ? next : NULL;
}
