#include "src/record/tool/branch.h"

static bool is_prefix(uint8_t byte)
{
	switch (byte) {
	case 0x26:
	case 0x2e:
	case 0x36:
	case 0x3e:
	case 0x40 ... 0x4f:
	case 0x64 ... 0x67:
	case 0xf0:
	case 0xf2:
	case 0xf3:
		return true;
	default:
		return false;
	}
}

/* The displacement is all that follows the opcode. */
static void set_direct(struct branch *branch, enum branch_kind kind, const uint8_t *displacement)
{
	int32_t offset = (*displacement ^ 0x80) - 0x80;
	if (branch->next - (Addr)displacement == sizeof(offset))
		__builtin_memcpy(&offset, displacement, sizeof(offset));
	branch->kind = kind;
	branch->target = branch->next + offset;
}

static void set_jcc(struct branch *branch, const uint8_t *opcode)
{
	set_direct(branch, BRANCH_CONDITIONAL, opcode + 1);
	branch->negated = *opcode & 1;
}

/* Opcode 0xff, by the reg field of its ModRM byte. Far calls are not on the return stack. */
static const enum branch_kind group_5[8] = {
	[2] = BRANCH_INDIRECT_CALL,
	[3] = BRANCH_INDIRECT_JUMP,
	[4] = BRANCH_INDIRECT_JUMP,
	[5] = BRANCH_INDIRECT_JUMP,
};

struct branch classify_branch(Addr ip, unsigned size)
{
	struct branch branch = { .ip = ip, .next = ip + size };
	const uint8_t *opcode = (const uint8_t *)ip;
	while ((Addr)opcode < branch.next && is_prefix(*opcode))
		opcode++;
	if ((Addr)opcode == branch.next)
		return branch;

	switch (*opcode) {
	case 0x0f:
		if (opcode[1] >> 4 == 8)
			set_jcc(&branch, opcode + 1);
		break;
	case 0x70 ... 0x7f:
		set_jcc(&branch, opcode);
		break;
	case 0xe0 ... 0xe3: /* loop and jrcxz */
		set_direct(&branch, BRANCH_CONDITIONAL, opcode + 1);
		break;
	case 0xe8:
		set_direct(&branch, BRANCH_CALL, opcode + 1);
		break;
	case 0xe9:
	case 0xeb:
		set_direct(&branch, BRANCH_JUMP, opcode + 1);
		break;
	case 0xc2:
	case 0xc3:
		branch.kind = BRANCH_RETURN;
		break;
	case 0xca: /* far returns */
	case 0xcb:
	case 0xcf:
		branch.kind = BRANCH_INDIRECT_JUMP;
		break;
	case 0xff:
		branch.kind = group_5[opcode[1] >> 3 & 7];
		break;
	default:
		break;
	}
	return branch;
}
