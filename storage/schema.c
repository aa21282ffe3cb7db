#include "storage/schema.h"

const char schema_sql[] =
	"CREATE TABLE meta(key TEXT PRIMARY KEY, value) WITHOUT ROWID;"

	"CREATE TABLE threads(thread INTEGER PRIMARY KEY, pid INT, tid INT, comm TEXT,"
	" insn_count INT, recovered_count INT, first_tsc INT, last_tsc INT, error_count INT,"
	" event_count INT, insns_with_events INT, translation_ticks INT, failure TEXT);"

	/* The checkpoints. A chunk is `count` instructions of a segment, after its first `skip`.
	 * None of them is shown as earlier than `first_tsc`. Its stack begins as the long call
	 * `top`, and each verdict after that is two varints: flags and kind, then the number.
	 * `last_depth` is that of its deepest call in a lineage that outlasts it, and `ended_depth`
	 * in any other; either may be NULL. */
	"CREATE TABLE chunks(thread INT, first_idx INT, count INT, first_tsc INT, last_tsc INT,"
	" cpu INT, stream INT, offset INT, size INT, skip INT, top_first_idx INT, top_id INT,"
	" short_calls INT, ended_depth INT, last_depth INT, verdicts BLOB,"
	" PRIMARY KEY(thread, first_idx)) WITHOUT ROWID;"
	"CREATE INDEX chunks_by_time ON chunks(thread, first_tsc, first_idx);"

	/* `seq` runs through both tables, and orders the notes that share an instruction. */
	"CREATE TABLE errors(thread INT, idx INT, tsc INT, cpu INT, ip INT, code INT, name TEXT,"
	" message TEXT, seq INT, PRIMARY KEY(thread, idx, seq)) WITHOUT ROWID;"
	"CREATE INDEX errors_by_time ON errors(name, ifnull(tsc, 0), seq);"
	"CREATE TABLE events(thread INT, idx INT, tsc INT, cpu INT, kind TEXT, detail TEXT, ip INT,"
	" seq INT, PRIMARY KEY(thread, idx, seq)) WITHOUT ROWID;"
	"CREATE INDEX events_by_time ON events(kind, ifnull(tsc, 0), seq);"

	/* Addresses in gaps: `count` of a segment's, after its first `skip`, with a `seq` each. */
	"CREATE TABLE address_runs(thread INT, idx INT, seq INT, count INT, floor_tsc INT, cpu INT,"
	" stream INT, offset INT, size INT, skip INT, PRIMARY KEY(thread, idx, seq)) WITHOUT ROWID;"

	"CREATE TABLE tallies(thread INT, category TEXT, name TEXT, count INT,"
	" PRIMARY KEY(thread, category, name)) WITHOUT ROWID;"

	"CREATE TABLE functions(function TEXT, object TEXT, calls INT, self_insns INT,"
	" total_insns INT, self_ns INT, total_ns INT, self_ticks INT, total_ticks INT,"
	" number INTEGER PRIMARY KEY, image INT, offset INT);"

	/* Frames, with or without a function. The last two columns are how far the parent's key
	 * lies before this one. */
	"CREATE TABLE long_calls(thread INT, first_idx INT, id INT, insns INT, first_tsc INT,"
	" ticks INT, depth INT, function INT, caller INT, flags INT, role INT, return_ip INT,"
	" parent_insns INT, parent_ids INT, PRIMARY KEY(thread, first_idx, id)) WITHOUT ROWID;"

	/* Stacks that verdicts bring back. */
	"CREATE TABLE paths(path INTEGER PRIMARY KEY, parent INT, function INT, return_ip INT,"
	" role INT);"

	/* Each chunk in which a call of the function begins overlaps one of these pages of
	 * instructions, unless the call is a long one that is cut at its start. Steps are varints.
	 */
	"CREATE TABLE function_pages(function INT, thread INT, first_page INT, steps BLOB,"
	" PRIMARY KEY(function, thread, first_page)) WITHOUT ROWID;"

	/* As tree_pack makes it; and for each step, varints of its distance and its count. */
	"CREATE TABLE packed_tree(nodes BLOB);"
	"CREATE TABLE coverage(image INTEGER PRIMARY KEY, steps BLOB);"

	"CREATE TABLE messages(tsc INT, pid INT, source TEXT, message TEXT);";

/* Flag 1 is CALL_CUT_START. */
const char schema_finish_sql[] =
	"CREATE INDEX long_calls_by_depth ON long_calls(thread, depth, first_idx)"
	" WHERE function NOT NULL;"
	"CREATE INDEX long_calls_cut ON long_calls(function, thread, first_idx) WHERE flags & 1;";
