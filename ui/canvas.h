/* ui/canvas.h: a screen in memory, and pens that write on it.
 *
 * All text is UTF-8 and untrusted: a pen escapes what cannot be shown, and stays inside its bounds.
 * On an ASCII canvas it swaps the explorer's own glyphs for their plain twins.
 */
#ifndef UI_CANVAS_H
#define UI_CANVAS_H

#include <stdbool.h>
#include <stdint.h>
#include <wchar.h>

#include "base/text.h"
#include "ui/role.h"

/* Drawn over a cell's role. */
enum emphasis { EMPHASIS_SELECTED = 1, EMPHASIS_MATCH = 2 };

struct cell {
	wchar_t c;	/* 0 in the right half of a wide character */
	wchar_t accent; /* a combining character, or 0 */
	uint8_t role;
	uint8_t emphasis;
};

/* A zeroed one has no cells. Unless `ascii` is set, the locale must be a UTF-8 one. */
struct canvas {
	int cols, rows;
	bool ascii;
	bool has_colour; /* so shapes can be drawn by their background */
	struct cell *cells;
	bool has_cursor;
	int cursor_x, cursor_y;
};

/* Both leave it blank. */
void canvas_resize(struct canvas *canvas, int cols, int rows);
void canvas_clear(struct canvas *canvas);
void canvas_deinit(struct canvas *canvas);

static inline struct cell *canvas_cell(const struct canvas *canvas, int x, int y)
{
	return &canvas->cells[(size_t)y * canvas->cols + x];
}

/* The columns that the first `size` bytes of `string` would take. */
int canvas_measure(const struct canvas *canvas, const char *string, size_t size);

/* A rectangle of a canvas. It may be empty. */
struct area {
	struct canvas *canvas;
	int x, y, cols, rows;
};

struct area canvas_area(struct canvas *canvas);

/* These cut a piece off `area`, as much of it as there is, and return the piece. */
struct area area_take_top(struct area *area, int rows);
struct area area_take_bottom(struct area *area, int rows);
struct area area_take_right(struct area *area, int cols);

/* Writes along one line. What falls outside left..right is dropped, so `x` may start further left
 * to scroll text sideways. */
struct pen {
	struct canvas *canvas;
	int x, y;
	int left, right;
};

/* For a line outside the area, a pen that writes nothing. */
struct pen pen_at(struct area area, int line);

static inline int pen_room(const struct pen *pen)
{
	return MAX(pen->right - pen->x, 0);
}

static inline int pen_measure(const struct pen *pen, const char *string)
{
	return canvas_measure(pen->canvas, string, strlen(string));
}

/* Text that does not fit ends in an ellipsis. */
void pen_put(struct pen *pen, enum role role, const char *string);
PRINTF(3, 4) void pen_printf(struct pen *pen, enum role role, const char *format, ...);

/* Write against the right edge, and move that edge to before the text. */
void pen_put_right(struct pen *pen, enum role role, const char *string);

/* Repeat a glyph of one column up to the right edge. */
void pen_fill(struct pen *pen, enum role role, const char *glyph);

/* A pen for the next `cols` columns, which `pen` skips. */
struct pen pen_take(struct pen *pen, int cols);

/* Add emphasis to the columns from `begin` up to `end`. */
void pen_emphasise(const struct pen *pen, int begin, int end, enum emphasis emphasis);

/* The bytes of `string` to put on a line of `cols` columns, breaking at a space if it can.
 * Never 0, unless the string is empty. */
size_t canvas_wrap(const struct canvas *canvas, const char *string, int cols);

/* Write `string` from `line` on, wrapped. Returns the line after its last, in sight or not. */
int area_put_wrapped(struct area area, int line, enum role role, const char *string);

#endif
