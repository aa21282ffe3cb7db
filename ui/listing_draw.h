/* ui/listing_draw.h: how the rows of the instruction view look. */
#ifndef UI_LISTING_DRAW_H
#define UI_LISTING_DRAW_H

#include "decode/names/disassembler.h"
#include "ui/listing.h"

/* Kept from one frame to the next. A zeroed one is ready. */
struct listing_painter {
	struct disassembler *disassembler;
	int address_cols; /* it only grows, so that scrolling does not make the columns jump */
};

void listing_painter_deinit(struct listing_painter *painter);

/* Draw the column headings on the first line of `area`, and under them the rows in sight. */
MUST_CHECK struct error *listing_draw(struct listing_painter *painter, struct ui *ui,
				      struct scroller *scroller, struct area area);

#endif
