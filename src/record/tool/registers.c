#include "src/record/tool/registers.h"

/* The integer registers, the flags and RIP lie in the first 64 words of the guest state. */
enum { WORD = 8, TRACKED_BYTES = 64 * WORD };

/* A bit for each word that the range touches. */
static uint64_t words_of(Int offset, IRType type)
{
	uint64_t words = 0;
	for (Int at = offset & -WORD; at < offset + sizeofIRType(type); at += WORD)
		words |= at < TRACKED_BYTES ? 1ull << at / WORD : 0;
	return words;
}

static bool divides(IROp op)
{
	return op == Iop_DivModU64to32 || op == Iop_DivModS64to32 || op == Iop_DivModU128to64 ||
	       op == Iop_DivModS128to64;
}

/* Whether the statement can fault, leave the block, or use registers that it does not name. */
static bool sees_all(const IRStmt *statement)
{
	switch (statement->tag) {
	case Ist_NoOp:
	case Ist_IMark:
	case Ist_AbiHint:
	case Ist_Put:
		return false;
	case Ist_WrTmp: {
		const IRExpr *value = statement->Ist.WrTmp.data;
		return value->tag == Iex_Load || value->tag == Iex_GetI ||
		       (value->tag == Iex_Binop && divides(value->Iex.Binop.op));
	}
	default:
		return true;
	}
}

/* `doomed` has the words that are written again before anything sees them; returns the same for
 * the point before the statements. Only the words in `droppable` lose their writes. */
static uint64_t prune(IRSB *block, Int first, Int end, uint64_t doomed, uint64_t droppable)
{
	for (Int i = end - 1; i >= first; i--) {
		const IRStmt *statement = block->stmts[i];
		if (sees_all(statement)) {
			doomed = 0;
		} else if (statement->tag == Ist_WrTmp) {
			const IRExpr *value = statement->Ist.WrTmp.data;
			if (value->tag == Iex_Get)
				doomed &= ~words_of(value->Iex.Get.offset, value->Iex.Get.ty);
		} else if (statement->tag == Ist_Put) {
			Int offset = statement->Ist.Put.offset;
			IRType type = typeOfIRExpr(block->tyenv, statement->Ist.Put.data);
			uint64_t word =
				type == Ity_I64 && !(offset % WORD) ? words_of(offset, type) : 0;
			if (word & doomed & droppable)
				block->stmts[i] = IRStmt_NoOp();
			doomed |= word;
		}
	}
	return doomed;
}

void drop_unseen_writes(IRSB *block)
{
	uint64_t rip = words_of(GUEST_OFFSET(RIP), Ity_I64);
	uint64_t doomed = rip; /* leaving the block sets it */
	bool can_fault = false;
	for (Int i = block->stmts_used - 1, end = i + 1; i >= 0; i--) {
		can_fault |= sees_all(block->stmts[i]);
		if (block->stmts[i]->tag != Ist_IMark)
			continue;
		/* The results of such an instruction are what keep its load alive and in place. */
		doomed = prune(block, i, end, doomed, can_fault ? rip : UINT64_MAX);
		can_fault = false;
		end = i;
	}
}
