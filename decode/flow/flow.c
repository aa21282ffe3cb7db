#include "decode/flow/flow.h"

#include <inttypes.h>

const char *tsc_error_name(enum tsc_error error)
{
	static const char *const names[] = {
		[TSC_BACKWARDS] = "ran_backwards", [TSC_IMPLAUSIBLE] = "implausible",
		[TSC_LOST_MTC] = "lost_mtc",	   [TSC_LOST_CYC] = "lost_cyc",
		[TSC_MISSING] = "missing",
	};
	return names[error];
}

void flow_address_format(struct text *text, const struct flow_address *address)
{
	if (address->image)
		text_printf(text, "%s+0x%" PRIx64, image_name(address->image), address->offset);
}

void flow_deinit(struct flow *flow)
{
	array_deinit(&flow->stretches);
	array_deinit(&flow->notes);
	text_deinit(&flow->details);
	array_deinit(&flow->runs);
	array_deinit(&flow->ticks);
	array_deinit(&flow->transfers);
	array_deinit(&flow->addresses);
}
