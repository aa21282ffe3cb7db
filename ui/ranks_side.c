#include "ui/ranks_side.h"

#include "ui/meter.h"

enum { MOST_NAME_BYTES = 160 };

static void draw_identity(struct side *side, struct index *index, const struct function_row *row)
{
	const struct function *code = profile_code_of(index, row);
	const char *name = code->is_named ? function_full_name(code) : row->name;
	size_t size = strnlen(name, MOST_NAME_BYTES);
	while (size && (name[size] & 0xc0) == 0x80)
		size--;
	CLEANUP(free) char *shown = xasprintf("%.*s%s", (int)size, name, name[size] ? "…" : "");
	side_paragraph(side, ROLE_FUNCTION, shown);
	side_fact(side, "object", "%s", row->object);
}

static void explain_stand_in(struct side *side, const struct catalogue *catalogue,
			     uint32_t function)
{
	static const char *const explanations[STAND_IN_COUNT] = {
		[STAND_IN_FOLDED] = "The index had no room for every call path, and put the "
				    "least used together here.",
		[STAND_IN_HIDDEN] = "What hidden objects ran with no visible caller.",
		[STAND_IN_NO_CALLER] = "The function was at the top of the stack, as far as the "
				       "trace shows, or all above it is hidden.",
	};
	side_paragraph(side, ROLE_TEXT, explanations[function - catalogue->functions.count]);
}

static void draw_totals(struct side *side, const struct ui *ui, const struct totals *totals)
{
	side_fact(side, "calls", "%s", format_count(totals->calls).text);
	side_heading(side, "Instructions");
	side_fact(side, "self", "%s", format_count(totals->self_insns).text);
	side_fact(side, "total", "%s", format_count(totals->total_insns).text);
	if (totals->calls)
		side_fact(side, "total for each call", "%s",
			  format_count((totals->total_insns + totals->calls / 2) / totals->calls)
				  .text);
	if (!ranks_have_time(ui))
		return;
	side_heading(side, index_is_emulated(ui->index) ? "Emulated time" : "Time, waits included");
	side_fact(side, "self", "%s", label_duration(ui->index, totals->self_ticks).text);
	side_fact(side, "total", "%s", label_duration(ui->index, totals->total_ticks).text);
	if (totals->calls)
		side_fact(side, "total for each call", "%s",
			  label_duration(ui->index, totals->total_ticks / totals->calls).text);
}

static void draw_objects(struct side *side, const struct catalogue *catalogue, bool by_time)
{
	enum measure measure = by_time ? BY_SELF_TIME : BY_SELF_INSNS;
	uint64_t whole = 0;
	array_each(object, &catalogue->objects)
		whole += totals_measure(&object->totals, measure);

	side_heading(side, "Objects, in all threads");
	for (size_t i = 0; i < catalogue->objects.count && side->line < side->area.rows; i++) {
		const struct object *object = &catalogue->objects.at[i];
		struct pen pen = side_line(side);
		struct label share = meter_share(totals_measure(&object->totals, measure), whole);
		pen_put_right(&pen, ROLE_TEXT,
			      label_printf(" %*s", METER_SHARE_COLS, share.text).text);
		if (object->is_hidden)
			pen_put_right(&pen, ROLE_WARNING, " hidden");
		pen_put(&pen, object_is_library(object) ? ROLE_LIBRARY : ROLE_PROGRAM,
			object->name);
	}
}

static const char *title_of(const struct ranks *ranks)
{
	uint32_t parent = ranks->outline->nodes.at[ranks_node(ranks->scroller.selected)].parent;
	if (ranks->shape == RANKS_TREE)
		return "On this path";
	return !parent ? "Function" : parent == NEIGHBOURS_CALLERS ? "Calls from" : "Calls to";
}

void ranks_side_draw(const struct ranks *ranks, const struct ui *ui, struct side side)
{
	if (!side.area.cols)
		return;
	const struct catalogue *catalogue = ranks->outline->catalogue;
	uint32_t function = ranks_function(ranks);
	if (function != NO_FUNCTION) {
		side_heading(&side, title_of(ranks));
		if (catalogue_row(catalogue, function))
			draw_identity(&side, ui->index, catalogue_row(catalogue, function));
		else
			explain_stand_in(&side, catalogue, function);
		draw_totals(&side, ui,
			    &ranks->outline->totals.at[ranks_node(ranks->scroller.selected)]);
	}
	draw_objects(&side, catalogue, ranks->by_time);
}
