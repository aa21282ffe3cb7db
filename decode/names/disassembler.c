#include "decode/names/disassembler.h"

#include <capstone/capstone.h>
#include <inttypes.h>

#include "decode/names/function.h"
#include "decode/names/location.h"

struct engine {
	csh handle;
	cs_insn *result;
};

struct disassembler {
	struct engine engines[3]; /* for 16, 32 and 64 bits; opened on first use */
	struct text text;
};

struct disassembler *disassembler_create(void)
{
	return xcalloc(1, sizeof(struct disassembler));
}

void disassembler_destroy(struct disassembler *disassembler)
{
	if (!disassembler)
		return;
	for (size_t i = 0; i < ARRAY_LEN(disassembler->engines); i++) {
		struct engine *engine = &disassembler->engines[i];
		if (engine->result) {
			cs_free(engine->result, 1);
			cs_close(&engine->handle);
		}
	}
	text_deinit(&disassembler->text);
	free(disassembler);
}

/* NULL if Capstone does not know the instruction, or disagrees with libipt about its length. */
static const cs_insn *ask_capstone(struct disassembler *disassembler,
				   const struct instruction *insn)
{
	static const cs_mode modes[] = { CS_MODE_16, CS_MODE_32, CS_MODE_64 };
	struct engine *engine = &disassembler->engines[insn->bits / 32];
	if (!engine->result) {
		if (cs_open(CS_ARCH_X86, modes[insn->bits / 32], &engine->handle) != CS_ERR_OK)
			return NULL;
		engine->result = must_allocate(cs_malloc(engine->handle));
	}

	const uint8_t *bytes = insn->bytes;
	size_t left = insn->size;
	uint64_t ip = insn->ip;
	return cs_disasm_iter(engine->handle, &bytes, &left, &ip, engine->result) && !left
		       ? engine->result
		       : NULL;
}

static void add_target(struct text *text, const struct instruction *insn)
{
	uint64_t offset = insn->offset + (insn->target - insn->ip);
	const struct function *to = function_at(insn->image, offset);
	bool leaves = to != function_at(insn->image, insn->offset) || insn->class == INSN_CALL;
	/* The last of a list of symbols has no end, and would claim targets in other images. */
	if (leaves && to->is_named && to->end != UINT64_MAX) {
		struct location location = locate(insn->image, offset);
		location_format(text, &location);
	} else {
		text_printf(text, "%" PRIx64, insn->target);
	}
}

/* "qword ptr [rax + rbx*8]" becomes "qword [rax+rbx*8]": terminals are narrow. */
static void add_compact(struct text *text, const char *operands)
{
	bool in_brackets = false;
	for (const char *at = operands; *at; at++) {
		if (!strncmp(at, " ptr ", 5))
			at += 4;
		in_brackets = *at == '[' || (in_brackets && *at != ']');
		if (*at != ' ' || !in_brackets)
			text_add_char(text, *at);
	}
}

struct disassembly disassemble(struct disassembler *disassembler, const struct instruction *insn)
{
	const cs_insn *known = ask_capstone(disassembler, insn);
	const char *mnemonic = known ? known->mnemonic : "(bytes)";
	struct text *text = &disassembler->text;
	text->length = 0;
	text_add(text, mnemonic);
	if (!known || *known->op_str)
		text_add_char(text, ' ');

	size_t operands_at = text->length;
	if (!known)
		for (unsigned i = 0; i < insn->size; i++)
			text_printf(text, i ? " %02x" : "%02x", insn->bytes[i]);
	else if (insn->is_direct)
		add_target(text, insn);
	else
		add_compact(text, known->op_str);

	const char *whole = text_string(text);
	return (struct disassembly){ mnemonic, whole + operands_at, whole };
}
