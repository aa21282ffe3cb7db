#include "decode/code.h"

#include "decode/clock.h"
#include "decode/image.h"

void code_view_set_spaces(struct code_view *view, const struct space *user,
			  const struct space *kernel)
{
	if (view->user != user || view->kernel != kernel)
		*view = (struct code_view){ .user = user, .kernel = kernel, .tsc = view->tsc };
}

static struct bytes bytes_of(const struct region *region)
{
	const struct mapping *mapping = region->mapping;
	if (!mapping)
		return (struct bytes){ 0 };
	uint64_t skipped = region->start - mapping->start, size = region->end - region->start;
	if (mapping->patch)
		return (struct bytes){ mapping->patch + skipped, size };
	return bytes_slice(image_bytes(mapping->image), mapping->offset + skipped, size);
}

const struct mapping *code_mapping(struct code_view *view, uint64_t address)
{
	uint64_t tsc = view->tsc == NO_TSC ? INT64_MAX : view->tsc;
	struct region *region = &view->region;
	if (likely(address >= region->start && address < region->end && tsc >= region->from_tsc &&
		   tsc < region->until_tsc))
		return region->mapping;

	/* A 32-bit kernel lies low, so the top bit cannot choose between the spaces. */
	*region = view->user ? space_find(view->user, address, tsc) : (struct region){ 0 };
	if (!region->mapping)
		*region = view->kernel ? space_find(view->kernel, address, tsc)
				       : (struct region){ 0 };
	if (!region->mapping)
		*region = (struct region){ 0 };
	view->bytes = bytes_of(region);
	return region->mapping;
}

struct bytes code_at(struct code_view *view, uint64_t address)
{
	code_mapping(view, address);
	return bytes_slice(view->bytes, address - view->region.start, UINT64_MAX);
}

size_t code_read(struct code_view *view, uint64_t address, uint8_t *out, size_t size)
{
	size_t done = 0;
	for (struct bytes code; done < size && (code = code_at(view, address + done)).size;) {
		size_t part = MIN(code.size, size - done);
		memcpy(out + done, code.at, part);
		done += part;
	}
	return done;
}

int code_read_for_libipt(uint8_t *out, size_t size, const struct pt_asid *asid, uint64_t address,
			 void *view)
{
	(void)asid;
	struct bytes code = code_at(view, address);
	/* A copy of constant size is several times as quick, and this runs for each instruction. */
	if (likely(size == pt_max_insn_size && code.size >= size)) {
		memcpy(out, code.at, pt_max_insn_size);
		return pt_max_insn_size;
	}
	return (int)code_read(view, address, out, size) ?: -pte_nomap;
}
