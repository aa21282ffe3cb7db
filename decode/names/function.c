/* The sources of functions are asked in order of trust: the PLT, symbols, unwind tables. Each
 * claims the offset or narrows the window that is left for the next, so functions never overlap,
 * and none is built until it is asked for. */
#include "decode/names/function.h"

#include <inttypes.h>

#include "decode/code/image.h"
#include "decode/names/demangle.h"
#include "decode/names/eh_frame.h"
#include "decode/names/plt.h"
#include "decode/names/symbols.h"

struct record {
	struct function function;    /* first, so that one converts to the other */
	const struct symbol *symbol; /* its own, or NULL */
	const char *mangled;	     /* what its names are made from, or NULL */
	const char *suffix;
	const char *_Atomic names[NAME_FULL + 1];
	const struct function *_Atomic owner;
};

struct claim {
	enum { BY_NOTHING, BY_PLT, BY_SYMBOL, BY_UNWIND_TABLE } by;
	struct extent code;
	const struct symbol *symbol;
};

static struct record *record_of(const struct function *function)
{
	return (struct record *)function;
}

/* As extent_narrow, for the code that the unwind entry at `offset` describes. */
static bool narrow_to_unwind_entry(const struct symbols *symbols, uint64_t offset,
				   struct extent *window)
{
	uint64_t address = binary_address(&symbols->binary, offset);
	struct extent code;
	bool found = eh_frame_find(symbols->frames, address, &code);
	window->start = offset - MIN(address - code.start, offset - window->start);
	window->end = offset + MIN(code.end - address, window->end - offset);
	return found;
}

static struct claim claim_of(const struct symbols *symbols, uint64_t offset)
{
	struct extent window = EXTENT_ALL;
	bool is_loaded = false;
	array_each(segment, &symbols->binary.segments)
		is_loaded |= extent_narrow(&window, offset, segment->offsets);
	if (plt_find(symbols->plt, offset, &window))
		return (struct claim){ BY_PLT, window };

	const struct symbol *symbol = symbol_table_before(&symbols->table, offset, &window);
	if (symbol) {
		/* In a stripped file, a label would otherwise lend its name to all that follows. */
		struct extent code = symbol->code;
		if (symbol->is_label && is_loaded)
			narrow_to_unwind_entry(symbols, code.start, &code);
		if (extent_narrow(&window, offset, code))
			return (struct claim){ BY_SYMBOL, window, symbol };
	}
	bool is_described = is_loaded && narrow_to_unwind_entry(symbols, offset, &window);
	return (struct claim){ is_described ? BY_UNWIND_TABLE : BY_NOTHING, window };
}

static bool is_thunk_name(const char *name)
{
	static const char *const prefixes[] = {
		"__x86_indirect_",	   "__x86_return_thunk",      "__llvm_retpoline_",
		"__llvm_lvi_thunk_",	   "retbleed_return_thunk",   "srso_return_thunk",
		"srso_safe_ret",	   "srso_alias_return_thunk", "srso_alias_safe_ret",
		"call_depth_return_thunk", "its_return_thunk",
	};
	for (size_t i = 0; i < ARRAY_LEN(prefixes); i++)
		if (*name == *prefixes[i] && !strncmp(name, prefixes[i], strlen(prefixes[i])))
			return true;
	return false;
}

/* A call over a trap for speculation, to code that changes the return address and returns. */
static bool is_thunk_code(const struct symbols *symbols, uint64_t offset)
{
	static const uint8_t trap[] = { 0, 0, 0, 0xf3, 0x90, 0x0f, 0xae, 0xe8 }; /* pause; lfence */
	struct bytes code = bytes_slice(symbols->binary.file, offset, 2 + sizeof(trap));
	return code.size == 2 + sizeof(trap) && code.at[0] == 0xe8 &&
	       !memcmp(code.at + 2, trap, sizeof(trap));
}

static bool starts_mid_frame(struct symbols *symbols, const struct function *function)
{
	return eh_frame_is_mid_frame(symbols->frames,
				     binary_address(&symbols->binary, function->offset));
}

/* Where ".cold", ".cold.N", ".eh" or ".__part.N" starts, if the name ends so. */
static const char *part_suffix(const char *name)
{
	static const char *const suffixes[] = { ".cold", ".eh", ".__part" };
	const char *end = strrchr(name, '.');
	if (!end)
		return NULL;
	if (end[1 + strspn(end + 1, "0123456789")])
		end += strlen(end);
	for (size_t i = 0; i < ARRAY_LEN(suffixes); i++) {
		ptrdiff_t length = strlen(suffixes[i]);
		if (end - name > length && !memcmp(end - length, suffixes[i], length))
			return end - length;
	}
	return NULL;
}

static enum function_kind kind_by_name(struct symbols *symbols, const struct record *record)
{
	const char *suffix = part_suffix(record->mangled);
	if (!suffix)
		return is_thunk_name(record->mangled) ? FUNCTION_STUB : FUNCTION_NORMAL;
	/* GCC 8 numbered its parts, but so does LLVM the cold code that it outlines and calls. */
	if (!strncmp(suffix, ".cold.", 6) && !starts_mid_frame(symbols, &record->function))
		return FUNCTION_NORMAL;
	return FUNCTION_PART;
}

static void *own(struct symbols *symbols, void *allocation)
{
	return *array_add(&symbols->owned, allocation);
}

static void set_name(struct symbols *symbols, struct record *record, const char *name,
		     const char *suffix)
{
	size_t length = symbol_name_length(name);
	if (!length)
		return;
	record->mangled = name[length] ? own(symbols, xstrndup(name, length)) : name;
	record->suffix = suffix;
	record->function.is_named = true;
}

static const char *ifunc_name(const struct symbols *symbols, uint64_t address)
{
	uint64_t offset;
	if (!address || !binary_offset(&symbols->binary, address, &offset))
		return NULL;
	const struct symbol *first = symbol_table_before(&symbols->table, offset, &EXTENT_ALL);
	if (!first || first->code.start != offset)
		return NULL;
	return symbol_table_best(&symbols->table, first, true)->name;
}

static void describe_stub(struct symbols *symbols, struct record *record)
{
	struct plt_target target = plt_target(symbols->plt, record->function.offset);
	record->function.kind = target.is_binder ? FUNCTION_BINDER : FUNCTION_STUB;
	if (target.is_binder)
		set_name(symbols, record, ".plt", "");
	else
		set_name(symbols, record,
			 target.symbol ?: ifunc_name(symbols, target.ifunc_address) ?: "", "@plt");
}

static void describe_symbol(struct symbols *symbols, struct record *record,
			    const struct symbol *first)
{
	record->symbol = symbol_table_best(&symbols->table, first, false);
	set_name(symbols, record, record->symbol->name, record->symbol->is_ifunc ? "@ifunc" : "");
	if (record->mangled)
		record->function.kind = kind_by_name(symbols, record);
}

static void describe(struct symbols *symbols, struct record *record, const struct claim *claim)
{
	enum { MAX_THUNK_SIZE = 32 };
	struct function *function = &record->function;
	if (claim->by == BY_PLT)
		describe_stub(symbols, record);
	else if (claim->by == BY_SYMBOL)
		describe_symbol(symbols, record, claim->symbol);
	else if (claim->by == BY_NOTHING)
		function->kind = FUNCTION_UNKNOWN;
	else if (function->end - function->offset <= MAX_THUNK_SIZE &&
		 is_thunk_code(symbols, function->offset))
		function->kind = FUNCTION_STUB;
	else if (starts_mid_frame(symbols, function))
		function->kind = FUNCTION_PART;
}

/* A NORMAL function with no name. The caller holds the lock. */
static struct record *add_record(struct image *image, struct map *by_offset, struct extent code)
{
	struct record *record = own(image->symbols, xcalloc(1, sizeof(*record)));
	record->function = (struct function){ image, code.start, code.end };
	map_put(by_offset, code.start, (uintptr_t)record);
	return record;
}

const struct function *function_at(struct image *image, uint64_t offset)
{
	struct symbols *symbols = symbols_of(image);
	const struct function *_Atomic *recent = &symbols->recent[offset / 32 % RECENT_FUNCTIONS];
	const struct function *function = *recent;
	if (function && function->offset <= offset && offset < function->end)
		return function;

	struct claim claim = claim_of(symbols, MIN(offset, UINT64_MAX - 1));
	pthread_mutex_lock(&symbols->lock);
	struct record *record = (struct record *)map_get(&symbols->functions, claim.code.start);
	if (!record) {
		record = add_record(image, &symbols->functions, claim.code);
		describe(symbols, record, &claim);
	}
	pthread_mutex_unlock(&symbols->lock);
	atomic_store_explicit(recent, &record->function, memory_order_release);
	return &record->function;
}

const struct function *function_called_at(struct image *image, uint64_t offset)
{
	const struct function *around = function_at(image, offset);
	if (around->kind != FUNCTION_UNKNOWN)
		return around;

	struct symbols *symbols = image->symbols;
	pthread_mutex_lock(&symbols->lock);
	struct record *record = (struct record *)map_get(&symbols->called, offset);
	if (!record) {
		record =
			add_record(image, &symbols->called, (struct extent){ offset, around->end });
		if (is_thunk_code(symbols, offset))
			record->function.kind = FUNCTION_STUB;
	}
	pthread_mutex_unlock(&symbols->lock);
	return &record->function;
}

const struct function *function_owner(const struct function *function)
{
	struct record *record = record_of(function);
	if (function->kind != FUNCTION_PART || !record->mangled)
		return function;
	if (!record->owner) {
		struct symbols *symbols = function->image->symbols;
		size_t length = part_suffix(record->mangled) - record->mangled;
		pthread_mutex_lock(&symbols->lock);
		const struct symbol *parent =
			symbol_table_parent(&symbols->table, record->symbol, length);
		pthread_mutex_unlock(&symbols->lock);
		record->owner =
			parent ? function_at(function->image, parent->code.start) : function;
	}
	return record->owner;
}

static char *make_name(const struct record *record, enum name_form form)
{
	struct image *image = record->function.image;
	if (!record->mangled)
		return xasprintf("%s+0x%" PRIx64, image_name(image),
				 binary_address(&image->symbols->binary, record->function.offset));
	DEINIT(text_deinit) struct text name = { 0 };
	demangle(&name, record->mangled, form);
	text_add(&name, record->suffix);
	return xstrdup(text_string(&name));
}

static const char *name_in_form(struct record *record, enum name_form form)
{
	if (!record->names[form]) {
		struct symbols *symbols = record->function.image->symbols;
		CLEANUP(free) char *name = make_name(record, form);
		pthread_mutex_lock(&symbols->lock);
		if (!record->names[form])
			record->names[form] = own(symbols, TAKE(name));
		pthread_mutex_unlock(&symbols->lock);
	}
	return record->names[form];
}

const char *function_name(const struct function *function)
{
	return name_in_form(record_of(function), NAME_SHORT);
}

const char *function_full_name(const struct function *function)
{
	return name_in_form(record_of(function), NAME_FULL);
}

const char *function_symbol(const struct function *function)
{
	const struct record *record = record_of(function);
	return record->symbol ? record->mangled : NULL;
}

bool function_landing_pad(struct image *image, uint64_t return_offset, uint64_t *pad_offset)
{
	const struct symbols *symbols = symbols_of(image);
	/* A call that never returns can be the last thing in its segment. */
	uint64_t return_address = binary_address(&symbols->binary, return_offset - 1) + 1, pad;
	return eh_frame_landing_pad(symbols->frames, return_address, &pad) &&
	       binary_offset(&symbols->binary, pad, pad_offset);
}
