#include "decode/code/code.h"

#include "decode/code/image.h"

void code_view_set_spaces(struct code_view *view, const struct space *user,
			  const struct space *kernel, struct window window)
{
	if (view->user != user || view->kernel != kernel || !window_equals(view->window, window))
		*view = (struct code_view){ user, kernel, window, view->tsc };
}

static struct bytes bytes_of(const struct region *region)
{
	const struct mapping *mapping = region->mapping;
	uint64_t skipped = region->start - mapping->start, size = region->end - region->start;
	if (mapping->patch)
		return (struct bytes){ mapping->patch + skipped, size };
	return bytes_slice(image_bytes(mapping->image), mapping->offset + skipped, size);
}

static bool covers(const struct region *region, uint64_t address, uint64_t tsc)
{
	return address >= region->start && address < region->end && tsc >= region->from_tsc &&
	       tsc < region->until_tsc;
}

static struct region find_in(const struct code_view *view, const struct space *space,
			     uint64_t address)
{
	if (!space)
		return (struct region){ 0 };
	if (space == view->user && view->window.until_tsc)
		return space_find_within(space, address, view->window);
	return space_find(space, address, code_time(view));
}

static struct found_code search(const struct code_view *view, uint64_t address)
{
	/* A 32-bit kernel lies low, so the top bit cannot choose between the spaces. */
	struct region region = find_in(view, view->user, address);
	if (!region.mapping && !region.is_ambiguous)
		region = find_in(view, view->kernel, address);
	if (region.mapping)
		return (struct found_code){ region, bytes_of(&region) };
	return (struct found_code){ { address, address, .until_tsc = UINT64_MAX,
				      .is_ambiguous = region.is_ambiguous } };
}

const struct region *code_region(struct code_view *view, uint64_t address)
{
	struct found_code *recent = view->recent;
	size_t i = 0;
	while (i < ARRAY_LEN(view->recent) && !covers(&recent[i].region, address, code_time(view)))
		i++;
	if (unlikely(i)) {
		struct found_code found =
			i < ARRAY_LEN(view->recent) ? recent[i] : search(view, address);
		memmove(recent + 1, recent, MIN(i, ARRAY_LEN(view->recent) - 1) * sizeof(*recent));
		recent[0] = found;
	}
	return &recent->region;
}

struct bytes code_at(struct code_view *view, uint64_t address)
{
	uint64_t start = code_region(view, address)->start;
	return bytes_slice(view->recent->bytes, address - start, UINT64_MAX);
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
