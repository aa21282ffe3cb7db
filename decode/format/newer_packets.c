#include "decode/format/newer_packets.h"

#include "base/macros.h"
#include "decode/format/packets.h"

/* SDM, "Packet Definitions". All but TRIG follow the escape byte. */
enum { ESCAPE = 0x02, CFE = 0x13, BEP = 0x33, EVD = 0x53, BBP = 0x63, BEP_IP = 0xb3, TRIG = 0xd9 };
enum { HAS_IP = 0x80, TRIG_HAS_COUNT = 0x40, BBP_HAS_SHORT_ITEMS = 0x80, MODE_SIZE = 2 };

/* Packets move towards the front as others are removed, and PADs fill the room that is left. */
struct editor {
	uint8_t *read, *write;
	const uint8_t *end;
	unsigned item_size; /* of a BIP, while a block is open */
	bool fup_is_claimed;
	struct pt_packet_ip removed_ip; /* what removed FUPs did to the last address */
	uint8_t *mode_at;		/* a MODE.Exec that has not met its address packet */
	bool after_overflow;
};

/* The size of the newer packet that comes next, or 0 if it is not one. */
static size_t meet_newer(struct editor *editor)
{
	uint8_t head[3];
	bytes_take(&(struct bytes){ editor->read, editor->end - editor->read }, head, sizeof(head));
	if (editor->item_size && (head[0] & 7) == 4)
		return editor->item_size;
	if (head[0] == TRIG) {
		editor->fup_is_claimed |= head[1] & HAS_IP;
		return head[1] & TRIG_HAS_COUNT ? 5 : 3;
	}
	switch (head[0] == ESCAPE ? head[1] : 0) {
	case CFE:
		editor->fup_is_claimed |= head[2] & HAS_IP;
		return 4;
	case EVD:
		return 11;
	case BBP:
		editor->item_size = head[2] & BBP_HAS_SHORT_ITEMS ? 5 : 9;
		return 3;
	case BEP:
	case BEP_IP:
		editor->item_size = 0;
		editor->fup_is_claimed |= head[1] & HAS_IP;
		return 2;
	default:
		return 0;
	}
}

static unsigned bits_given(enum pt_ip_compression form)
{
	return form == pt_ipc_update_48 ? 48 : form <= pt_ipc_update_32 ? 16 * form : 64;
}

/* One update of the last address that does the work of both. It is no longer than either. */
static struct pt_packet_ip combine(struct pt_packet_ip first, struct pt_packet_ip second)
{
	if (bits_given(second.ipc) >= bits_given(first.ipc))
		return second;
	last_ip_update(&first.ip, &second);
	return first;
}

static void keep(struct editor *editor, size_t size)
{
	memmove(editor->write, editor->read - size, size);
	editor->write += size;
}

static void edit_address(struct editor *editor, struct pt_packet packet)
{
	/* Event Trace also reports each change of the interrupt flag, as MODE.Exec and FUP. */
	bool is_flag_change = editor->mode_at && !editor->after_overflow;
	if (packet.type == ppt_fup && (editor->fup_is_claimed || is_flag_change)) {
		if (!editor->fup_is_claimed)
			memset(editor->mode_at, 0, MODE_SIZE);
		editor->removed_ip = combine(editor->removed_ip, packet.payload.ip);
	} else if (packet.payload.ip.ipc == pt_ipc_suppressed) {
		keep(editor, packet.size);
	} else {
		packet.payload.ip = combine(editor->removed_ip, packet.payload.ip);
		editor->removed_ip.ipc = pt_ipc_suppressed;
		editor->write +=
			packets_encode(editor->write, editor->read - editor->write, &packet, 1);
	}
	editor->mode_at = NULL;
	editor->fup_is_claimed = editor->after_overflow = false;
}

static void edit_known(struct editor *editor, const struct pt_packet *packet)
{
	editor->read += packet->size;
	enum pt_packet_type type = packet->type;
	if (type == ppt_fup || type == ppt_tip || type == ppt_tip_pge || type == ppt_tip_pgd) {
		edit_address(editor, *packet);
		return;
	}
	if (type == ppt_mode && packet->payload.mode.leaf == pt_mol_exec)
		editor->mode_at = editor->write;
	else if (type == ppt_ovf)
		*editor = (struct editor){ editor->read, editor->write, editor->end,
					   .after_overflow = true };
	keep(editor, packet->size);
}

/* Stops at a PSB, and at a packet that is damaged or cut short. */
static void edit_segment(struct editor *editor)
{
	const uint8_t *start = editor->read;
	CLEANUP(pt_pkt_free_decoder)
	struct pt_packet_decoder *decoder =
		packet_decoder_create(&(struct pt_config){ .size = sizeof(struct pt_config) },
				      (struct bytes){ start, editor->end - start });
	while (editor->read < editor->end) {
		size_t size = meet_newer(editor);
		struct pt_packet packet;
		if (size)
			editor->read += MIN(size, (size_t)(editor->end - editor->read));
		else if (pt_pkt_sync_set(decoder, editor->read - start) >= 0 &&
			 pt_pkt_next(decoder, &packet, sizeof(packet)) > 0 &&
			 packet.type != ppt_psb)
			edit_known(editor, &packet);
		else
			return;
	}
}

int newer_packets_remove(struct pt_packet_unknown *unknown, const struct pt_config *config,
			 const uint8_t *at, void *context)
{
	(void)unknown, (void)context;
	/* libipt goes on after the first byte, which is all that it is told of. */
	uint8_t *first = (uint8_t *)at;
	struct editor editor = { .read = first, .write = first + 1, .end = config->end };
	struct editor trial = editor;
	if (!meet_newer(&trial))
		return -pte_bad_opc;
	edit_segment(&editor);
	*first = 0;
	memset(editor.write, 0, editor.read - editor.write);
	return 1;
}
