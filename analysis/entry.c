#include "analysis/entry.h"

#include "decode/location.h"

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
