/* ui/meter.h: amounts at a glance, as short numbers, shares and bars. */
#ifndef UI_METER_H
#define UI_METER_H

#include "ui/canvas.h"
#include "ui/label.h"

enum { METER_SHARE_COLS = 5, METER_ROUGH_COLS = 6 };

/* "45.2%", "100%"; "<0.1%" for a trifle, and empty for nothing. */
struct label meter_share(uint64_t part, uint64_t whole);

/* "12,345", and from 100,000 three digits: "123 k", "1.23 M". */
struct label meter_rough(uint64_t count);

/* Cool, warm or hot. */
enum role meter_role(uint64_t part, uint64_t whole);

/* A column like pane_column's, filled as far as the share. */
void meter_bar(struct pen *pen, int cols, uint64_t part, uint64_t whole);

#endif
