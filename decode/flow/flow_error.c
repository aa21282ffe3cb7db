/* decode/flow/flow_error.c: what to call each error, and how to explain it. */
#include <inttypes.h>

#include "decode/flow/flow_log.h"

static const struct {
	int code;
	const char *name;
	const char *message; /* NULL for libipt's own */
} errors[] = {
#define LIBIPT(code)              \
	{                         \
		code, #code, NULL \
	}
	LIBIPT(pte_internal),
	LIBIPT(pte_invalid),
	{ pte_nosync, "pte_nosync",
	  "these packets do not begin with a PSB, so they cannot be decoded" },
	LIBIPT(pte_bad_opc),
	LIBIPT(pte_bad_packet),
	LIBIPT(pte_bad_context),
	LIBIPT(pte_eos),
	LIBIPT(pte_bad_query),
	LIBIPT(pte_nomem),
	LIBIPT(pte_bad_config),
	LIBIPT(pte_noip),
	LIBIPT(pte_ip_suppressed),
	LIBIPT(pte_nomap),
	LIBIPT(pte_bad_insn),
	LIBIPT(pte_no_time),
	LIBIPT(pte_no_cbr),
	LIBIPT(pte_bad_image),
	LIBIPT(pte_bad_lock),
	LIBIPT(pte_not_supported),
	LIBIPT(pte_retstack_empty),
	LIBIPT(pte_bad_retcomp),
	LIBIPT(pte_bad_status_update),
	LIBIPT(pte_no_enable),
	LIBIPT(pte_event_ignored),
	LIBIPT(pte_overflow),
	LIBIPT(pte_bad_file),
	LIBIPT(pte_bad_cpu),
#undef LIBIPT
	{ FLOW_OVERFLOW, "overflow",
	  "the CPU dropped packets; fewer timing packets or an address filter make that rarer" },
	{ FLOW_LOST_DATA, "lost_data",
	  "part of the trace was not saved; record with a larger buffer" },
	{ FLOW_ENDLESS_LOOP, "endless_loop",
	  "the code loops here for ever but the trace goes on, so this is not the code that ran" },
	{ FLOW_MISMATCH, "flow_mismatch", "the code does not lead to where the trace goes on" },
	{ FLOW_MISSING_ROUNDS, "missing_rounds", NULL },
	{ 0, "pte_unknown", NULL },
};

static size_t find_error(int code)
{
	size_t i = 0;
	while (errors[i].code && errors[i].code != code)
		i++;
	return i;
}

const char *flow_error_name(int code)
{
	return errors[find_error(code)].name;
}

static void describe_missing_code(struct text *text, uint64_t ip, struct code_view *code)
{
	const struct mapping *mapping = code_mapping(code, ip);
	if (code_region(code, ip)->is_ambiguous) {
		text_add(text,
			 "different code lay at this address at different times, and the trace "
			 "is not timed closely enough to say which ran; record with tsc and mtc");
		return;
	}
	if (!mapping) {
		text_add(text, code->user || is_kernel_address(ip)
				       ? "the recording maps nothing at this address"
				       : "the thread is not known, so neither is its code");
		return;
	}
	text_printf(text, "no code for %s+0x%" PRIx64 ": %s", image_name(mapping->image),
		    mapping->offset + (ip - mapping->start),
		    mapping->image->problem ?: "the file is too short");
}

void flow_error_describe(struct text *text, struct flow_error error, struct code_view *code)
{
	if (error.code == pte_nomap && error.has_ip)
		describe_missing_code(text, error.ip, code);
	else if (error.code == FLOW_MISSING_ROUNDS)
		text_printf(text,
			    "%" PRIu64
			    " rounds of a loop with no way out were counted, but not recorded",
			    error.rounds);
	else
		text_add(text, errors[find_error(error.code)].message ?: pt_errstr(error.code));
}
