#include "ui/mouse.h"

#include "ui/ui.h"

enum {
	WHEEL_ROWS = 3,

	/* A key's bits, from the lowest. */
	PLACE_BITS = 12,
	PLACE_MASK = (1 << PLACE_BITS) - 1,
	KIND_SHIFT = 2 * PLACE_BITS,
	CONTROL_BIT = 1 << 28,
	MOUSE_BIT = 1 << 29,
};

int mouse_key(struct mouse mouse)
{
	return MOUSE_BIT | (mouse.has_control ? CONTROL_BIT : 0) | mouse.kind << KIND_SHIFT |
	       CLAMP(mouse.y, 0, PLACE_MASK) << PLACE_BITS | CLAMP(mouse.x, 0, PLACE_MASK);
}

bool key_is_mouse(int key)
{
	return key >= MOUSE_BIT;
}

struct mouse mouse_of_key(int key)
{
	return (struct mouse){
		.kind = (key & (CONTROL_BIT - 1)) >> KIND_SHIFT,
		.has_control = key & CONTROL_BIT,
		.x = key & PLACE_MASK,
		.y = key >> PLACE_BITS & PLACE_MASK,
	};
}

/* The selected row is found on the canvas, so a click beside the list finds none. */
static struct error *click_row(struct ui *ui, struct mouse mouse)
{
	struct area body = canvas_area(&ui->canvas);
	area_take_top(&body, 2);
	area_take_bottom(&body, 2);
	for (int y = body.y; mouse_is_in(mouse, body) && y < body.y + body.rows; y++) {
		if (y == mouse.y ||
		    !(canvas_cell(&ui->canvas, mouse.x, y)->emphasis & EMPHASIS_SELECTED))
			continue;
		ui->clicked_lines = abs(mouse.y - y);
		return ui_view(ui)->move(ui, MOTION_CLICK, mouse.y > y ? FORWARD : BACKWARD);
	}
	return NULL;
}

struct error *mouse_move_rows(struct ui *ui, struct mouse mouse)
{
	if (mouse.kind == MOUSE_PRESS)
		return click_row(ui, mouse);
	for (int i = 0; mouse.kind >= MOUSE_WHEEL_UP && i < WHEEL_ROWS; i++)
		TRY(ui_view(ui)->move(ui, MOTION_ROW,
				      mouse.kind == MOUSE_WHEEL_UP ? BACKWARD : FORWARD));
	return NULL;
}

DEFINE_ACTION(toggle_mouse)
{
	ui->has_mouse = !ui->has_mouse;
	ui->host.take_mouse(ui->has_mouse);
	ui_say(ui, ROLE_MESSAGE,
	       ui->has_mouse ? "the mouse selects and scrolls"
			     : "the mouse is the terminal's, for selecting text");
	return NULL;
}
