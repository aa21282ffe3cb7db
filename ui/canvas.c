#include "ui/canvas.h"

#include <limits.h>
#include <stdlib.h>

#include "base/cleanup.h"

static const struct cell blank = { .c = ' ', .role = ROLE_TEXT };

/* Each ASCII character, and the glyphs that it stands in for. */
static const struct {
	char plain;
	const char *glyphs;
} twins[] = {
	{ '-', "─┄–▃▄▎▍╸" }, { '=', "━═▅▆▌▋" }, { '|', "│▏" }, { '+', "┬┴├┼▒" },
	{ ':', "░" },	     { '#', "▓█▇▊▉" },	{ '.', "·▂" }, { '>', "▶▸›→…»↳" },
	{ '<', "◀‹←«" },     { '*', "◆" },	{ 'u', "µ" },  { 'v', "▼▾↓" },
	{ '^', "▲↑" },	     { 'X', "╳" },	{ '_', "▁" },  { '`', "└" },
};

void canvas_resize(struct canvas *canvas, int cols, int rows)
{
	canvas->cols = MAX(cols, 0);
	canvas->rows = MAX(rows, 0);
	canvas->cells = xreallocarray(canvas->cells, (size_t)canvas->cols * canvas->rows,
				      sizeof(*canvas->cells));
	canvas_clear(canvas);
}

void canvas_clear(struct canvas *canvas)
{
	for (size_t i = 0; i < (size_t)canvas->cols * canvas->rows; i++)
		canvas->cells[i] = blank;
	canvas->has_cursor = false;
}

void canvas_deinit(struct canvas *canvas)
{
	free(canvas->cells);
	*canvas = (struct canvas){ 0 };
}

/* A lead byte of UTF-8 with the continuation bytes that follow it, or else one byte. */
static size_t character_size(const char *bytes, size_t size)
{
	unsigned char lead = *bytes;
	size_t wanted = lead < 0xc0 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
	size_t used = 1;
	while (used < MIN(wanted, size) && (bytes[used] & 0xc0) == 0x80)
		used++;
	return used == wanted ? used : 1;
}

static char plain_twin(const char *bytes, size_t size)
{
	for (size_t i = 0; size > 1 && i < ARRAY_LEN(twins); i++)
		if (memmem(twins[i].glyphs, strlen(twins[i].glyphs), bytes, size))
			return twins[i].plain;
	return 0;
}

static void add_as_ascii(struct text *shown, const char *bytes, size_t size)
{
	char plain = plain_twin(bytes, size);
	if (plain)
		text_add_char(shown, plain);
	for (size_t i = 0; !plain && i < size; i++)
		text_add_escaped(shown, bytes + i, 1);
}

/* Add what the canvas shows for `size` bytes, and return its width. */
static int add_shown(const struct canvas *canvas, struct text *shown, const char *bytes,
		     size_t size)
{
	if (!canvas->ascii)
		return text_add_escaped(shown, bytes, size);

	for (size_t at = 0, used; at < size; at += used) {
		used = character_size(bytes + at, size - at);
		add_as_ascii(shown, bytes + at, used);
	}
	return shown->length;
}

int canvas_measure(const struct canvas *canvas, const char *string, size_t size)
{
	DEINIT(text_deinit) struct text shown = { 0 };
	return add_shown(canvas, &shown, string, size);
}

struct area canvas_area(struct canvas *canvas)
{
	return (struct area){ canvas, 0, 0, canvas->cols, canvas->rows };
}

struct area area_take_top(struct area *area, int rows)
{
	struct area piece = *area;
	piece.rows = CLAMP(rows, 0, area->rows);
	area->y += piece.rows;
	area->rows -= piece.rows;
	return piece;
}

struct area area_take_bottom(struct area *area, int rows)
{
	struct area piece = *area;
	*area = area_take_top(&piece, piece.rows - rows);
	return piece;
}

struct area area_take_right(struct area *area, int cols)
{
	struct area piece = *area;
	piece.cols = CLAMP(cols, 0, area->cols);
	area->cols -= piece.cols;
	piece.x += area->cols;
	return piece;
}

struct pen pen_at(struct area area, int line)
{
	bool inside = line >= 0 && line < area.rows;
	return (struct pen){
		.canvas = area.canvas,
		.x = area.x,
		.y = area.y + line,
		.left = area.x,
		.right = inside ? area.x + area.cols : area.x,
	};
}

static bool pen_reaches(const struct pen *pen, int x)
{
	return x >= pen->left && x < pen->right;
}

/* Writing over half of a wide character blanks the other half. */
static void set_cell(const struct pen *pen, int x, wchar_t c, enum role role)
{
	if (!pen_reaches(pen, x))
		return;
	struct cell *cell = canvas_cell(pen->canvas, x, pen->y);
	if (!cell->c)
		cell[-1] = blank;
	else if (x + 1 < pen->canvas->cols && !cell[1].c)
		cell[1] = blank;
	*cell = (struct cell){ .c = c, .role = role };
}

static void put_character(struct pen *pen, enum role role, wchar_t c)
{
	int width = c < 0x80 ? 1 : wcwidth(c);
	if (width == 0 && pen_reaches(pen, pen->x - 1)) {
		struct cell *last = canvas_cell(pen->canvas, pen->x - 1, pen->y);
		(last->c ? last : last - 1)->accent = c;
	} else if (width == 1) {
		set_cell(pen, pen->x, c, role);
	} else if (width == 2) {
		bool whole = pen_reaches(pen, pen->x) && pen_reaches(pen, pen->x + 1);
		set_cell(pen, pen->x, whole ? c : ' ', role);
		set_cell(pen, pen->x + 1, whole ? 0 : ' ', role);
	}
	pen->x += width;
}

void pen_put(struct pen *pen, enum role role, const char *string)
{
	/* No more of a huge name is read than could be seen. */
	size_t size = strnlen(string, (size_t)(pen_room(pen) + 1) * MB_LEN_MAX);
	DEINIT(text_deinit) struct text shown = { 0 };
	int end = pen->x + add_shown(pen->canvas, &shown, string, size);
	bool is_cut = pen->x < pen->right && end > pen->right;

	for (size_t at = 0; at < shown.length && pen->x <= pen->right;) {
		wchar_t c = (unsigned char)shown.at[at];
		at += c < 0x80 ? 1
			       : mbrtowc(&c, shown.at + at, shown.length - at, &(mbstate_t){ 0 });
		put_character(pen, role, c);
	}
	if (is_cut)
		set_cell(pen, pen->right - 1, pen->canvas->ascii ? '>' : L'…', role);
	pen->x = end;
}

void pen_printf(struct pen *pen, enum role role, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	CLEANUP(free) char *string = xvasprintf(format, args);
	va_end(args);
	pen_put(pen, role, string);
}

void pen_put_right(struct pen *pen, enum role role, const char *string)
{
	int width = pen_measure(pen, string);
	struct pen end = *pen;
	end.x = pen->right - MIN(width, pen_room(pen));
	pen->right = end.x;
	pen_put(&end, role, string);
}

void pen_fill(struct pen *pen, enum role role, const char *glyph)
{
	pen->x = MAX(pen->x, pen->left);
	if (!pen_room(pen))
		return;
	pen_put(pen, role, glyph);
	wchar_t c = canvas_cell(pen->canvas, pen->x - 1, pen->y)->c;
	while (pen->x < pen->right)
		set_cell(pen, pen->x++, c, role);
}

struct pen pen_take(struct pen *pen, int cols)
{
	struct pen piece = *pen;
	piece.left = MAX(pen->left, pen->x);
	piece.right = MIN(pen->right, pen->x + cols);
	pen->x += cols;
	return piece;
}

void pen_emphasise(const struct pen *pen, int begin, int end, enum emphasis emphasis)
{
	for (int x = MAX(begin, pen->left); x < MIN(end, pen->right); x++)
		canvas_cell(pen->canvas, x, pen->y)->emphasis |= emphasis;
}

size_t canvas_wrap(const struct canvas *canvas, const char *string, int cols)
{
	size_t at = 0, last_space = 0;
	while (string[at]) {
		size_t used = character_size(string + at, strnlen(string + at, MB_LEN_MAX));
		if (string[at] == ' ')
			last_space = at;
		cols -= canvas_measure(canvas, string + at, used);
		if (cols < 0)
			return last_space ?: at ?: used;
		at += used;
	}
	return at;
}

int area_put_wrapped(struct area area, int line, enum role role, const char *string)
{
	for (; *string; line++) {
		size_t size = canvas_wrap(area.canvas, string, area.cols);
		CLEANUP(free) char *part = xstrndup(string, size);
		struct pen pen = pen_at(area, line);
		pen_put(&pen, role, part);
		string += size + strspn(string + size, " ");
	}
	return line;
}
