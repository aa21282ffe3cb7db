#include "storage/schema.h"

const char schema_sql[] =
	"CREATE TABLE meta(key TEXT PRIMARY KEY, value) WITHOUT ROWID;"

	"CREATE TABLE threads(thread INTEGER PRIMARY KEY, pid INT, tid INT, comm TEXT,"
	" insn_count INT, recovered_count INT, first_tsc INT, last_tsc INT, error_count INT,"
	" event_count INT, insns_with_events INT, translation_ticks INT, failure TEXT);"

	/* The checkpoints. A chunk is `count` instructions of a segment, after its first `skip`.
	 * None of them is shown as earlier than `first_tsc`. */
	"CREATE TABLE chunks(thread INT, first_idx INT, count INT, first_tsc INT, last_tsc INT,"
	" cpu INT, stream INT, offset INT, size INT, skip INT,"
	" PRIMARY KEY(thread, first_idx)) WITHOUT ROWID;"
	"CREATE INDEX chunks_by_time ON chunks(thread, first_tsc, first_idx);"

	/* `seq` runs through both tables, and orders the notes that share an instruction. */
	"CREATE TABLE errors(thread INT, idx INT, tsc INT, cpu INT, ip INT, code INT, name TEXT,"
	" message TEXT, seq INT, PRIMARY KEY(thread, idx, seq)) WITHOUT ROWID;"
	"CREATE INDEX errors_by_time ON errors(name, ifnull(tsc, 0), seq);"
	"CREATE TABLE events(thread INT, idx INT, tsc INT, cpu INT, kind TEXT, detail TEXT, ip INT,"
	" seq INT, PRIMARY KEY(thread, idx, seq)) WITHOUT ROWID;"
	"CREATE INDEX events_by_time ON events(kind, ifnull(tsc, 0), seq);"

	"CREATE TABLE tallies(thread INT, category TEXT, name TEXT, count INT,"
	" PRIMARY KEY(thread, category, name)) WITHOUT ROWID;"

	"CREATE TABLE messages(tsc INT, pid INT, source TEXT, message TEXT);";
