/* src/facts.h: what `ptscope info` reports, gathered once for every format. */
#ifndef SRC_FACTS_H
#define SRC_FACTS_H

#include "src/json.h"
#include "storage/index.h"

/* An object of `recording`, `index`, `warnings`, `total` and `threads`. */
MUST_CHECK struct error *facts_gather(struct index *index, json_t **out);

#endif
