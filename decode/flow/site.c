#include "decode/flow/site.h"

enum { CALL_SIZE = 5, RETPOLINE_END_SIZE = 5 };

/* A retpoline calls over a trap for speculation, "pause; lfence", to "mov [rsp], REG; ret". */
static bool is_speculation_trap(const uint8_t *bytes, size_t size)
{
	static const uint8_t trap[] = { 0xf3, 0x90, 0x0f, 0xae, 0xe8 };
	return size >= sizeof(trap) && !memcmp(bytes, trap, sizeof(trap));
}

static bool is_retpoline_end(struct bytes code)
{
	const uint8_t *bytes = code.at;
	return code.size >= RETPOLINE_END_SIZE && (bytes[0] & 0xfb) == 0x48 && bytes[1] == 0x89 &&
	       (bytes[2] & 0xc7) == 0x04 && bytes[3] == 0x24 && bytes[4] == 0xc3;
}

/* Compilers also put them inline, where no symbol marks them. */
static bool is_in_retpoline(struct bytes code)
{
	return is_retpoline_end(code) ||
	       (code.size > CALL_SIZE && code.at[0] == 0xe8 &&
		is_speculation_trap(code.at + CALL_SIZE, code.size - CALL_SIZE));
}

static struct site site_of_code(struct code_view *code, uint64_t ip, struct bytes bytes)
{
	const struct mapping *mapping = code_mapping(code, ip);
	uint64_t offset = mapping->offset + (ip - mapping->start);

	const struct function *function = function_at(mapping->image, offset);
	unsigned flags = is_in_retpoline(bytes) ? SITE_STUB : 0;
	if (function->kind == FUNCTION_UNKNOWN) {
		flags |= SITE_UNKNOWN;
		function = function_called_at(mapping->image, offset);
	} else if (function->kind == FUNCTION_PART) {
		flags |= SITE_PART;
		function = function_owner(function);
	} else if (function->kind != FUNCTION_NORMAL) {
		flags |= SITE_STUB;
	} else if (function->offset == offset) {
		flags = SITE_ENTRY; /* even if it begins with an inline retpoline */
	}
	return (struct site){ ip, function, (int32_t)(offset - function->offset), flags };
}

/* The emulator records generated code as it translates it, just after the first branch there. */
static struct site site_to_come(struct code_view *code, uint64_t ip)
{
	uint64_t until_tsc = code_region(code, ip)->until_tsc;
	if (until_tsc == UINT64_MAX)
		return (struct site){ ip };
	struct code_view later = *code;
	later.tsc = until_tsc;
	struct bytes bytes = code_at(&later, ip);
	return bytes.size && code_mapping(&later, ip)->patch ? site_of_code(&later, ip, bytes)
							     : (struct site){ ip };
}

struct site site_at(struct code_view *code, uint64_t ip)
{
	struct bytes bytes = code_at(code, ip);
	return bytes.size ? site_of_code(code, ip, bytes) : site_to_come(code, ip);
}

/* Only its name tells such a function's last branch from a plain one to the same address. */
static enum transfer_kind named_exit_or(const struct function *function, enum transfer_kind plain)
{
	static const struct {
		const char *symbol;
		enum transfer_kind kind;
	} exits[] = {
		{ "setjmp", TRANSFER_SET_JUMP },
		{ "sigsetjmp", TRANSFER_SET_JUMP },
		{ "swapcontext", TRANSFER_SWAP_CONTEXT },
		{ "setcontext", TRANSFER_SET_CONTEXT },
		{ "jump_fcontext", TRANSFER_SWAP_CONTEXT }, /* Boost.Context, and PHP's fibers */
		{ "coroutine_transfer", TRANSFER_SWAP_CONTEXT }, /* Ruby */
		{ "libucontext_swapcontext", TRANSFER_SWAP_CONTEXT },
		{ "libucontext_setcontext", TRANSFER_SET_CONTEXT },
	};
	const char *symbol = function_symbol(function);
	for (size_t i = 0; symbol && i < ARRAY_LEN(exits); i++)
		if (!strcmp(symbol + strspn(symbol, "_"), exits[i].symbol))
			return exits[i].kind;
	return plain;
}

/* glibc's ends by jumping to a helper, which may have no name. */
static bool jumps_out_of_setjmp(const struct block *block)
{
	const struct function *function = block->site.function;
	uint64_t target = block->offset + (block->target - block->ip);
	return (target < function->offset || target >= function->end) &&
	       named_exit_or(function, TRANSFER_JUMP) == TRANSFER_SET_JUMP;
}

/* "mov rsp, X", but not from rbp or rbx, in which a function keeps its own stack pointer. */
static bool loads_stack_pointer(const uint8_t *insn)
{
	enum { REX_W = 0x48, REX_R = 4, REX_B = 1, STORE = 0x89, LOAD = 0x8b };
	enum { RBX = 3, RSP = 4, RBP = 5 };
	if ((insn[0] & 0xf8) != REX_W)
		return false;
	unsigned reg = (insn[2] >> 3 & 7) | (insn[0] & REX_R ? 8 : 0),
		 other = (insn[2] & 7) | (insn[0] & REX_B ? 8 : 0);
	if (insn[2] >> 6 != 3)
		return insn[1] == LOAD && reg == RSP;
	unsigned to = insn[1] == LOAD ? reg : other, from = insn[1] == LOAD ? other : reg;
	return (insn[1] == LOAD || insn[1] == STORE) && to == RSP && from != RBP && from != RBX;
}

/* Where it lands does not show this in nameless code, or at the start of a function. */
static bool is_long_jump(const struct block *block)
{
	/* V8 leaves its runtime by a jump only to enter a JavaScript catch. */
	static const char v8_exit[] = "Builtins_CEntry_";
	const char *symbol = function_symbol(block->site.function);
	if (symbol && !strncmp(symbol, v8_exit, strlen(v8_exit)))
		return true;
	for (unsigned i = 0; block->bits == 64 && i < block->count; i++)
		if (loads_stack_pointer(block->bytes + block->starts[i]))
			return true;
	return false;
}

static bool is_true_call(const struct block *block, struct code_view *code)
{
	/* 32-bit code calls the next instruction to learn its own address. */
	struct bytes after = code_at(code, block_end(block));
	return !block->is_direct ||
	       (block->target != block_end(block) && !is_speculation_trap(after.at, after.size));
}

enum transfer_kind block_exit(const struct block *block, struct code_view *code)
{
	const struct function *function = block->site.function;
	switch (block->class) {
	case INSN_CALL:
		return is_true_call(block, code) ? TRANSFER_CALL : TRANSFER_JUMP;
	case INSN_RETURN:
		/* A PSB or an interrupt can leave the return in a block of its own. */
		if (is_retpoline_end(code_at(code, block_end(block) - RETPOLINE_END_SIZE)))
			return TRANSFER_RETPOLINE;
		return named_exit_or(function, TRANSFER_RETURN);
	case INSN_FAR_CALL:
		return TRANSFER_ENTER;
	case INSN_FAR_RETURN:
		return TRANSFER_LEAVE;
	case INSN_JUMP:
	case INSN_FAR_JUMP:
		if (block->is_direct)
			return jumps_out_of_setjmp(block) ? TRANSFER_SET_JUMP : TRANSFER_JUMP;
		if (function->kind == FUNCTION_BINDER)
			return TRANSFER_BIND;
		return named_exit_or(function, is_long_jump(block) ? TRANSFER_LONG_JUMP
								   : TRANSFER_INDIRECT_JUMP);
	default:
		return TRANSFER_JUMP;
	}
}
