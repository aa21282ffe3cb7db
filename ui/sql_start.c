#include "ui/sql_start.h"

#include "storage/query.h"

enum { EXAMPLE_LINES = 4 };

struct example {
	const char *title, *sql;
	bool needs_time;
};

static const struct example examples[] = {
	{ "Functions that ran the most instructions",
	  "SELECT function, object, calls, self_insns FROM functions ORDER BY self_insns DESC" },
	{ "Calls of over a millisecond",
	  "SELECT thread, first_idx, function, caller, duration_ns FROM calls "
	  "WHERE duration_ns > 1e6",
	  true },
	{ "Every call of one function",
	  "SELECT thread, first_idx, caller, last_idx - first_idx + 1 AS insns FROM calls "
	  "WHERE function = 'malloc'" },
	{ "System calls and other far calls",
	  "SELECT thread, idx, ip, function, disasm FROM instructions WHERE class = 'far_call'" },
	{ "Gaps in the trace", "SELECT thread, idx, seq, name, message FROM errors" },
	{ "Threads", "SELECT thread, pid, tid, comm, insn_count, first_tsc AS tsc FROM threads" },
	{ "The columns of a table", "PRAGMA table_info(instructions)" },
};

static bool suits(struct ui *ui, const struct example *example)
{
	CLEANUP(query_close) struct query *query = NULL;
	CLEANUP(error_destroy) struct error *err = query_open(ui->index, example->sql, &query);
	bool has_time = ui->last_tsc != NO_TSC && clock_has_rate(index_clock(ui->index));
	return !err && (has_time || !example->needs_time);
}

struct gathering {
	struct sql_start *start;
	struct words columns, keywords;
};

static void gather(void *context, struct query_word word)
{
	struct gathering *gathering = context;
	if (!word.name)
		words_add(&gathering->start->tables, word.table);
	else
		words_add(word.table ? &gathering->columns : &gathering->keywords, word.name);
}

static void add_new_words(struct words *words, const struct words *more)
{
	array_each(word, &more->list) {
		size_t i = 0;
		while (i < words->list.count && strcmp(words->list.at[i], *word))
			i++;
		if (i == words->list.count)
			words_add(words, *word);
	}
}

struct error *sql_start_init(struct sql_start *start, struct ui *ui)
{
	struct gathering gathering = { start };
	struct error *err = query_words(ui->index, gather, &gathering);
	words_add(&start->vocabulary, "SELECT"); /* or "sel" would give self_insns first */
	add_new_words(&start->vocabulary, &start->tables);
	add_new_words(&start->vocabulary, &gathering.columns);
	add_new_words(&start->vocabulary, &gathering.keywords);
	words_deinit(&gathering.columns);
	words_deinit(&gathering.keywords);

	for (size_t i = 0; i < ARRAY_LEN(examples); i++)
		if (suits(ui, &examples[i]))
			array_add(&start->examples, &examples[i]);
	return err ?: numbered_select(&start->scroller, ui, 0, 0, start->examples.count);
}

void sql_start_deinit(struct sql_start *start)
{
	array_deinit(&start->examples);
	scroller_deinit(&start->scroller);
	words_deinit(&start->tables);
	words_deinit(&start->vocabulary);
}

const char *sql_start_selected(const struct sql_start *start)
{
	const void *row = start->scroller.selected;
	return row ? start->examples.at[numbered_at(row)]->sql : "";
}

static void draw_tables(const struct sql_start *start, struct side side)
{
	side_heading(&side, "Tables");
	array_each(table, &start->tables.list)
		side_paragraph(&side, ROLE_TEXT, *table);
}

struct error *sql_start_draw(struct sql_start *start, struct ui *ui, struct area area)
{
	draw_tables(start, (struct side){ pane_split_side(ui, &area) });
	struct area inside = pane_inside(area);
	area_take_top(&inside,
		      pane_explain(inside, ROLE_TEXT,
				   "Press %s and type a query; Tab completes the names of tables "
				   "and columns. Or run one of these with %s:",
				   UI_KEY(ui, query), UI_KEY(ui, sql_open)));

	struct area list = area_take_top(
		&inside, MIN((int)start->examples.count, inside.rows - EXAMPLE_LINES));
	DEINIT(page_deinit) struct page page = { 0 };
	TRY(page_init(&page, &start->scroller, ui, list.rows));
	array_each(entry, &page.rows) {
		struct pen pen = pane_row(list, entry->line, entry->is_selected);
		pen_printf(&pen, ROLE_TEXT, " %s",
			   start->examples.at[numbered_at(entry->row)]->title);
		if (entry->is_selected)
			pane_select(list, entry->line);
	}
	pane_explain(inside, ROLE_QUERY, "%s", sql_start_selected(start));
	return NULL;
}
