/* storage/gap_addresses.h: where packets show that a thread was, while its code is missing.
 *
 * There can be as many as there are packets, so the index holds only where they lie.
 */
#ifndef STORAGE_GAP_ADDRESSES_H
#define STORAGE_GAP_ADDRESSES_H

#include "decode/flow/flow.h"
#include "storage/notes.h"

struct gap_address {
	struct place at; /* among the notes of its gap */
	int32_t cpu;
	struct flow_address address;
};

/* The nearest of the same thread that lies strictly beyond `from`. */
MUST_CHECK struct error *gap_address_find(struct index *index, struct place from,
					  enum direction direction, struct gap_address *out,
					  bool *found);

struct note gap_address_note(const struct gap_address *address);

#endif
