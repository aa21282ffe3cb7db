#include "decode/flow/serial.h"

#include "decode/format/packets.h"

struct serial {
	const struct recording *recording;
	const struct stream *stream;
	serial_code_finder find_code;
	void *context;

	/* The packets from `begin` in the stream to the next loss. Other offsets are within them.
	 */
	uint8_t *packets;
	uint64_t begin, size;
	struct pt_insn_decoder *decoder;
	uint64_t synced_at, enabled_at;
	int status;
	bool is_tracing, is_aborting;
	bool owes_loss; /* one follows these packets, and has not been reported */
	struct serial_item queued;
};

static int read_code(uint8_t *out, size_t size, const struct pt_asid *asid, uint64_t address,
		     void *context)
{
	struct serial *serial = context;
	return code_read_for_libipt(out, size, asid, address, serial->find_code(serial->context));
}

static uint64_t psb_from(const struct serial *serial, uint64_t offset)
{
	struct bytes rest =
		bytes_slice((struct bytes){ serial->packets, serial->size }, offset, UINT64_MAX);
	return rest.size ? offset + find_psb(rest) : serial->size;
}

static void sync_at(struct serial *serial, uint64_t offset)
{
	serial->synced_at = offset;
	serial->is_tracing = false;
	serial->queued.kind = SERIAL_END;
	serial->status =
		offset < serial->size ? pt_insn_sync_set(serial->decoder, offset) : -pte_eos;
}

static uint64_t size_until_loss(const struct stream *stream, uint64_t offset)
{
	const struct extent *extent = stream_extent_at(stream, offset);
	while (extent != array_last(&stream->extents) && !extent[1].after_loss)
		extent++;
	return extent->offset + extent->bytes.size - offset;
}

static void load_next_piece(struct serial *serial)
{
	serial->begin += serial->size;
	serial->size = size_until_loss(serial->stream, serial->begin);
	serial->owes_loss = stream_loses_before(serial->stream, serial->begin + serial->size);
	serial->enabled_at = 0;
	pt_insn_free_decoder(serial->decoder);
	free(serial->packets);
	/* libipt 2.0.5 can read a little past the end. */
	serial->packets = xcalloc(serial->size + PSB_SIZE, 1);
	stream_read(serial->stream, serial->begin, serial->packets, serial->size);

	struct pt_config config = config_over(&serial->recording->pt,
					      (struct bytes){ serial->packets, serial->size });
	serial->decoder = must_allocate(pt_insn_alloc_decoder(&config));
	pt_image_set_callback(pt_insn_get_image(serial->decoder), read_code, serial);
	sync_at(serial, psb_from(serial, 0));
}

static struct serial_item error_item(int code)
{
	return (struct serial_item){ SERIAL_ERROR, code ? pt_errstr(code) : "lost packets", code };
}

struct serial *serial_create(const struct recording *recording, const struct stream *stream,
			     serial_code_finder find_code, void *context)
{
	struct serial *serial = xmalloc(sizeof(*serial));
	*serial = (struct serial){ recording, stream, find_code, context, .status = -pte_eos };
	return serial;
}

void serial_destroy(struct serial *serial)
{
	if (!serial)
		return;
	pt_insn_free_decoder(serial->decoder);
	free(serial->packets);
	free(serial);
}

static uint64_t decoder_offset(const struct serial *serial)
{
	uint64_t offset = 0;
	pt_insn_get_offset(serial->decoder, &offset);
	return offset;
}

uint64_t serial_offset(const struct serial *serial)
{
	return serial->begin + decoder_offset(serial);
}

void serial_skip_segment(struct serial *serial, uint64_t done_offset)
{
	uint64_t done = MAX(done_offset, serial->begin + serial->synced_at) - serial->begin;
	uint64_t offset = psb_from(serial, psb_from(serial, done) + PSB_SIZE);
	for (uint64_t next; (next = psb_from(serial, offset + PSB_SIZE)) < serial->enabled_at;)
		offset = next;
	sync_at(serial, offset);
}

bool serial_reports(const struct recording *recording, const char *kind)
{
	static const enum event_kind kinds[] = {
		EVENT_TRACE_OFF, EVENT_TRACE_ON, EVENT_TRACE_STOP,
		EVENT_INTERRUPT, EVENT_OVERFLOW, EVENT_TRANSACTION,
		EVENT_VM_CHANGE, EVENT_PTWRITE,	 EVENT_POWER,
	};
	/* The emulator pauses for reasons of its own, which the index does not show as events. */
	for (size_t i = 0; i < (recording->is_emulated ? 1 : ARRAY_LEN(kinds)); i++)
		if (!strcmp(kind, event_name(kinds[i])))
			return true;
	return false;
}

static struct serial_item event_at(enum event_kind kind, bool has_ip, uint64_t ip)
{
	return (struct serial_item){ SERIAL_EVENT, event_name(kind), .has_ip = has_ip, .ip = ip };
}

static struct serial_item event_of_cpu(const struct serial *serial, enum event_kind kind)
{
	return (struct serial_item){ SERIAL_EVENT, event_name(kind),
				     .is_between_threads = !serial->is_tracing };
}

/* SERIAL_END if the index would have no such event. */
static struct serial_item describe(struct serial *serial, const struct pt_event *event)
{
	const struct serial_item none = { SERIAL_END };
	bool has_ip = !event->ip_suppressed, was_aborting = serial->is_aborting;
	serial->is_aborting = event->type == ptev_tsx && event->variant.tsx.aborted;
	switch (event->type) {
	case ptev_enabled:
		serial->is_tracing = true;
		serial->enabled_at = decoder_offset(serial);
		return event_at(EVENT_TRACE_ON, true, event->variant.enabled.ip);
	case ptev_disabled:
		serial->is_tracing = false;
		return event_at(EVENT_TRACE_OFF, has_ip, event->variant.disabled.ip);
	case ptev_async_disabled:
		serial->is_tracing = false;
		if (!serial->recording->is_emulated)
			serial->queued = event_at(EVENT_TRACE_OFF, false, 0);
		return event_at(EVENT_INTERRUPT, true, event->variant.async_disabled.at);
	case ptev_async_branch:
		return was_aborting
			       ? none
			       : event_at(EVENT_INTERRUPT, true, event->variant.async_branch.from);
	case ptev_overflow:
		serial->is_tracing = has_ip;
		return has_ip ? event_at(EVENT_OVERFLOW, true, event->variant.overflow.ip)
			      : event_of_cpu(serial, EVENT_OVERFLOW);
	case ptev_tsx:
		return has_ip ? event_at(EVENT_TRANSACTION, true, event->variant.tsx.ip) : none;
	case ptev_ptwrite:
		return event_at(EVENT_PTWRITE, has_ip, event->variant.ptwrite.ip);
	case ptev_stop:
		return event_of_cpu(serial, EVENT_TRACE_STOP);
	case ptev_vmcs:
	case ptev_async_vmcs:
		return event_of_cpu(serial, EVENT_VM_CHANGE);
	case ptev_exstop:
	case ptev_mwait:
	case ptev_pwre:
	case ptev_pwrx:
		return event_of_cpu(serial, EVENT_POWER);
	default:
		return none;
	}
}

/* libipt can deliver an event or an instruction, and fail on what follows it. */
static struct serial_item take_event(struct serial *serial)
{
	struct pt_event event = { .status_update = true };
	serial->status = pt_insn_event(serial->decoder, &event, sizeof(event));
	struct serial_item item =
		event.status_update ? (struct serial_item){ 0 } : describe(serial, &event);
	return item.name && serial_reports(serial->recording, item.name)
		       ? item
		       : (struct serial_item){ 0 };
}

static struct serial_item take_instruction(struct serial *serial)
{
	struct pt_insn insn;
	insn.iclass = ptic_error;
	serial->status = serial->status & pts_eos
				 ? -pte_eos
				 : pt_insn_next(serial->decoder, &insn, sizeof(insn));
	if (insn.iclass == ptic_error || serial->status == -pte_eos)
		return (struct serial_item){ 0 };
	serial->is_tracing = true;
	return (struct serial_item){ SERIAL_INSTRUCTION, .has_ip = true, .ip = insn.ip };
}

static struct serial_item take_error(struct serial *serial, uint64_t done_offset)
{
	struct serial_item item = error_item(-serial->status);
	serial_skip_segment(serial, done_offset);
	return item;
}

static bool is_padding(const uint8_t *bytes, size_t size)
{
	return !size || (!bytes[0] && !memcmp(bytes, bytes + 1, size - 1));
}

/* Returns the error that lies before the next PSB, if there is one. */
static struct serial_item leave_piece(struct serial *serial)
{
	if (serial->owes_loss) {
		serial->owes_loss = false;
		return error_item(0);
	}
	load_next_piece(serial);
	bool is_clean = serial->begin || is_padding(serial->packets, serial->synced_at);
	return is_clean ? (struct serial_item){ 0 } : error_item(pte_nosync);
}

struct serial_item serial_next(struct serial *serial, uint64_t done_offset)
{
	struct serial_item item = serial->queued;
	serial->queued.kind = SERIAL_END;
	while (item.kind == SERIAL_END) {
		if (serial->status >= 0)
			item = serial->status & pts_event_pending ? take_event(serial)
								  : take_instruction(serial);
		else if (serial->status != -pte_eos)
			item = take_error(serial, done_offset);
		else if (serial->owes_loss || serial->begin + serial->size < serial->stream->size)
			item = leave_piece(serial);
		else
			break;
	}
	return item;
}
