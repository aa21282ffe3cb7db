#include "ui/pager.h"

#include "ui/pane.h"

struct error *pager_follow(struct ui *ui)
{
	struct pager *pager = ui_state(ui);
	pager->top = 0;
	return NULL;
}

/* It keeps its place, which is all that it holds. */
void pager_shed(struct ui *ui)
{
	(void)ui;
}

struct error *pager_resume(struct ui *ui)
{
	(void)ui;
	return NULL;
}

static void scroll_to(struct pager *pager, int64_t top)
{
	pager->top = CLAMP(top, 0, pager->lines - pager->height);
}

struct error *pager_move(struct ui *ui, enum motion motion, enum direction direction)
{
	struct pager *pager = ui_state(ui);
	scroll_to(pager, pager->top + direction * motion_rows(ui, motion, pager->height));
	return NULL;
}

void pager_draw(struct ui *ui, struct area area, const char *title,
		int (*write)(const struct ui *ui, struct area area, int line))
{
	struct pager *pager = ui_state(ui);
	struct area inside = pane_inside(area), nowhere = inside;
	nowhere.rows = 0;
	pager->lines = write(ui, nowhere, 0);
	pager->height = inside.rows;
	scroll_to(pager, pager->top);
	write(ui, inside, -pager->top);

	struct pen top = pane_title(area), status = pane_status(area);
	pane_label(&top, ROLE_TITLE, "%s", title);
	if (pager->top + pager->height < pager->lines)
		pane_label(&status, ROLE_TEXT, "%s for more", UI_KEY(ui, page_down));
}
