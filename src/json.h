/* src/json.h: our values as jansson's. */
#ifndef SRC_JSON_H
#define SRC_JSON_H

#include <jansson.h>

#include "base/cleanup.h"
#include "base/value.h"

DEFINE_CLEANUP(json_t *, json_decref)

/* An integer, text or NULL. Bytes that are not UTF-8 become \xNN. */
json_t *json_from_value(struct value value);

/* The reverse; it borrows from `json`. */
struct value json_to_value(const json_t *json);

#endif
