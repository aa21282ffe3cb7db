/* decode/names/plt.h: the stubs through which x86 code calls other objects and ifuncs. */
#ifndef DECODE_NAMES_PLT_H
#define DECODE_NAMES_PLT_H

#include "decode/names/binary.h"

struct plt;

/* Borrows `binary`. */
struct plt *plt_create(const struct binary *binary);
void plt_destroy(struct plt *plt);

/* True if `offset` is in a stub. `window` is narrowed to that stub, or else to leave all out.
 * Any thread may call. */
bool plt_find(const struct plt *plt, uint64_t offset, struct extent *window);

/* Where a stub leads. All is zero if that cannot be told. */
struct plt_target {
	bool is_binder;
	const char *symbol;
	uint64_t ifunc_address; /* of the resolver, where the relocation has no symbol */
};

/* For the stub that starts at `offset`. It uses libelf; the first call reads the relocations. */
struct plt_target plt_target(struct plt *plt, uint64_t offset);

#endif
