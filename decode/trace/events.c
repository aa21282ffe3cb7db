#include "decode/trace/events.h"

#include <string.h>

#include "base/macros.h"

static const struct {
	const char *name;
	enum event_effect effect;
} kinds[] = {
#define EVENT(constant, kind, effect) { kind, EFFECT_##effect },
#include "decode/trace/events.def"
#undef EVENT
};

const char *event_name(enum event_kind kind)
{
	return kinds[kind].name;
}

enum event_effect event_effect(const char *name)
{
	for (size_t i = 0; i < ARRAY_LEN(kinds); i++)
		if (!strcmp(kinds[i].name, name))
			return kinds[i].effect;
	return EFFECT_NEITHER;
}
