#include "storage/virtual_tables.h"

#include "storage/thread_table.h"

static const struct thread_table *const tables[] = { &instructions_table, &tsc_ranges_table,
						     &calls_table, &call_tree_table,
						     &gap_addresses_table };

const char *virtual_table_name(size_t i)
{
	return i < ARRAY_LEN(tables) ? tables[i]->name : NULL;
}

struct error *virtual_tables_register(struct db *db, struct index *index)
{
	for (size_t i = 0; i < ARRAY_LEN(tables); i++)
		TRY(thread_table_register(db, index, tables[i]));
	return NULL;
}
