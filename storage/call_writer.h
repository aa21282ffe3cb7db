/* storage/call_writer.h: keep one thread's stack while it is indexed, and account for its calls. */
#ifndef STORAGE_CALL_WRITER_H
#define STORAGE_CALL_WRITER_H

#include "storage/profile_writer.h"

/* What a thread has seen of a function. */
struct function_use {
	uint32_t function;
	uint32_t open_calls;
	uint64_t lineage;
	struct cost in_lineage; /* what that one has added to the function's total */

	/* The pages in which its calls begin, that are not yet written. */
	uint64_t first_page, last_page;
	bool has_pages;
	struct text page_steps;
};

struct call_writer {
	struct call_stack stack;
	struct stack_judge judge;
	struct profile_writer *profile;
	struct db *db;
	uint32_t thread;
	struct error *failure; /* the first, from where none can be returned */

	ARRAY(struct function_use) uses;
	struct map use_by_function;

	uint64_t last_id, last_tsc;
	uint64_t lineage, lineage_first_idx;
	uint64_t lineage_chunk_idx; /* the first_idx of the chunk in which it began */
	uint32_t anchor;
	ARRAY(struct frame) path;
	struct checkpoint *chunk;     /* while between its first and last instruction */
	struct checkpoint *unwritten; /* the same, and until its row is made */
	uint64_t idx;		      /* some instruction of the present chunk */
};

enum { NO_DEPTH = INT32_MIN };

/* What a chunk's row needs, so that its calls can be found again. */
struct checkpoint {
	uint64_t top_first_idx,
		top_id; /* the newest frame at its first instruction; an id is from 1 */
	struct text verdicts;
	uint64_t short_calls;
	int32_t ended_depth, last_depth; /* as in schema.c, or NO_DEPTH */
};

/* It must not move afterwards. */
void call_writer_init(struct call_writer *writer, struct profile_writer *profile, struct db *db,
		      uint32_t thread);
void call_writer_deinit(struct call_writer *writer);

/* Take the stretch's pieces. Its first instruction is the thread's `first_idx`, and nothing in it
 * is earlier than `floor_tsc`. `out` starts zeroed, and the caller frees its verdicts. */
MUST_CHECK struct error *call_writer_add(struct call_writer *writer, struct piece_reader *pieces,
					 const struct flow_stretch *stretch, uint64_t first_idx,
					 uint64_t floor_tsc, struct checkpoint *out);

/* Cut off every call, as at an exec. */
MUST_CHECK struct error *call_writer_cut(struct call_writer *writer, uint64_t idx, uint64_t tsc);

/* The same at the thread's end, and write what is left. */
MUST_CHECK struct error *call_writer_finish(struct call_writer *writer, uint64_t idx, uint64_t tsc);

void call_writer_add_pins(struct call_writer *writer, struct tree_pins *pins);

#endif
