/* decode/names/symbols.h: all that is known about the names in one image.
 *
 * Only the modules that name code look inside. Others use function.h, source.h and location.h.
 */
#ifndef DECODE_NAMES_SYMBOLS_H
#define DECODE_NAMES_SYMBOLS_H

#include <pthread.h>
#include <stdatomic.h>

#include "decode/names/symbol_table.h"

struct image;

enum { RECENT_FUNCTIONS = 1024 };

struct symbols {
	/* Fixed once it is loaded. */
	atomic_bool is_loaded;
	struct binary binary;
	struct symbol_table table;
	struct eh_frame *frames;
	struct plt *plt;
	void *mini_debug_info; /* unpacked; names point into it */

	/* Guards the rest, and every use of libelf on `binary`. */
	pthread_mutex_t lock;
	struct map functions, called; /* by offset, to a struct function */
	ARRAY(void *) owned;	      /* those functions, and their names */

	struct units *units; /* its DWARF, which is opened on first use and has its own lock */

	/* By a few bits of an offset. Most searches end here, without the lock. */
	const struct function *_Atomic recent[RECENT_FUNCTIONS];
};

/* The first call for an image reads its symbols. Any thread may call. */
struct symbols *symbols_of(struct image *image);
void symbols_destroy(struct symbols *symbols);

#endif
