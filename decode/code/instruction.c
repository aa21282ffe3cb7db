#include "decode/code/instruction.h"

const char *insn_class_name(enum insn_class class)
{
	static const char *const names[] = {
		[INSN_OTHER] = "other",
		[INSN_CALL] = "call",
		[INSN_RETURN] = "return",
		[INSN_JUMP] = "jump",
		[INSN_COND_JUMP] = "cond_jump",
		[INSN_COND_TAKEN] = "cond_taken",
		[INSN_COND_NOT_TAKEN] = "cond_not_taken",
		[INSN_FAR_CALL] = "far_call",
		[INSN_FAR_RETURN] = "far_return",
		[INSN_FAR_JUMP] = "far_jump",
		[INSN_PTWRITE] = "ptwrite",
	};
	return names[class];
}
