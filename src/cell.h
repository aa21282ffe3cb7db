/* src/cell.h: one value as text that stays text, in a terminal, a spreadsheet or JSON. */
#ifndef SRC_CELL_H
#define SRC_CELL_H

#include "base/text.h"
#include "base/value.h"

enum output_format { FORMAT_TABLE, FORMAT_TSV, FORMAT_CSV, FORMAT_JSON };

/* Returns the number of columns that it takes in a table. */
size_t cell_add(struct text *text, enum output_format format, struct value value);

#endif
