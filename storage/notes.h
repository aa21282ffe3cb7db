/* storage/notes.h: errors and events, which together are notes. */
#ifndef STORAGE_NOTES_H
#define STORAGE_NOTES_H

#include "base/array.h"
#include "storage/index.h"
#include "storage/place.h"

enum { NOTE_NAME_SIZE = 32, NOTE_DETAIL_SIZE = 256 };

struct note {
	struct place at;
	bool is_error;	 /* instructions are missing here */
	bool is_address; /* no event, but where the thread was in a gap; only steps include these */
	bool has_ip;
	int32_t cpu;
	uint64_t tsc, ip;
	char name[NOTE_NAME_SIZE]; /* "pte_nomap", or an event's kind: see decode/trace/events.def
				    */
	char detail[NOTE_DETAIL_SIZE]; /* untrusted; may be empty */
};

/* A zeroed one passes every error and event. */
struct note_filter {
	bool only_errors, only_events;
	const char *name_has; /* in any letter case; may be NULL */
	bool with_addresses;  /* for note_find */
};

bool note_filter_passes(const struct note_filter *filter, bool is_error, const char *name);

/* The nearest note of the same thread that lies strictly beyond `from`. */
MUST_CHECK struct error *note_find(struct index *index, const struct note_filter *filter,
				   struct place from, enum direction direction, struct note *out,
				   bool *found);

/* The same over all threads, in order of TSC and then of `seq`. Only those two fields of `from`
 * are read; NULL starts from the first or the last. `from` may be `out`. */
MUST_CHECK struct error *note_find_by_time(struct index *index, const struct note_filter *filter,
					   const struct note *from, enum direction direction,
					   struct note *out, bool *found);

/* The last note or address before instruction `idx`, and after the one before it, that is not
 * later than `tsc`. It costs the logarithm of their number. */
MUST_CHECK struct error *note_at_tsc(struct index *index, uint32_t thread, uint64_t idx,
				     uint64_t tsc, struct note *out, bool *found);

enum tally_group { TALLY_ERROR, TALLY_EVENT, TALLY_TSC_ERROR };

/* As in the `category` column of `tallies`. */
const char *tally_group_name(enum tally_group group);

struct tally {
	enum tally_group group;
	char name[NOTE_NAME_SIZE];
	uint64_t count;
};

struct tallies {
	ARRAY(struct tally) rows; /* by group and name */
};

#define ALL_THREADS UINT32_MAX

/* The counts by name for a thread, or for ALL_THREADS. It reads a summary, not the notes. */
MUST_CHECK struct error *tallies_init(struct tallies *tallies, struct index *index,
				      uint32_t thread);
void tallies_deinit(struct tallies *tallies);

#endif
