/* decode/load/perf_jit.c: the code that a runtime logs in a jitdump.
 *
 * A runtime announces the file by mapping it. The file is then the image of all that it holds: each
 * version of a function is mapped from its own offset, from the time when it was loaded.
 */
#include <fnmatch.h>

#include "decode/code/image_search.h"
#include "decode/code/symbol_list.h"
#include "decode/load/perf_code.h"

enum { JIT_MAGIC = 0x4a695444, JIT_VERSION = 1, JIT_TIMES_ARE_TSC = 1 };
enum { JIT_CODE_LOAD, JIT_CODE_MOVE };

struct jit_header {
	uint32_t magic, version, size, machine, reserved, pid;
	uint64_t time, flags;
};

struct jit_record {
	uint32_t type, size;
	uint64_t time;
};

/* The name follows, and then the code. */
struct jit_load {
	uint32_t pid, tid;
	uint64_t vma, address, size, index;
};

struct jit_move {
	uint32_t pid, tid;
	uint64_t vma, old_address, address, size, index;
};

struct jitdump {
	struct recording *recording;
	struct space *space;
	struct image *image;
	struct bytes file;
	uint64_t announced_tsc;
	enum { TIMES_UNUSABLE, TIMES_TSC, TIMES_PERF } times;
	struct listed_symbols untimed; /* by address, and without a name for moved code */
	bool lists_names;
};

bool perf_is_jitdump(const struct image *image)
{
	return !fnmatch("jit-[0-9]*.dump*", image_name(image), 0);
}

/* The code follows its name. Moved code has neither: the runtime relocates it, and logs no copy. */
static void map_code(struct jitdump *dump, struct listed_symbol code, uint64_t tsc)
{
	struct mapping mapping = { code.offset, code.offset + code.size, tsc, dump->image };
	if (code.name) {
		mapping.offset = (const uint8_t *)code.name + strlen(code.name) + 1 - dump->file.at;
		if (dump->lists_names)
			array_add(&dump->image->listed, { mapping.offset, code.size, code.name });
	} else {
		mapping.image = images_get(&dump->recording->images, "[moved]", NULL);
		mapping.offset = mapping.start;
		image_refuse(mapping.image, "the runtime moved it, and logged no new copy");
	}
	space_add(dump->space, &mapping);
}

static void add_code(struct jitdump *dump, struct listed_symbol code, uint64_t time)
{
	if (!code.size || code.size > UINT64_MAX - code.offset)
		return;
	if (dump->times == TIMES_UNUSABLE)
		array_add(&dump->untimed, code);
	else if (dump->times == TIMES_TSC)
		map_code(dump, code, MIN(time, INT64_MAX));
	else
		map_code(dump, code, clock_tsc_from_perf(&dump->recording->clock, time));
}

static void read_record(struct jitdump *dump, const struct jit_record *record, struct bytes body)
{
	struct jit_load load;
	struct jit_move move;
	if (record->type == JIT_CODE_LOAD && BYTES_TAKE(&body, &load)) {
		const char *name = bytes_take_string(&body);
		if (name && load.size <= body.size)
			add_code(dump, (struct listed_symbol){ load.address, load.size, name },
				 record->time);
	} else if (record->type == JIT_CODE_MOVE && BYTES_TAKE(&body, &move)) {
		add_code(dump, (struct listed_symbol){ move.address, move.size }, record->time);
	}
}

static void read_records(struct jitdump *dump, struct bytes rest)
{
	for (struct jit_record record; BYTES_TAKE(&rest, &record) && record.size >= sizeof(record);
	     bytes_skip(&rest, record.size - sizeof(record)))
		read_record(dump, &record, bytes_slice(rest, 0, record.size - sizeof(record)));
}

/* Without times, only an address that held one thing can be trusted. */
static void map_untimed(struct jitdump *dump)
{
	size_t count = dump->untimed.count;
	symbol_list_sort(&dump->untimed);
	symbol_list_drop_overlaps(&dump->untimed);
	array_each(code, &dump->untimed)
		map_code(dump, *code, dump->announced_tsc);
	if (dump->untimed.count < count)
		recording_warn(
			dump->recording,
			"%s is not on the trace's clock, so code at reused addresses is left "
			"out; run the program with JITDUMP_USE_ARCH_TIMESTAMP=1",
			dump->image->path);
	symbol_list_deinit(&dump->untimed);
}

static bool has_own_clock(const struct perf_file *file)
{
	return file->events.count && file->events.at[0].use_clockid;
}

static void apply_dump(struct perf_loader *loader, struct space *space, struct mapping marker)
{
	struct recording *recording = loader->recording;
	if (!marker.image->loaded && !marker.image->packed.count)
		recording->fingerprint += image_code_stamp(marker.image);
	struct jitdump dump = {
		recording,    space,
		marker.image, image_bytes(marker.image),
		marker.tsc,   .lists_names = !marker.image->listed.count,
	};
	struct bytes rest = dump.file;
	struct jit_header header;
	if (!BYTES_TAKE(&rest, &header) || header.magic != JIT_MAGIC ||
	    header.version > JIT_VERSION || header.size < sizeof(header)) {
		if (dump.file.size)
			recording_warn(recording, "%s is not a jitdump that ptscope can read",
				       dump.image->path);
		return;
	}
	if (clock_has_rate(&recording->clock))
		dump.times = header.flags & JIT_TIMES_ARE_TSC ? TIMES_TSC
			     : has_own_clock(&loader->file)   ? TIMES_PERF
							      : TIMES_UNUSABLE;
	read_records(&dump, bytes_slice(dump.file, header.size, UINT64_MAX));
	map_untimed(&dump);
}

struct range {
	uint64_t start, end;
};

struct ranges {
	ARRAY(struct range) all;
};

/* Remove a mapping's addresses, and say whether any were there. */
static bool carve(struct ranges *ranges, const struct mapping *mapping)
{
	bool overlapped = false;
	for (size_t i = ranges->all.count; i--;) {
		struct range range = ranges->all.at[i];
		if (range.start >= mapping->end || range.end <= mapping->start)
			continue;
		overlapped = true;
		ranges->all.at[i] = ranges->all.at[--ranges->all.count];
		if (range.start < mapping->start)
			array_add(&ranges->all, { range.start, mapping->start });
		if (range.end > mapping->end)
			array_add(&ranges->all, { mapping->end, range.end });
	}
	return overlapped;
}

/* Each mprotect of a code page is recorded as a new anonymous mapping, which would hide the code in
 * it. Date those back to the start, unless they are needed to hide a file. */
static void backdate_anonymous(struct space *space)
{
	struct ranges files = { 0 };
	array_each(mapping, &space->mappings) {
		if (!mapping->is_anonymous)
			array_add(&files.all, { mapping->start, mapping->end });
		else if (!carve(&files, mapping))
			mapping->tsc = NO_TSC;
	}
	array_deinit(&files.all);
}

static void apply_dumps_of(struct perf_loader *loader, struct space *space)
{
	struct map seen = { 0 };
	for (size_t i = 0, count = space->mappings.count; i < count; i++) {
		struct mapping mapping = space->mappings.at[i];
		if (mapping.image->kind != IMAGE_JITDUMP || mapping.offset ||
		    map_get(&seen, mapping.image->number))
			continue;
		if (!seen.count)
			backdate_anonymous(space);
		map_put(&seen, mapping.image->number, 1);
		apply_dump(loader, space, mapping);
	}
	map_deinit(&seen);
}

void perf_apply_jitdumps(struct perf_loader *loader)
{
	array_each(space, &loader->recording->tasks.spaces)
		apply_dumps_of(loader, *space);
}
