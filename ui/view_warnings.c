/* ui/view_warnings.c: what to know before trusting the recording, and the code that it lacks. */
#include "storage/query.h"
#include "ui/label.h"
#include "ui/pager.h"

enum { MOST_COLS = 116, BUILD_ID_COLS = 40 };

/* Programs and libraries come first: they are what the sender can still supply. */
static const char missing_sql[] =
	"SELECT problem, ifnull(build_id, 'no build id'), path FROM images WHERE status = 'missing'"
	" ORDER BY min(path NOT GLOB '/*' OR path GLOB '*.ko*') OVER (PARTITION BY problem),"
	" problem, image";

struct missing {
	char *problem, *build_id, *path;
};

struct warnings {
	struct pager pager;
	ARRAY(struct missing) missing;
};

static void deinit(void *state)
{
	struct warnings *warnings = state;
	array_each(missing, &warnings->missing) {
		free(missing->problem);
		free(missing->build_id);
		free(missing->path);
	}
	array_deinit(&warnings->missing);
}

static char *copy_text(struct value value)
{
	return xstrndup(value.bytes ?: "", value.size);
}

static struct error *follow(struct ui *ui)
{
	struct warnings *warnings = ui_state(ui);
	deinit(warnings);
	*warnings = (struct warnings){ 0 };

	CLEANUP(query_close) struct query *query = NULL;
	TRY(query_open(ui->index, missing_sql, &query));
	for (;;) {
		const struct value *row;
		TRY(query_next(query, &row));
		if (!row)
			return NULL;
		array_add(&warnings->missing,
			  { copy_text(row[0]), copy_text(row[1]), copy_text(row[2]) });
	}
}

static int write_text(struct area area, int line, int indent, enum role role, const char *text)
{
	area = area_take_right(&area, area.cols - 1 - indent);
	area.cols = MIN(area.cols - 1, MOST_COLS);
	return area_put_wrapped(area, line, role, text);
}

static int write_paragraph(struct area area, int line, enum role role, const char *text)
{
	return write_text(area, line, 0, role, text) + 1;
}

/* A line for each file, under the reason that it shares with others. */
static int write_missing(const struct warnings *warnings, struct area area, int line)
{
	const char *problem = NULL;
	array_each(missing, &warnings->missing) {
		if (!problem || strcmp(problem, missing->problem)) {
			CLEANUP(free) char *heading = xasprintf("Missing: %s", missing->problem);
			line = write_text(area, line, 0, ROLE_TITLE, heading);
		}
		problem = missing->problem;
		write_text(area, line, 1, ROLE_MUTED, missing->build_id);
		line = write_text(area, line, BUILD_ID_COLS + 3, ROLE_TEXT, missing->path);
	}
	return line + (problem != NULL);
}

/* The table stands for the sentences about missing files, and leaves the remedies in sight. */
static int write_warnings(const struct ui *ui, struct area area, int line)
{
	const struct warnings *warnings = ui_state(ui);
	const struct error *failure = ui->growth.failure;
	line += !warnings->missing.count;
	if (failure)
		line = write_paragraph(area, line, ROLE_FAILURE, failure->message);
	if (failure && failure->hint)
		line = write_paragraph(area, line, ROLE_TEXT, failure->hint);
	for (size_t i = 0; i < ui->warning_count; i++)
		if (!index_warning_is_of_missing(ui->index, i))
			line = write_paragraph(area, line, ROLE_WARNING,
					       index_warning(ui->index, i));
	line = write_missing(warnings, area, line);
	if (!ui->warning_count && !failure)
		line = write_paragraph(area, line, ROLE_TEXT, "This recording has no warnings.");
	if (index_is_emulated(ui->index))
		line = write_paragraph(
			area, line, ROLE_TEXT,
			"It was made by emulation. Its times are those of the emulated "
			"run, which is slower and runs one thread at a time.");
	return line - 1;
}

static struct error *draw(struct ui *ui, struct area area)
{
	size_t count = ((const struct warnings *)ui_state(ui))->missing.count;
	struct label title = label_printf("Warnings · the code of %s is missing",
					  label_count(count, "file").text);
	pager_draw(ui, area, count ? title.text : "Warnings", write_warnings);
	return NULL;
}

const struct view view_warnings = {
	.state_size = sizeof(struct warnings),
	.deinit = deinit,
	.follow = follow,
	.draw = draw,
	.move = pager_move,
};
