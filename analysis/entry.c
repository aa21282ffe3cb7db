#include "analysis/entry.h"

#include "decode/names/location.h"

struct error *enters_function(struct index *index, uint32_t thread, uint64_t idx, bool *enters)
{
	*enters = true;
	if (!idx)
		return NULL;

	struct executed before, here;
	TRY(instruction_at(index, thread, idx - 1, &before));
	TRY(instruction_at(index, thread, idx, &here));
	*enters = class_leaves_function(before.insn.class) ||
		  before.insn.image != here.insn.image ||
		  locate(before.insn.image, before.insn.offset).function !=
			  locate(here.insn.image, here.insn.offset).function;
	return NULL;
}

static struct error *line_at(struct index *index, uint32_t thread, uint64_t idx,
			     const struct source_row **out)
{
	struct executed executed;
	TRY(instruction_at(index, thread, idx, &executed));
	*out = source_at(executed.insn.image, executed.insn.offset);
	return NULL;
}

struct error *line_entered(struct index *index, uint32_t thread, uint64_t idx,
			   const struct source_row **out)
{
	const struct source_row *before = NULL;
	TRY(line_at(index, thread, idx, out));
	if (*out && idx)
		TRY(line_at(index, thread, idx - 1, &before));
	if (before && before->file == (*out)->file && before->line == (*out)->line)
		*out = NULL;
	return NULL;
}
