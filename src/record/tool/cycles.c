#include "src/record/tool/cycles.h"

#include "src/record/tool/branch.h"
#include "src/record/tool/code.h"

/* An instruction that always leads to `next`, and leaves no packet. Every cycle of them has one
 * that counts. */
struct link {
	VgHashNode node; /* the key is its address */
	Addr next;
	bool is_branch, counts;
};

static VgHashTable *links;

void cycles_init(void)
{
	links = VG_(HT_construct)("ptscope.links");
}

static struct link *set_link(const struct branch *branch)
{
	struct link *link = VG_(HT_lookup)(links, branch->ip);
	if (!link) {
		link = VG_(calloc)("ptscope.link", 1, sizeof(*link));
		link->node.key = branch->ip;
		VG_(HT_add_node)(links, link);
	}
	link->is_branch = branch->kind != BRANCH_NONE;
	Addr next = link->is_branch ? branch->target : branch->next;
	link->counts &= link->is_branch && link->next == next;
	link->next = next;
	return link;
}

/* Other code may have been there before. */
static void remove_link(Addr ip)
{
	struct link *link = VG_(HT_remove)(links, ip);
	if (link)
		VG_(free)(link);
}

/* If `first` is on a cycle in which nothing counts yet, choose a branch that will. */
static void close_cycle(struct link *first)
{
	struct link *branch = NULL, *link = first;
	do {
		if (!link || link->counts)
			return;
		if (!branch && link->is_branch)
			branch = link;
		link = VG_(HT_lookup)(links, link->next);
	} while (link != first);
	tl_assert(branch);
	branch->counts = true;
	code_retranslate(branch->node.key);
}

static bool leaves_no_packet(const struct branch *branch)
{
	return branch->kind == BRANCH_NONE || branch->kind == BRANCH_JUMP ||
	       branch->kind == BRANCH_CALL;
}

/* And not in the kernel. */
static bool goes_on_in_program(IRJumpKind kind)
{
	return kind == Ijk_Boring || kind == Ijk_Call || kind == Ijk_Yield ||
	       kind == Ijk_InvalICache || kind == Ijk_ClientReq || kind == Ijk_EmWarn;
}

bool cycles_add_block(const IRSB *block)
{
	struct link *last = NULL;
	bool is_silent = goes_on_in_program(block->jumpkind); /* from here to the block's end */
	for (Int i = block->stmts_used - 1; i >= 0; i--) {
		const IRStmt *mark = block->stmts[i];
		if (mark->tag != Ist_IMark)
			continue;
		struct branch branch = classify_branch(mark->Ist.IMark.addr, mark->Ist.IMark.len);
		is_silent &= leaves_no_packet(&branch);
		if (!is_silent) {
			remove_link(branch.ip);
			continue;
		}
		struct link *link = set_link(&branch);
		last = last ?: link;
	}
	if (last)
		close_cycle(last);
	return last && last->counts;
}
