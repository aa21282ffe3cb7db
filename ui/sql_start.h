/* ui/sql_start.h: what helps the user to write a query: examples, tables and completions. */
#ifndef UI_SQL_START_H
#define UI_SQL_START_H

#include "ui/numbered.h"
#include "ui/pane.h"

/* A zeroed one is empty. */
struct sql_start {
	ARRAY(const struct example *) examples; /* those that suit the recording */
	struct scroller scroller;
	struct words tables, vocabulary;
};

MUST_CHECK struct error *sql_start_init(struct sql_start *start, struct ui *ui);
void sql_start_deinit(struct sql_start *start);

/* The query of the selected example. */
const char *sql_start_selected(const struct sql_start *start);

MUST_CHECK struct error *sql_start_draw(struct sql_start *start, struct ui *ui, struct area area);

#endif
