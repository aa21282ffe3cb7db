#include "decode/names/scopes.h"

#include <dwarf.h>

#include "decode/names/demangle.h"

enum { MAX_DEPTH = 1000 };

struct walk {
	const struct units *units;
	struct unit *unit;
	const void *last_entry; /* damaged links must not lead back to what was read */
};

static bool is_discarded(struct unit *unit, Dwarf_Die *function)
{
	Dwarf_Addr base, start, end;
	if (dwarf_ranges(function, 0, &base, &start, &end) <= 0 || start > 1)
		return false;
	unit->longest_discarded = MAX(unit->longest_discarded, end);
	return true;
}

/* Returns the scope that the entry's children are in. */
static uint32_t add_scope(struct walk *walk, Dwarf_Die *entry, uint32_t parent, bool is_inlined)
{
	struct unit *unit = walk->unit;
	if (!units_add_spans(walk->units, entry, &unit->scope_spans, unit->scopes.count))
		return parent;
	array_add(&unit->scopes, { *entry, parent, is_inlined });
	return unit->scopes.count;
}

static void walk_children(struct walk *walk, Dwarf_Die *entry, uint32_t parent, unsigned depth)
{
	Dwarf_Die child;
	if (depth > MAX_DEPTH || dwarf_child(entry, &child))
		return;
	do {
		if ((const void *)child.addr <= walk->last_entry)
			return;
		walk->last_entry = child.addr;

		int tag = dwarf_tag(&child);
		bool is_inlined = tag == DW_TAG_inlined_subroutine;
		if (tag == DW_TAG_subprogram && is_discarded(walk->unit, &child))
			continue;
		uint32_t scope = is_inlined || tag == DW_TAG_subprogram
					 ? add_scope(walk, &child, parent, is_inlined)
					 : parent;
		walk_children(walk, &child, scope, depth + 1);
	} while (!dwarf_siblingof(&child, &child));
}

void scopes_read(const struct units *units, struct unit *unit)
{
	if (unit->has_scopes)
		return;
	Dwarf_Die root = dwarf_file_root(&units->file, &unit->entry);
	walk_children(&(struct walk){ units, unit, root.addr }, &root, 0, 0);
	spans_freeze(&unit->scope_spans);
	unit->has_scopes = true;
}

static char *short_name(const struct dwarf_file *file, Dwarf_Die *entry)
{
	const char *symbol = entry_string(file, entry, DW_AT_linkage_name)
				     ?: entry_string(file, entry, DW_AT_MIPS_linkage_name);
	const char *plain = entry_string(file, entry, DW_AT_name);
	DEINIT(text_deinit) struct text name = { 0 };
	/* In C a linkage name is only an assembler's label. */
	if (symbol && (is_mangled(symbol) || !plain))
		demangle(&name, symbol, NAME_SHORT);
	else
		shorten_name(&name, plain ?: "(unnamed)");
	return xstrdup(text_string(&name));
}

static const struct inlined_call *call_of(struct units *units, struct unit *unit, uint32_t link)
{
	struct scope *scope = link ? &unit->scopes.at[link - 1] : NULL;
	if (!scope || !scope->is_inlined)
		return NULL;
	if (scope->call)
		return scope->call;

	Dwarf_Die *entry = &scope->entry;
	uint32_t line = entry_number(entry, DW_AT_call_line);
	struct inlined_call *call = units_own(units, xmalloc(sizeof(*call)));
	*call = (struct inlined_call){
		.function = units_own(units, short_name(&units->file, entry)),
		.call_file =
			line ? unit_file(units, unit, entry_number(entry, DW_AT_call_file)) : NULL,
		.call_line = line,
		.caller = call_of(units, unit, scope->parent),
	};
	return scope->call = call;
}

const struct inlined_call *scopes_inlined_at(struct units *units, struct unit *unit,
					     uint64_t offset)
{
	scopes_read(units, unit);
	const struct numbered_span *span = spans_find(&unit->scope_spans, offset);
	return span ? call_of(units, unit, span->number + 1) : NULL;
}
