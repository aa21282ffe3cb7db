/* ui/rescue.h: put the terminal right when a signal ends the process, and explain the one
 * that comes of overwriting an open recording. */
#ifndef UI_RESCUE_H
#define UI_RESCUE_H

/* Save the terminal's modes, catch the fatal signals, and hold back what goes to stderr, which
 * would spoil the screen and then vanish with it. Call this before changing the terminal. */
void rescue_arm(void);

/* Add to the bytes that a fatal signal sends to the terminal. Accepts NULL. */
void rescue_add_sequence(const char *sequence);

/* Undo rescue_arm, and write out what was held back. */
void rescue_disarm(void);

#endif
