#include "storage/fields.h"

#include "decode/names/function.h"
#include "decode/names/location.h"
#include "decode/names/source.h"

void described_deinit(struct described *described)
{
	disassembler_destroy(described->disassembler);
	text_deinit(&described->scratch);
}

static struct value get_thread(struct described *row)
{
	return value_integer(row->thread);
}

static struct value get_idx(struct described *row)
{
	return value_integer(row->idx);
}

static struct value get_ip(struct described *row)
{
	return value_integer(row->executed.insn.ip);
}

static struct value get_size(struct described *row)
{
	return value_integer(row->executed.insn.size);
}

static struct value get_class(struct described *row)
{
	return value_text(insn_class_name(row->executed.insn.class));
}

static struct value get_tsc(struct described *row)
{
	return value_integer_if(row->executed.tsc != NO_TSC, row->executed.tsc);
}

static struct value get_time_ns(struct described *row)
{
	const struct clock *clock = index_clock(row->index);
	if (row->executed.tsc == NO_TSC || !clock_has_rate(clock))
		return (struct value){ 0 };
	return value_integer(clock_since_start_ns(clock, row->executed.tsc));
}

static struct value get_cpu(struct described *row)
{
	return value_integer_if(row->executed.cpu != NO_CPU, row->executed.cpu);
}

static struct location location_of(const struct described *row)
{
	return locate(row->executed.insn.image, row->executed.insn.offset);
}

/* NULL between known functions. */
static struct value name_of(const struct described *row,
			    const char *(*name)(const struct function *))
{
	const struct instruction *insn = &row->executed.insn;
	const struct function *function = function_at(insn->image, insn->offset);
	return value_text(function->kind == FUNCTION_UNKNOWN ? NULL : name(function));
}

static struct value get_function(struct described *row)
{
	return name_of(row, function_name);
}

static struct value get_full_name(struct described *row)
{
	return name_of(row, function_full_name);
}

static struct value get_file(struct described *row)
{
	const struct source_row *at =
		source_at(row->executed.insn.image, row->executed.insn.offset);
	return value_text(at ? at->file->path : NULL);
}

static struct value get_line(struct described *row)
{
	const struct source_row *at =
		source_at(row->executed.insn.image, row->executed.insn.offset);
	return value_integer_if(at, at ? at->line : 0);
}

static struct value get_inlined(struct described *row)
{
	const struct instruction *insn = &row->executed.insn;
	const struct inlined_call *call = source_inlined_at(insn->image, insn->offset);
	return value_text(call ? call->function : NULL);
}

static struct value get_object(struct described *row)
{
	return value_text(location_of(row).object);
}

static struct value get_location(struct described *row)
{
	struct location location = location_of(row);
	row->scratch.length = 0;
	location_format(&row->scratch, &location);
	return value_text(text_string(&row->scratch));
}

static struct value get_disasm(struct described *row)
{
	row->disassembler = row->disassembler ?: disassembler_create();
	return value_text(disassemble(row->disassembler, &row->executed.insn).text);
}

static struct value get_bytes(struct described *row)
{
	const struct instruction *insn = &row->executed.insn;
	return (struct value){ VALUE_BLOB, .bytes = (const char *)insn->bytes, .size = insn->size };
}

static struct value get_recovered(struct described *row)
{
	return value_integer(row->executed.recovered);
}

const struct field fields[] = {
	[FIELD_THREAD] = { "thread", "INT", false, get_thread },
	[FIELD_IDX] = { "idx", "INT", false, get_idx },
	[FIELD_IP] = { "ip", "INT", true, get_ip },
	[FIELD_SIZE] = { "size", "INT", true, get_size },
	[FIELD_CLASS] = { "class", "TEXT", false, get_class },
	[FIELD_TSC] = { "tsc", "INT", false, get_tsc },
	{ "cpu", "INT", false, get_cpu },
	{ "function", "TEXT", true, get_function },
	{ "object", "TEXT", true, get_object },
	{ "file", "TEXT", true, get_file },
	{ "line", "INT", true, get_line },
	{ "disasm", "TEXT", true, get_disasm },
	{ "recovered", "INT", false, get_recovered },
	{ "time_ns", "INT", false, get_time_ns },
	{ "location", "TEXT", true, get_location },
	{ "bytes", "BLOB", true, get_bytes },
	{ "full_name", "TEXT", true, get_full_name },
	{ "inlined", "TEXT", true, get_inlined },
};

const size_t field_count = ARRAY_LEN(fields);
