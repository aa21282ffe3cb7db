/* decode/code/code.h: the code that one thread could run at one time. */
#ifndef DECODE_CODE_CODE_H
#define DECODE_CODE_CODE_H

#include <intel-pt.h>

#include "base/reader.h"
#include "decode/code/space.h"

struct found_code {
	struct region region;
	struct bytes bytes; /* from the region's start, as far as they can be had */
};

/* Either space may be NULL. Change them and the window only with code_view_set_spaces. */
struct code_view {
	const struct space *user, *kernel;
	struct window window; /* where it is not empty, it stands in for `tsc` in user space */
	uint64_t tsc;
	struct found_code recent[4]; /* the latest first */
};

static inline uint64_t code_time(const struct code_view *view)
{
	return view->tsc ?: INT64_MAX;
}

static inline bool is_kernel_address(uint64_t address)
{
	return address >> 63;
}

void code_view_set_spaces(struct code_view *view, const struct space *user,
			  const struct space *kernel, struct window window);

/* It lasts until the view is next used. */
const struct region *code_region(struct code_view *view, uint64_t address);

/* NULL if nothing is mapped there. */
static inline const struct mapping *code_mapping(struct code_view *view, uint64_t address)
{
	return code_region(view, address)->mapping;
}

/* From `address` to the end of its region; nothing if there is no code. */
struct bytes code_at(struct code_view *view, uint64_t address);

/* Copy up to `size` bytes, across regions. Returns how many. */
size_t code_read(struct code_view *view, uint64_t address, uint8_t *out, size_t size);

/* A libipt read_memory_callback_t whose context is a view. */
int code_read_for_libipt(uint8_t *out, size_t size, const struct pt_asid *asid, uint64_t address,
			 void *view);

#endif
