/* storage/schema.h: the tables of an index. doc/sql.md describes them for users. */
#ifndef STORAGE_SCHEMA_H
#define STORAGE_SCHEMA_H

/* Raise it whenever the tables change, or the same recording would decode differently. */
enum { SCHEMA_VERSION = 1 };

extern const char schema_sql[];

#endif
