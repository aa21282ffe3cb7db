/* decode/names/eh_frame.h: what the unwind tables tell about functions. All in ELF addresses. */
#ifndef DECODE_NAMES_EH_FRAME_H
#define DECODE_NAMES_EH_FRAME_H

#include "decode/names/binary.h"

struct eh_frame;

/* Borrows `binary`. Where it has an .eh_frame_hdr, no entry is parsed until it is asked for. */
struct eh_frame *eh_frame_create(const struct binary *binary);
void eh_frame_destroy(struct eh_frame *frames);

/* True if one entry describes the code at `address`. `out` is then that code, and otherwise the
 * gap around `address`. Any thread may call. */
bool eh_frame_find(const struct eh_frame *frames, uint64_t address, struct extent *out);

/* As function_landing_pad. Any thread may call. */
bool eh_frame_landing_pad(const struct eh_frame *frames, uint64_t return_address, uint64_t *pad);

/* True if a frame is already set up at `address`, so that no call leads there. It uses libelf. */
bool eh_frame_is_mid_frame(struct eh_frame *frames, uint64_t address);

#endif
