/* ui/flame_bars.c: how a lane looks. */
#include "analysis/stepping.h"
#include "ui/flame.h"

static const struct {
	const char *glyph, *word; /* the word is written into a long run */
	enum role role;
} state_looks[] = {
	[COLUMN_OUTSIDE] = { " ", "", ROLE_TEXT },
	[COLUMN_RUNNING] = { "━", "", ROLE_RUNNING },
	[COLUMN_HAS_GAP] = { "╳", "", ROLE_GAP },
	[COLUMN_AWAY] = { "·", "away", ROLE_PAUSE },
	[COLUMN_HELD] = { "┄", "emulator", ROLE_MUTED },
	[COLUMN_LOST] = { "╳", "lost", ROLE_GAP },
};

/* One row of a lane. */
struct row {
	const struct ui *ui;
	const struct silhouette *silhouette;
	struct pen pen;
	uint32_t depth;
};

static struct pen pen_between(struct pen pen, int begin, int end)
{
	pen.x += begin;
	return pen_take(&pen, end - begin);
}

static void fill(struct pen pen, int begin, int end, enum role role, const char *glyph)
{
	pen = pen_between(pen, begin, end);
	pen_fill(&pen, role, glyph);
}

static void draw_states(const struct silhouette *silhouette, struct pen pen)
{
	const uint8_t *states = silhouette->states;
	for (int begin = 0, end = 0; begin < silhouette->frame.cols; begin = end) {
		while (end < silhouette->frame.cols && states[end] == states[begin])
			end++;
		__auto_type look = state_looks[states[begin]];
		fill(pen, begin, end, look.role, look.glyph);
		struct pen word = pen_between(pen, begin + 1, end - 1);
		if (*look.word && pen_room(&word) >= (int)strlen(look.word) + 2)
			pen_printf(&word, look.role, " %s ", look.word);
	}
}

/* By FNV-1a, so that a function has one colour in every recording. */
static enum role colour_of(const char *name)
{
	uint32_t hash = 2166136261u;
	for (size_t i = 0; name[i] && i < 256; i++)
		hash = (hash ^ (unsigned char)name[i]) * 16777619u;
	return ROLE_RAMP + (hash >> 8) % RAMP_STEPS;
}

/* In a narrow bar, any letter says more than an ellipsis. */
static void put_name(const struct ui *ui, struct pen *pen, enum role role, const char *name)
{
	name = name_ending(pen, name, pen_room(pen));
	if (pen_measure(pen, name) <= pen_room(pen) || pen_room(pen) >= 8) {
		pane_put_searched(ui, pen, role, name);
		return;
	}
	name += strspn(name, "_");
	CLEANUP(free) char *part = xstrndup(name, canvas_wrap(pen->canvas, name, pen_room(pen)));
	pen_put(pen, role, part);
}

static void put_label(const struct ui *ui, struct pen *pen, enum role role, const struct call *call,
		      bool has_size)
{
	if (call->flags & (CALL_GUESSED | CALL_AMBIGUOUS))
		pen_put(pen, role, "?");
	put_name(ui, pen, role, call_name(ui, call));
	if (!has_size)
		return;
	struct label size = label_printf(" %s", call_label_size(ui, call).text);
	if (pen_measure(pen, size.text) <= pen_room(pen))
		pen_put(pen, role, size.text);
}

static void draw_bar(const struct row *row, const struct bar *bar, bool is_selected)
{
	const struct call *call = &bar->call;
	const char *name = call_name(row->ui, call);
	bool is_filled = row->pen.canvas->has_colour;
	enum role role = is_filled ? colour_of(name) : ROLE_TEXT;

	/* Calls that are too short to have a column of their own take the bar's first. */
	bool yields = silhouette_cell(row->silhouette, row->depth, bar->begin).has_shade &&
		      !bar->begins_before;
	if (yields && bar->end - bar->begin == LEAST_BAR_COLS && !is_selected) {
		fill(row->pen, bar->begin, bar->end, ROLE_SHADE, "▒");
		return;
	}
	struct pen pen = pen_between(row->pen, bar->begin + yields, bar->end), whole = pen;
	bool is_open_left = bar->begins_before || !call_has_start(call);
	bool is_open_right = bar->ends_after || !call_has_end(call);
	pen_put(&pen, role, is_open_left ? "‹" : is_filled ? "▏" : "[");
	if (is_open_right || !is_filled)
		pen_put_right(&pen, role, is_open_right ? "›" : "]");

	put_label(row->ui, &pen, role, call, is_selected);
	pen_fill(&pen, role, is_filled ? " " : is_selected ? "═" : "─");

	const struct ui *ui = row->ui;
	if (is_selected)
		pen_emphasise(&whole, whole.left, whole.right, EMPHASIS_SELECTED);
	else if (ui->shows_matches && search_text(ui->search, name))
		pen_emphasise(&whole, whole.left, whole.right, EMPHASIS_MATCH);
}

static void draw_row(const struct row *row)
{
	const struct silhouette *silhouette = row->silhouette;
	int cols = silhouette->frame.cols;
	for (int col = 0; col < cols; col++) {
		if (silhouette_cell(silhouette, row->depth, col).has_shade)
			fill(row->pen, col, col + 1, ROLE_SHADE, "▒");
		else if (silhouette->states[col] == COLUMN_LOST)
			fill(row->pen, col, col + 1, ROLE_GAP, "╳");
	}
	for (int col = 0; col < cols; col++) {
		const struct bar *bar = silhouette_bar(silhouette, row->depth, col);
		if (bar) {
			draw_bar(row, bar, false);
			col = bar->end - 1;
		}
	}
}

/* It shows however short it is, and even before the silhouette has found it. */
static void draw_selected(const struct row *row, const struct call *call)
{
	struct bar bar;
	if (!silhouette_place(row->silhouette, call, &bar))
		return;
	if (bar.end - bar.begin >= LEAST_BAR_COLS) {
		draw_bar(row, &bar, true);
		return;
	}
	struct pen pen = pen_between(row->pen, bar.begin, bar.end);
	pen_fill(&pen, ROLE_PLACE, "◆");
	pen_emphasise(&pen, pen.left, pen.right, EMPHASIS_SELECTED);
}

static void draw_heading(const struct flame *flame, const struct ui *ui, const struct lane *lane)
{
	const struct thread_summary *thread = index_thread(ui->index, lane->thread);
	struct pen pen = pen_at(flame->labels, lane->line);
	pen_put(&pen, ROLE_KEY, lane_is_open(flame, lane) ? "▾ " : "▸ ");
	struct pen whole = pen;
	if (thread->tid >= 0)
		pen_put_right(&pen, ROLE_MUTED, label_printf(" %d", thread->tid).text);
	pen_put(&pen, lane == flame->lane ? ROLE_TITLE : ROLE_THREAD,
		*thread->comm ? thread->comm : "thread");
	if (lane == flame->lane && !lane->depth_rows)
		pen_emphasise(&whole, whole.left, whole.right, EMPHASIS_SELECTED);
}

/* Say how many depths are out of sight. */
static void draw_margins(const struct flame *flame, const struct lane *lane, uint32_t end_depth)
{
	uint32_t bottom = lane->top_depth + lane->depth_rows;
	struct pen first = pen_at(flame->labels, lane->line + 1);
	struct pen last = pen_at(flame->labels, lane->line + lane->depth_rows);
	if (lane->top_depth)
		pen_put_right(&first, ROLE_MUTED,
			      label_printf("%s ↑ ", format_count(lane->top_depth).text).text);
	if (end_depth > bottom && (lane->depth_rows > 1 || !lane->top_depth))
		pen_put_right(&last, ROLE_MUTED, "deeper ↓ ");
	if (lane == flame->lane) {
		int row = flame->call.depth - lane->top_depth;
		struct pen pen = pen_at(flame->labels, lane->line + 1 + row);
		pen_put(&pen, ROLE_PLACE, "▶");
	}
}

void flame_draw_lane(const struct flame *flame, const struct ui *ui, const struct lane *lane)
{
	const struct silhouette *silhouette = lane_silhouette(lane);
	struct pen states = pen_at(flame->plot, lane->line);
	draw_heading(flame, ui, lane);
	if (!silhouette) {
		pen_put(&states, ROLE_MUTED, lane->rough ? "…" : "no timestamps");
		return;
	}
	draw_states(silhouette, states);
	for (int i = 0; i < lane->depth_rows; i++) {
		struct row row = { ui, silhouette, pen_at(flame->plot, lane->line + 1 + i),
				   lane->top_depth + i };
		draw_row(&row);
		if (lane == flame->lane && row.depth == flame->call.depth)
			draw_selected(&row, &flame->call);
	}
	if (lane->depth_rows)
		draw_margins(flame, lane, silhouette->end_depth);
}
