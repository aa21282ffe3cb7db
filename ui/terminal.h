/* ui/terminal.h: the user's terminal, of which there is one.
 *
 * While it is open, every way out of the process restores it: closing, suspending, a signal or a
 * crash. What is written to stderr meanwhile appears afterwards.
 */
#ifndef UI_TERMINAL_H
#define UI_TERMINAL_H

#include "ui/canvas.h"
#include "ui/key.h"
#include "ui/theme.h"

/* What terminal_read gives besides keys. */
enum { TERMINAL_RESIZED = -1, TERMINAL_GONE = -2 };

/* Fails unless stdout is a terminal that can move its cursor. If stdin is none, /dev/tty takes its
 * place. Borrows `theme`. */
MUST_CHECK struct error *terminal_open(const struct theme *theme, bool use_colour);
void terminal_close(void);

bool terminal_has_colour(void);
void terminal_size(int *cols, int *rows);

enum { WAIT_FOR_EVER = -1 };

/* The next key, or K_NONE if none comes in that time. */
int terminal_read(int wait_ms);

/* Send what differs from the last canvas shown. */
void terminal_show(const struct canvas *canvas);

/* Make the next terminal_show send everything. */
void terminal_forget(void);

/* Stop the job, as ^Z does in the shell. It takes effect in terminal_read. */
void terminal_suspend(void);

/* Whether terminal_read gives what the mouse does. At first it does. */
void terminal_take_mouse(bool is_taken);

/* Give the terminal, as it was found, to a program, and take it back when that ends. */
MUST_CHECK struct error *terminal_run(char *const *argv);

/* Offer `string` to the clipboard. There is no telling whether the terminal takes it. */
void terminal_copy(const char *string);

#endif
