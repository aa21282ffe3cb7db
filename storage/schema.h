/* storage/schema.h: the tables of an index. doc/sql.md describes them for users. */
#ifndef STORAGE_SCHEMA_H
#define STORAGE_SCHEMA_H

/* Raise it whenever the tables change, or the same recording would decode differently. */
enum { SCHEMA_VERSION = 2 };

/* How some columns are packed; schema.c says which. */
enum { FUNCTION_PAGE_BITS = 16, FRAME_ROLE_RESOLVER = 16, VERDICT_KIND_BITS = 3 };

extern const char schema_sql[];

/* Indexes that are quicker to make once their tables are full. */
extern const char schema_finish_sql[];

#endif
