/* storage/fields.h: the columns of an executed instruction, for SQL and for `dump` alike. */
#ifndef STORAGE_FIELDS_H
#define STORAGE_FIELDS_H

#include "base/text.h"
#include "base/value.h"
#include "decode/names/disassembler.h"
#include "storage/instructions.h"

/* An instruction, and the means to describe it. Zero it, then set `index`. */
struct described {
	struct index *index;
	uint32_t thread;
	uint64_t idx;
	struct executed executed;

	struct disassembler *disassembler;
	struct text scratch;
};

void described_deinit(struct described *described);

struct field {
	const char *name;
	const char *sql_type;
	bool is_of_code; /* the same at every execution of the instruction */
	struct value (*get)(struct described *described); /* valid until the next call */
};

/* The first two need only `thread` and `idx`. */
enum { FIELD_THREAD, FIELD_IDX, FIELD_IP, FIELD_SIZE, FIELD_CLASS, FIELD_TSC };

extern const struct field fields[];
extern const size_t field_count;

#endif
