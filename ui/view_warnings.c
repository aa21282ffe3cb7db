/* ui/view_warnings.c: what to know before trusting the recording. */
#include "ui/pager.h"

enum { MOST_COLS = 96 };

static int write_paragraph(struct area area, int line, enum role role, const char *text)
{
	area = area_take_right(&area, area.cols - 2);
	area.cols = MIN(area.cols - 2, MOST_COLS);
	return area_put_wrapped(area, line + 1, role, text);
}

static int write_warnings(const struct ui *ui, struct area area, int line)
{
	const struct error *failure = ui->growth.failure;
	if (failure)
		line = write_paragraph(area, line, ROLE_FAILURE, failure->message);
	if (failure && failure->hint)
		line = write_paragraph(area, line, ROLE_TEXT, failure->hint);
	for (size_t i = 0; i < ui->warning_count; i++)
		line = write_paragraph(area, line, ROLE_WARNING, index_warning(ui->index, i));
	if (!ui->warning_count && !failure)
		line = write_paragraph(area, line, ROLE_TEXT, "This recording has no warnings.");
	if (index_is_emulated(ui->index))
		line = write_paragraph(
			area, line, ROLE_TEXT,
			"It was made by emulation. Its times are those of the emulated "
			"run, which is slower and runs one thread at a time.");
	return line;
}

static struct error *draw(struct ui *ui, struct area area)
{
	pager_draw(ui, area, "Warnings", write_warnings);
	return NULL;
}

const struct view view_warnings = {
	.state_size = sizeof(struct pager),
	.follow = pager_follow,
	.draw = draw,
	.move = pager_move,
};
