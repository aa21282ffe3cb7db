/* libdw splits the section into entries and runs their programs. It exports nothing that gives an
 * entry's range or its LSDA, so those are read here, as the Linux Standard Base lays them out. */
#include "decode/names/eh_frame.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/cleanup.h"
#include "decode/names/dwarf_cursor.h"

/* A row of .eh_frame_hdr's search table. Both are relative to `base`. */
struct __attribute__((packed)) search_row {
	int32_t code, entry;
};

struct eh_frame {
	const struct binary *binary;
	Elf_Data section;
	uint64_t address; /* of the section */

	uint64_t base;
	const struct search_row *rows; /* by code */
	size_t row_count;
	ARRAY(struct search_row) own_rows; /* if the file has none */

	Dwarf_CFI *programs; /* opened on first use */
};

struct fde {
	struct extent code;
	uint64_t lsda; /* or 0 */
	bool is_signal_frame;
};

static struct dwarf_cursor cursor_at(const struct binary *binary, uint64_t address)
{
	struct bytes bytes = binary_bytes_at(binary, address);
	return (struct dwarf_cursor){ bytes, address + bytes.size, binary->word_size };
}

static struct dwarf_cursor cursor_within(const struct eh_frame *frames, const uint8_t *at,
					 size_t size)
{
	uint64_t offset = (uintptr_t)at - (uintptr_t)frames->section.d_buf;
	struct dwarf_cursor cursor = cursor_at(frames->binary, frames->address + offset);
	cursor.left = bytes_slice(cursor.left, 0, size);
	cursor.end_address = frames->address + offset + cursor.left.size;
	return cursor;
}

static uint64_t cursor_address(const struct dwarf_cursor *cursor)
{
	return cursor->end_address - cursor->left.size;
}

static uint64_t take_number(struct dwarf_cursor *cursor, uint8_t encoding)
{
	bool is_signed = encoding & DW_EH_PE_signed;
	switch (encoding & 7) {
	case DW_EH_PE_absptr:
		return take_fixed(cursor, cursor->word_size, is_signed);
	case DW_EH_PE_uleb128:
		return take_leb128(cursor, is_signed);
	case DW_EH_PE_udata2:
		return take_fixed(cursor, 2, is_signed);
	case DW_EH_PE_udata4:
		return take_fixed(cursor, 4, is_signed);
	case DW_EH_PE_udata8:
		return take_fixed(cursor, 8, is_signed);
	default:
		cursor->is_bad = true;
		return 0;
	}
}

static uint64_t take_pointer(struct dwarf_cursor *cursor, uint8_t encoding)
{
	if (encoding == DW_EH_PE_omit)
		return 0;
	uint64_t here = cursor_address(cursor), value = take_number(cursor, encoding);
	uint8_t base = encoding & 0xf0;
	cursor->is_bad |= base != DW_EH_PE_absptr && base != DW_EH_PE_pcrel;
	if (value && base == DW_EH_PE_pcrel)
		value += here;
	return cursor->word_size == 4 ? (uint32_t)value : value;
}

/* 0 on success, above 0 at the end, below 0 for damage. */
static int read_entry(const struct eh_frame *frames, uint64_t offset, Dwarf_Off *next,
		      Dwarf_CFI_Entry *entry)
{
	if (offset >= frames->section.d_size)
		return 1;
	return dwarf_next_cfi(frames->binary->file.at, (Elf_Data *)&frames->section, true, offset,
			      next, entry);
}

struct encodings {
	uint8_t code, lsda;
};

static struct encodings read_encodings(const struct eh_frame *frames, const Dwarf_CIE *cie)
{
	struct encodings encodings = { DW_EH_PE_absptr, DW_EH_PE_omit };
	struct dwarf_cursor data =
		cursor_within(frames, cie->augmentation_data, cie->augmentation_data_size);
	for (const char *letter = cie->augmentation; *letter; letter++)
		if (*letter == 'R')
			encodings.code = take_byte(&data);
		else if (*letter == 'L')
			encodings.lsda = take_byte(&data);
		else if (*letter == 'P')
			take_number(&data, take_byte(&data));
	return encodings;
}

static bool read_fde(const struct eh_frame *frames, uint64_t offset, struct fde *out)
{
	Dwarf_CFI_Entry entry, common;
	Dwarf_Off next;
	if (read_entry(frames, offset, &next, &entry) || dwarf_cfi_cie_p(&entry) ||
	    read_entry(frames, entry.fde.CIE_pointer, &next, &common) || !dwarf_cfi_cie_p(&common))
		return false;

	struct encodings encodings = read_encodings(frames, &common.cie);
	struct dwarf_cursor body =
		cursor_within(frames, entry.fde.start, entry.fde.end - entry.fde.start);
	uint64_t start = take_pointer(&body, encodings.code);
	*out = (struct fde){
		.code = extent_sized(start, take_number(&body, encodings.code)),
		.is_signal_frame = strchr(common.cie.augmentation, 'S'),
	};
	if (encodings.lsda != DW_EH_PE_omit) {
		take_leb128(&body, false); /* the size of what follows */
		out->lsda = take_pointer(&body, encodings.lsda);
	}
	return !body.is_bad;
}

static void set_section(struct eh_frame *frames, uint64_t address, uint64_t size)
{
	struct bytes bytes = bytes_slice(binary_bytes_at(frames->binary, address), 0, size);
	frames->section = (Elf_Data){ .d_buf = (void *)bytes.at, .d_size = bytes.size };
	frames->address = address;
}

static bool use_search_table(struct eh_frame *frames)
{
	frames->base = frames->binary->eh_frame_hdr;
	struct dwarf_cursor header = cursor_at(frames->binary, frames->base);
	uint8_t version = take_byte(&header), section_encoding = take_byte(&header);
	uint8_t count_encoding = take_byte(&header), row_encoding = take_byte(&header);
	uint64_t address = take_pointer(&header, section_encoding);
	uint64_t count = take_pointer(&header, count_encoding);
	if (!frames->base || header.is_bad || version != 1 ||
	    row_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4) ||
	    count > header.left.size / sizeof(struct search_row))
		return false;

	const struct search_row *rows = (const void *)header.left.at;
	for (size_t i = 1; i < count; i++)
		if (rows[i].code < rows[i - 1].code)
			return false;
	set_section(frames, address, UINT64_MAX);
	frames->rows = rows;
	frames->row_count = count;
	return true;
}

static int by_code(const void *left, const void *right)
{
	const struct search_row *a = left, *b = right;
	return COMPARE(a->code, b->code) ?: COMPARE(a->entry, b->entry);
}

/* GCC links static executables without a search table. */
static void build_search_table(struct eh_frame *frames)
{
	struct section section;
	if (!binary_section_named(frames->binary, ".eh_frame", &section))
		return;
	frames->base = section.header.sh_addr;
	set_section(frames, frames->base, MIN(section.header.sh_size, INT32_MAX));

	Dwarf_CFI_Entry entry;
	struct fde fde;
	for (Dwarf_Off at = 0, next; !read_entry(frames, at, &next, &entry); at = next)
		if (read_fde(frames, at, &fde) && fde.code.start < fde.code.end)
			array_add(&frames->own_rows, { fde.code.start - frames->base, at });
	array_sort(&frames->own_rows, by_code);
	frames->rows = frames->own_rows.at;
	frames->row_count = frames->own_rows.count;
}

static uint64_t row_address(const struct eh_frame *frames, size_t i)
{
	return frames->base + frames->rows[i].code;
}

struct eh_frame *eh_frame_create(const struct binary *binary)
{
	struct eh_frame *frames = xcalloc(1, sizeof(*frames));
	frames->binary = binary;
	if (!use_search_table(frames))
		build_search_table(frames);
	/* Damaged rows can lie below address 0, and so wrap out of order. */
	while (frames->row_count &&
	       row_address(frames, 0) > row_address(frames, frames->row_count - 1)) {
		frames->rows++;
		frames->row_count--;
	}
	return frames;
}

void eh_frame_destroy(struct eh_frame *frames)
{
	if (!frames)
		return;
	dwarf_cfi_end(frames->programs);
	array_deinit(&frames->own_rows);
	free(frames);
}

/* The last entry that starts at or before `address`. `room` reaches from it to the next one. */
static bool find_fde(const struct eh_frame *frames, uint64_t address, struct extent *room,
		     struct fde *fde)
{

	size_t after = BISECT(i, frames->row_count, row_address(frames, i) > address);
	room->start = after ? row_address(frames, after - 1) : 0;
	room->end = after < frames->row_count ? row_address(frames, after) : UINT64_MAX;
	return after &&
	       read_fde(frames, frames->base + frames->rows[after - 1].entry - frames->address,
			fde);
}

bool eh_frame_find(const struct eh_frame *frames, uint64_t address, struct extent *out)
{
	struct fde fde;
	if (!find_fde(frames, address, out, &fde))
		return false;
	/* Unwinders look up the byte before a return address, so a signal trampoline's entry starts
	 * one before its aligned code. */
	if (fde.is_signal_frame && fde.code.start % 2 && fde.code.start < fde.code.end)
		fde.code.start++;
	return extent_narrow(out, address, fde.code);
}

bool eh_frame_landing_pad(const struct eh_frame *frames, uint64_t return_address, uint64_t *pad)
{
	uint64_t call = return_address - 1;
	struct extent room;
	struct fde fde;
	if (!find_fde(frames, call, &room, &fde) || !extent_has(fde.code, call) || !fde.lsda)
		return false;

	struct dwarf_cursor table = cursor_at(frames->binary, fde.lsda);
	uint64_t pad_base = take_pointer(&table, take_byte(&table)) ?: fde.code.start;
	if (take_byte(&table) != DW_EH_PE_omit)
		take_leb128(&table, false); /* where the types are */
	uint8_t encoding = take_byte(&table);
	uint64_t size = take_leb128(&table, false);
	table.left = bytes_slice(table.left, 0, size);

	while (table.left.size && !table.is_bad) {
		uint64_t start = fde.code.start + take_number(&table, encoding);
		struct extent site = extent_sized(start, take_number(&table, encoding));
		uint64_t landing = take_number(&table, encoding);
		take_leb128(&table, false); /* the action */
		if (extent_has(site, call)) {
			*pad = pad_base + landing;
			return landing && !table.is_bad;
		}
	}
	return false;
}

static bool saves_a_register(Dwarf_Frame *frame)
{
	int return_column = dwarf_frame_info(frame, NULL, NULL, NULL);
	for (int column = 0; column < MIN(return_column, 16); column++) {
		Dwarf_Op space[3], *rule;
		size_t length;
		if (!dwarf_frame_register(frame, column, space, &rule, &length) && length &&
		    rule[length - 1].atom != DW_OP_stack_value)
			return true;
	}
	return false;
}

bool eh_frame_is_mid_frame(struct eh_frame *frames, uint64_t address)
{
	enum { I386_SP = 4, X86_64_SP = 7 };
	const struct binary *binary = frames->binary;
	GElf_Ehdr header;
	if (!gelf_getehdr(binary->elf, &header) ||
	    (header.e_machine != EM_X86_64 && header.e_machine != EM_386))
		return false;

	frames->programs = frames->programs ?: dwarf_getcfi_elf(binary->elf);
	CLEANUP(free) Dwarf_Frame *frame = NULL;
	Dwarf_Op *cfa;
	size_t length;
	bool is_signal_frame;
	if (dwarf_cfi_addrframe(frames->programs, address, &frame) ||
	    dwarf_frame_info(frame, NULL, NULL, &is_signal_frame) < 0 || is_signal_frame ||
	    dwarf_frame_cfa(frame, &cfa, &length) || !length)
		return false;

	bool is_64 = header.e_machine == EM_X86_64;
	uint64_t word = is_64 ? 8 : 4;
	if (length > 1 || cfa->atom != DW_OP_bregx || cfa->number != (is_64 ? X86_64_SP : I386_SP))
		return true;
	/* The lazy resolver is entered under the two words that the PLT pushed. */
	if (cfa->number2 == 3 * word)
		return saves_a_register(frame);
	return cfa->number2 > word;
}
