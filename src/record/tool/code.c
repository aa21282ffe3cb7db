#include "src/record/tool/code.h"

#include "src/record/tool/channel.h"
#include "src/record/tool/threads.h"

enum {
	PAGE = 4096,
	NEARBY_BYTES = 64, /* changes this close together go in one record */
	MAP_TYPE = 0x0f,
};

/* What a reader of the recording takes a range of addresses to hold. */
enum backing {
	UNRECORDED,
	INTACT_FILE,
	WRITABLE_FILE, /* a file, and the changes that were sent */
	MEMORY,	       /* only what was sent */
};

/* The reader's view of one page that can change. */
struct page {
	Addr address;
	uint8_t bytes[PAGE];
};

static RangeMap *backings;
static OSet *pages;
static Addr stale_start, stale_end; /* code that the present translation found changed */

struct range {
	Addr first, last;
	UWord backing;
};

static struct range range_at(Addr address)
{
	struct range range;
	VG_(lookupRangeMap)(&range.first, &range.last, &range.backing, backings, address);
	return range;
}

/* -1 if the name no longer leads to the file that is mapped. */
static int open_mapped_file(const NSegment *segment)
{
	const char *path = segment->kind == SkFileC ? VG_(am_get_filename)(segment) : NULL;
	struct vg_stat status;
	if (!path || sr_isError(VG_(stat)(path, &status)) || !VKI_S_ISREG(status.mode) ||
	    status.ino != segment->ino)
		return -1;
	return VG_(fd_open)(path, VKI_O_RDONLY, 0);
}

/* Record `range` as part of the file `fd`, or failing that as plain memory. */
static void record_mapping(struct range range, int fd)
{
	static struct {
		struct perf_mmap2 body;
		char path[VKI_PATH_MAX];
	} map;
	const NSegment *segment = VG_(am_find_nsegment)(range.first);
	const char *path = VG_(am_get_filename)(segment);
	map.body = (struct perf_mmap2){
		.range = { .address = range.first, .size = range.last - range.first + 1 },
		.prot = VKI_PROT_READ | VKI_PROT_EXEC | (segment->hasW ? VKI_PROT_WRITE : 0),
		.flags = VKI_MAP_PRIVATE,
	};
	if (fd >= 0 && path && store_file(fd, path, &map.body.file)) {
		map.body.range.file_offset = segment->offset + (range.first - segment->start);
	} else {
		path = "//anon";
		range.backing = MEMORY;
	}
	VG_(strlcpy)(map.path, path, sizeof(map.path));

	SizeT size = sizeof(map.body) + VG_(strlen)(map.path);
	send_note((struct note){ .kind = NOTE_MAP, .size = size, .tid = VG_(gettid)() }, &map);
	VG_(bindRangeMap)(backings, range.first, range.last, range.backing);
}

/* Record as much of the segment at `address` as is unrecorded. */
static void record_segment(Addr address, enum backing backing)
{
	const NSegment *segment = VG_(am_find_nsegment)(address);
	struct range range = range_at(address);
	range = (struct range){ MAX(range.first, segment->start), MIN(range.last, segment->end),
				backing };

	/* The tool lends the program a page of its own file, which is not worth storing whole. */
	bool is_ours = address >= VALGRIND_LOAD_ADDRESS && address < (Addr)&backings;
	int fd = is_ours ? -1 : open_mapped_file(segment);
	record_mapping(range, fd);
	if (fd >= 0)
		VG_(close)(fd);
}

void code_mapped(Addr address, SizeT size, UWord prot, UWord flags, int fd)
{
	if (!(prot & VKI_PROT_EXEC) || flags & VKI_MAP_ANONYMOUS)
		return;
	thread_awaits_collector();

	/* Now is the last sure chance to read the file. Shared memory can change at any time. */
	struct range range = { address, VG_PGROUNDUP(address + size) - 1,
			       prot & VKI_PROT_WRITE ? WRITABLE_FILE : INTACT_FILE };
	record_mapping(range, (flags & MAP_TYPE) == VKI_MAP_PRIVATE ? fd : -1);
}

static void add_stale(Addr start, Addr end)
{
	stale_start = stale_end ? MIN(stale_start, start) : start;
	stale_end = MAX(stale_end, end);
}

void code_retranslate(Addr ip)
{
	add_stale(ip, ip + 1);
}

static void send_code(struct page *page, SizeT start, SizeT end)
{
	Addr address = page->address + start;
	VG_(memcpy)(page->bytes + start, (const void *)address, end - start);
	struct note note = { .kind = NOTE_CODE, .size = end - start, .address = address };
	send_note(note, page->bytes + start);
	add_stale(address, page->address + end);
}

/* Fill `page` from a file that is still as it was stored. */
static bool read_original(struct page *page)
{
	const NSegment *segment = VG_(am_find_nsegment)(page->address);
	int fd = open_mapped_file(segment);
	if (fd < 0)
		return false;
	struct perf_file_id id;
	bool found = store_file(fd, VG_(am_get_filename)(segment), &id) && !id.generation &&
		     KERNEL(pread64, fd, page->bytes, PAGE,
			    segment->offset + (page->address - segment->start)) == PAGE;
	VG_(close)(fd);
	return found;
}

static struct page *find_page(Addr address, enum backing backing)
{
	struct page *page = VG_(OSetGen_Lookup)(pages, &address);
	if (page)
		return page;
	page = VG_(OSetGen_AllocNode)(pages, sizeof(*page));
	page->address = address;
	VG_(OSetGen_Insert)(pages, page);
	if (backing != WRITABLE_FILE || !read_original(page))
		send_code(page, 0, PAGE);
	return page;
}

/* Send what has changed between `from` and `to`, and around it, since that will run soon. */
static void send_changes(struct page *page, SizeT from, SizeT to)
{
	const uint8_t *actual = (const uint8_t *)page->address;
	while (from < to && actual[from] == page->bytes[from])
		from++;
	if (from == to)
		return;

	SizeT start = from, end = from + 1;
	for (SizeT i = start; i > 0 && start - i < NEARBY_BYTES; i--)
		if (actual[i - 1] != page->bytes[i - 1])
			start = i - 1;
	for (SizeT i = end; i < PAGE && (i < to || i - end < NEARBY_BYTES); i++)
		if (actual[i] != page->bytes[i])
			end = i + 1;
	send_code(page, start, end);
}

enum code_kind code_record(Addr start, SizeT size)
{
	enum code_kind kind = CODE_FIXED;
	for (Addr page = VG_PGROUNDDN(start); page < start + size; page += PAGE) {
		if (range_at(page).backing == UNRECORDED)
			record_segment(page, WRITABLE_FILE);
		enum backing backing = range_at(page).backing;
		if (backing == INTACT_FILE)
			continue;
		send_changes(find_page(page, backing), MAX(start, page) - page,
			     MIN(start + size - page, PAGE));
		kind = CODE_MAY_CHANGE;
	}
	return kind;
}

/* An old translation would pass its check if its bytes came back, while the reader would still
 * have the newer ones. So none may outlive a change, and it is safe to discard them only here. */
WRAP(Bool, vgPlain_translate, ThreadId tid, Addr ip, Bool debugging, Int verbosity, ULong blocks,
     Bool redirect)
{
	for (;;) {
		stale_end = 0;
		Bool done =
			REAL(vgPlain_translate)(tid, ip, debugging, verbosity, blocks, redirect);
		if (!stale_end)
			return done;
		VG_(discard_translations)(stale_start, stale_end - stale_start, "ptscope");
		if (VG_(search_transtab)(NULL, NULL, NULL, ip, False))
			return done;
	}
}

static void forget(Addr start, SizeT size)
{
	struct range range = range_at(start);
	Addr last = start + size - 1;
	if (!size || (range.backing == UNRECORDED && range.last >= last))
		return;
	VG_(bindRangeMap)(backings, start, last, UNRECORDED);
	for (;;) {
		VG_(OSetGen_ResetIterAt)(pages, &start);
		struct page *page = VG_(OSetGen_Next)(pages);
		if (!page || page->address > last)
			break;
		VG_(OSetGen_FreeNode)(pages, VG_(OSetGen_Remove)(pages, &page->address));
	}
}

static void on_startup(Addr start, SizeT size, Bool r, Bool w, Bool x, ULong debug_info)
{
	(void)size, (void)debug_info;
	if (r && x && VG_(am_find_nsegment)(start)->kind == SkFileC)
		record_segment(start, w ? WRITABLE_FILE : INTACT_FILE);
}

static void on_mmap(Addr start, SizeT size, Bool r, Bool w, Bool x, ULong debug_info)
{
	(void)r, (void)w, (void)x, (void)debug_info;
	forget(start, size);
}

static void on_mremap(Addr from, Addr to, SizeT size)
{
	(void)from;
	forget(to, size);
}

static void on_mprotect(Addr start, SizeT size, Bool r, Bool w, Bool x)
{
	(void)r, (void)x;
	for (Addr address = start; w && address < start + size;) {
		struct range range = range_at(address);
		Addr last = MIN(range.last, start + size - 1);
		if (range.backing == INTACT_FILE) {
			VG_(bindRangeMap)(backings, address, last, WRITABLE_FILE);
			VG_(discard_translations)(address, last - address + 1, "ptscope");
		}
		address = last + 1;
	}
}

void code_init(void)
{
	backings = VG_(newRangeMap)(VG_(malloc), "ptscope.backings", VG_(free), UNRECORDED);
	pages = VG_(OSetGen_Create)(offsetof(struct page, address), NULL, VG_(malloc),
				    "ptscope.pages", VG_(free));
	VG_(track_new_mem_startup)(on_startup);
	VG_(track_new_mem_mmap)(on_mmap);
	VG_(track_copy_mem_remap)(on_mremap);
	VG_(track_die_mem_munmap)(forget);
	VG_(track_change_mem_mprotect)(on_mprotect);
}
