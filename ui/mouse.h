/* ui/mouse.h: what the mouse did. It travels as a key, so that it keeps its turn among them. */
#ifndef UI_MOUSE_H
#define UI_MOUSE_H

#include "ui/canvas.h"

struct ui;

struct mouse {
	enum mouse_kind {
		MOUSE_PRESS,
		MOUSE_DRAG,
		MOUSE_RELEASE,
		MOUSE_WHEEL_UP,
		MOUSE_WHEEL_DOWN,
	} kind;
	bool has_control; /* the Ctrl key was down */
	int x, y;	  /* on the canvas */
};

int mouse_key(struct mouse mouse);
bool key_is_mouse(int key);
struct mouse mouse_of_key(int key);

static inline bool mouse_is_in(struct mouse mouse, struct area area)
{
	return mouse.x >= area.x && mouse.x < area.x + area.cols && mouse.y >= area.y &&
	       mouse.y < area.y + area.rows;
}

/* For a list: the wheel moves a few rows, and a click selects the row under it. */
struct error *mouse_move_rows(struct ui *ui, struct mouse mouse);

#endif
