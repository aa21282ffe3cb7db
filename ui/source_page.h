/* ui/source_page.h: a source file with its counts, and how it looks. */
#ifndef UI_SOURCE_PAGE_H
#define UI_SOURCE_PAGE_H

#include "analysis/line_counts.h"
#include "analysis/source_text.h"
#include "ui/scroller.h"

/* A zeroed one has no file. */
struct source_page {
	struct line_counts counts;
	struct source_text text;
	struct scroller scroller; /* of uint32_t line numbers */
	uint32_t marked;	  /* the line that the selected instruction belongs to, or 0 */
};

/* The line under the cursor, or 0. */
static inline uint32_t source_page_line(const struct source_page *page)
{
	return page->scroller.selected ? *(const uint32_t *)page->scroller.selected : 0;
}

/* The whole of the view. */
MUST_CHECK struct error *source_page_draw(struct source_page *page, struct ui *ui,
					  struct area area);

#endif
