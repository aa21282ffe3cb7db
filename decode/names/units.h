/* decode/names/units.h: the compilation units of one image, and the source files that they name.
 *
 * This is the state behind source.h. Each part of a unit is read when it is first needed.
 */
#ifndef DECODE_NAMES_UNITS_H
#define DECODE_NAMES_UNITS_H

#include <pthread.h>

#include "base/cleanup.h"
#include "base/map.h"
#include "decode/names/dwarf_file.h"
#include "decode/names/source.h"
#include "decode/names/spans.h"

/* A path, and the first unit that was seen to name it. */
struct named_file {
	struct source_file file; /* first, so that one converts to the other */
	const char *spelling; /* with its "..", which mean something else after a symbolic link */
	const struct unit *unit;
	size_t number;
};

/* A function's body, or an inlined call. */
struct scope {
	Dwarf_Die entry;
	uint32_t parent; /* an index, plus 1 */
	bool is_inlined;
	const struct inlined_call *call; /* made on first use */
};

struct unit {
	Dwarf_Die entry;
	uint64_t line_table; /* its offset in .debug_line */

	Dwarf_Files *listed_files;
	size_t file_count;
	const struct source_file **files; /* by number; each is made on first use */

	bool has_rows;
	struct source_rows rows;

	bool has_scopes;
	ARRAY(struct scope) scopes;
	struct spans scope_spans;
	uint64_t longest_discarded; /* the size of a function that the linker dropped */
};

struct units {
	struct image *image;
	const struct binary *code;

	pthread_mutex_t lock; /* guards the rest */
	bool is_open;
	struct dwarf_file file;
	ARRAY(struct unit) all; /* those with code */
	struct spans spans;
	struct map files_by_path;
	ARRAY(void *) owned;
};

/* Borrows both, and reads nothing. */
struct units *units_create(struct image *image, const struct binary *code);
void units_destroy(struct units *units);

/* Take the lock, which all that follows needs. The first time, open the DWARF. */
struct units *units_lock(struct units *units);
void units_unlock(struct units *units);
DEFINE_CLEANUP(struct units *, units_unlock)

/* Free `allocation` along with `units`, and return it. */
void *units_own(struct units *units, void *allocation);

/* Add the code of an entry to `spans`, as image offsets. False if it has none. */
bool units_add_spans(const struct units *units, Dwarf_Die *entry, struct spans *spans,
		     uint32_t number);

/* The unit whose code is at `offset`, or NULL. `end` is where that run of its code ends. */
struct unit *units_find(const struct units *units, uint64_t offset, uint64_t *end);

size_t unit_file_count(struct unit *unit);

/* NULL if the unit has no file with this number. */
const struct source_file *unit_file(struct units *units, struct unit *unit, size_t number);

#endif
