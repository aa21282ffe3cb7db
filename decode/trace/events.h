/* decode/trace/events.h: the kinds of event, as constants and as the names that users see. */
#ifndef DECODE_TRACE_EVENTS_H
#define DECODE_TRACE_EVENTS_H

enum event_kind {
#define EVENT(constant, kind, effect) EVENT_##constant,
#include "decode/trace/events.def"
#undef EVENT
};

enum event_effect { EFFECT_NEITHER, EFFECT_PAUSES, EFFECT_RESUMES };

const char *event_name(enum event_kind kind);
enum event_effect event_effect(const char *name);

#endif
