/* storage/virtual_tables.h: the tables that are decoded or unpacked as a query reads them. */
#ifndef STORAGE_VIRTUAL_TABLES_H
#define STORAGE_VIRTUAL_TABLES_H

#include "storage/db.h"
#include "storage/index.h"

/* NULL past the last. */
const char *virtual_table_name(size_t i);

MUST_CHECK struct error *virtual_tables_register(struct db *db, struct index *index);

#endif
