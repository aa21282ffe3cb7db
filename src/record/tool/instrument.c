#include "src/record/tool/instrument.h"

#include "src/record/protocol.h"
#include "src/record/tool/branch.h"
#include "src/record/tool/code.h"
#include "src/record/tool/cycles.h"
#include "src/record/tool/registers.h"
#include "src/record/tool/stream.h"
#include "src/record/tool/threads.h"

enum { HISTORY = offsetof(struct guest, history) };

void instrument_init(void)
{
	VG_(clo_vex_control).guest_chase = False;
	VG_(clo_vex_control).iropt_unroll_thresh = 0;
	VG_(clo_vex_control).iropt_register_updates_default = VexRegUpdAllregsAtEachInsn;
}

static IRExpr *word(uint64_t value)
{
	return IRExpr_Const(IRConst_U64(value));
}

/* The IR must stay flat: an operand is a constant or a temporary. */
static IRExpr *temporary(IRSB *out, IRExpr *value)
{
	IRTemp name = newIRTemp(out->tyenv, typeOfIRExpr(out->tyenv, value));
	addStmtToIRSB(out, IRStmt_WrTmp(name, value));
	return IRExpr_RdTmp(name);
}

static IRExpr *unary(IRSB *out, IROp op, IRExpr *operand)
{
	return temporary(out, IRExpr_Unop(op, operand));
}

static IRExpr *binary(IRSB *out, IROp op, IRExpr *left, IRExpr *right)
{
	return temporary(out, IRExpr_Binop(op, left, right));
}

static IRExpr *shift(IRSB *out, IROp op, IRExpr *value, unsigned bits)
{
	return binary(out, op, value, IRExpr_Const(IRConst_U8(bits)));
}

static IRExpr *load(IRSB *out, IRType type, Addr address)
{
	return temporary(out, IRExpr_Load(Iend_LE, type, word(address)));
}

static void store(IRSB *out, IRExpr *address, IRExpr *value)
{
	addStmtToIRSB(out, IRStmt_Store(Iend_LE, address, value));
}

static IRExpr *get(IRSB *out, IRType type, Int offset)
{
	return temporary(out, IRExpr_Get(offset, type));
}

static void put(IRSB *out, Int offset, IRExpr *value)
{
	addStmtToIRSB(out, IRStmt_Put(offset, value));
}

/* Each function that is called may use the history. */
static IRDirty *add_call(IRSB *out, const char *name, void *function, IRExpr **arguments)
{
	IRDirty *call = unsafeIRDirty_0_N(0, name, VG_(fnptr_to_fnentry)(function), arguments);
	call->nFxState = 1;
	call->fxState[0] = (__typeof__(call->fxState[0])){ Ifx_Modify, HISTORY, sizeof(uint64_t) };
	addStmtToIRSB(out, IRStmt_Dirty(call));
	return call;
}
#define CALL(out, function, arguments) add_call(out, #function, function, arguments)

/* Most blocks end in a conditional branch or a call, so those are traced inline. */
static void add_room_for_outcome(IRSB *out, Addr ip)
{
	IRExpr *excess = shift(out, Iop_Shr64, get(out, Ity_I64, HISTORY), PT_MOST_BRANCHES);
	IRExpr *full = binary(out, Iop_CmpNE64, excess, word(0));
	CALL(out, trace_full_history, mkIRExprVec_2(IRExpr_GSPTR(), word(ip)))->guard = full;
}

/* Returns the new history. */
static IRExpr *add_outcome(IRSB *out, bool taken)
{
	IRExpr *history = shift(out, Iop_Shl64, get(out, Ity_I64, HISTORY), 1);
	history = binary(out, Iop_Or64, history, word(taken));
	put(out, HISTORY, history);
	return history;
}

static void add_return_address(IRSB *out, Addr address)
{
	IRExpr *top = binary(out, Iop_Add64, load(out, Ity_I64, (Addr)&return_stack.top), word(1));
	top = binary(out, Iop_And64, top, word(RETURN_STACK_DEPTH - 1));
	store(out, word((Addr)&return_stack.top), top);
	IRExpr *offset = shift(out, Iop_Shl64, top, 3);
	store(out, binary(out, Iop_Add64, offset, word((Addr)return_stack.addresses)),
	      word(address));
}

/* Assuming that the exit is taken, and correcting that if not, is cheaper than asking. */
static void add_side_exit(IRSB *out, const struct branch *branch, IRStmt *exit)
{
	IRExpr *history = add_outcome(out, !branch->negated);
	addStmtToIRSB(out, exit);
	put(out, HISTORY, binary(out, Iop_Xor64, history, word(1)));
}

static bool leads_to(const IRSB *block, Addr address)
{
	return block->next->tag == Iex_Const && block->next->Iex.Const.con->Ico.U64 == address;
}

/* Comes after all else in the block, since an instruction that faults must leave no packet. */
static void add_ending(IRSB *out, const struct branch *last)
{
	IRExpr *guest = IRExpr_GSPTR(), *ip = word(last->ip);
	switch (last->kind) {
	case BRANCH_CONDITIONAL: /* VEX knew the outcome */
		add_outcome(out, !leads_to(out, last->next));
		break;
	case BRANCH_JUMP:
		break;
	case BRANCH_CALL:
		if (last->target != last->next) /* PT leaves such a call off the return stack */
			add_return_address(out, last->next);
		break;
	case BRANCH_INDIRECT_JUMP:
		CALL(out, trace_indirect_jump, mkIRExprVec_3(guest, ip, out->next));
		break;
	case BRANCH_INDIRECT_CALL:
		CALL(out, trace_indirect_call,
		     mkIRExprVec_4(guest, ip, out->next, word(last->next)));
		break;
	case BRANCH_RETURN:
		CALL(out, trace_return, mkIRExprVec_3(guest, ip, out->next));
		break;
	case BRANCH_NONE:
		if (out->jumpkind == Ijk_SigTRAP)
			CALL(out, trace_trap, mkIRExprVec_0());
		else if (!leads_to(out, last->next) && !leads_to(out, last->ip))
			CALL(out, trace_detour, mkIRExprVec_2(word(last->next), out->next));
		break;
	}
}

/* Zero if the code at `address` is as it is now. `size` is 1 or 8. */
static IRExpr *difference(IRSB *out, Addr address, unsigned size)
{
	uint64_t expected = 0;
	VG_(memcpy)(&expected, (const void *)address, size);
	IRExpr *found = size == 1 ? unary(out, Iop_8Uto64, load(out, Ity_I8, address))
				  : load(out, Ity_I64, address);
	return binary(out, Iop_Xor64, found, word(expected));
}

/* Translate again if the code has changed. Valgrind's own check is for all files or for none. */
static void add_self_check(IRSB *out, Addr entry, Addr start, unsigned size)
{
	unsigned step = size < 8 ? 1 : 8;
	IRExpr *changes = word(0);
	for (unsigned done = 0; done < size; done += step)
		changes = binary(out, Iop_Or64, changes,
				 difference(out, start + MIN(done, size - step), step));

	put(out, GUEST_OFFSET(CMSTART), word(start));
	put(out, GUEST_OFFSET(CMLEN), word(size));
	addStmtToIRSB(out, IRStmt_Exit(binary(out, Iop_CmpNE64, changes, word(0)), Ijk_InvalICache,
				       IRConst_U64(entry), GUEST_OFFSET(RIP)));
}

static void warn_of_rounding(void)
{
	static bool has_warned;
	if (!has_warned)
		VG_(umsg)(LOG_ROUNDING "\n");
	has_warned = true;
}

/* VEX keeps the mode, but its SSE arithmetic always rounds to nearest, and it gives no warning. */
static void add_rounding_check(IRSB *out, IRExpr *mode)
{
	IRExpr *is_directed = binary(out, Iop_CmpNE64, mode, word(Irrm_NEAREST));
	CALL(out, warn_of_rounding, mkIRExprVec_0())->guard = is_directed;
}

/* Returns the last instruction, as BRANCH_JUMP if it is conditional and has been dealt with. */
static struct branch copy_statements(IRSB *out, const IRSB *in)
{
	struct branch branch = { 0 };
	for (Int i = 0; i < in->stmts_used; i++) {
		IRStmt *statement = in->stmts[i];
		if (statement->tag == Ist_IMark) {
			if (branch.kind == BRANCH_CONDITIONAL) /* VEX knew that it falls through */
				add_outcome(out, false);
			branch = classify_branch(statement->Ist.IMark.addr,
						 statement->Ist.IMark.len);
			if (branch.kind == BRANCH_CONDITIONAL)
				add_room_for_outcome(out, branch.ip);
		} else if (statement->tag == Ist_Exit && branch.kind == BRANCH_CONDITIONAL) {
			add_side_exit(out, &branch, statement);
			branch.kind = BRANCH_JUMP;
			continue;
		} else if (statement->tag == Ist_Put &&
			   statement->Ist.Put.offset == GUEST_OFFSET(SSEROUND)) {
			add_rounding_check(out, statement->Ist.Put.data);
		}
		addStmtToIRSB(out, statement);
	}
	return branch;
}

IRSB *instrument(VgCallbackClosure *closure, IRSB *in, const VexGuestLayout *layout,
		 const VexGuestExtents *extents, const VexArchInfo *host, IRType guest_word,
		 IRType host_word)
{
	(void)layout, (void)host, (void)guest_word, (void)host_word;
	tl_assert(extents->n_used == 1);
	thread_translates(closure->tid);

	IRSB *out = deepCopyIRSBExceptStmts(in);
	Addr start = extents->base[0];
	unsigned size = MAX(extents->len[0], 1); /* an instruction that VEX lacks has no length */
	if (code_record(start, size) == CODE_MAY_CHANGE)
		add_self_check(out, closure->nraddr, start, size);
	if (closure->nraddr != start) {
		CALL(out, trace_detour, mkIRExprVec_2(word(closure->nraddr), word(start)));
		put(out, GUEST_OFFSET(RIP), word(start));
	}
	drop_unseen_writes(in);
	struct branch last = copy_statements(out, in);
	bool counts_rounds = cycles_add_block(in);
	if (counts_rounds)
		CALL(out, trace_round_ends, mkIRExprVec_2(IRExpr_GSPTR(), word(last.ip)));
	add_ending(out, &last);
	if (counts_rounds)
		CALL(out, trace_round_begins,
		     mkIRExprVec_3(IRExpr_GSPTR(), word(last.ip), word(last.target)));
	return out;
}
