/* src/record/tool/branch.h: what an instruction is to a PT decoder.
 *
 * Only the bytes can say. VEX ends blocks at instructions that are no branches, gives side exits
 * to others, and turns an indirect branch into a direct one when it knows the target.
 */
#ifndef SRC_RECORD_TOOL_BRANCH_H
#define SRC_RECORD_TOOL_BRANCH_H

#include "src/record/tool/valgrind.h"

enum branch_kind {
	BRANCH_NONE,
	BRANCH_CONDITIONAL,
	BRANCH_JUMP,
	BRANCH_CALL,
	BRANCH_INDIRECT_JUMP,
	BRANCH_INDIRECT_CALL,
	BRANCH_RETURN,
};

struct branch {
	enum branch_kind kind;
	Addr ip, next; /* of the instruction, and of the one after it */
	Addr target;   /* of a direct branch */
	bool negated;  /* VEX tests the opposite condition, so its side exit is the fall-through */
};

struct branch classify_branch(Addr ip, unsigned size);

#endif
