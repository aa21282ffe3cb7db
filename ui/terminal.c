#include "ui/terminal.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <term.h>

#include "ui/rescue.h"

enum {
	ESCAPE_DELAY_MS = 50,
	EMPHASES = (EMPHASIS_SELECTED | EMPHASIS_MATCH) + 1,
};

static struct {
	SCREEN *screen;
	sigset_t usual_mask;
	struct ink {
		attr_t attributes;
		int pair;
	} inks[ROLE_COUNT][EMPHASES];
} terminal;

static const struct {
	int code, key;
} named_keys[] = {
	{ KEY_UP, K_UP },	  { KEY_DOWN, K_DOWN },
	{ KEY_LEFT, K_LEFT },	  { KEY_RIGHT, K_RIGHT },
	{ KEY_HOME, K_HOME },	  { KEY_END, K_END },
	{ KEY_PPAGE, K_PAGE_UP }, { KEY_NPAGE, K_PAGE_DOWN },
	{ KEY_DC, K_DELETE },	  { KEY_ENTER, K_ENTER },
	{ '\n', K_ENTER },	  { KEY_BACKSPACE, K_BACKSPACE },
	{ '\b', K_BACKSPACE },	  { KEY_RESIZE, TERMINAL_RESIZED },
};

/* Over SSH, TERM often names a terminal that spells these differently from the real one. */
static const struct {
	const char *sequence;
	int code;
} other_spellings[] = {
	{ "\033[H", KEY_HOME }, { "\033OH", KEY_HOME }, { "\033[1~", KEY_HOME },
	{ "\033[F", KEY_END },	{ "\033OF", KEY_END },	{ "\033[4~", KEY_END },
	{ "\033[A", KEY_UP },	{ "\033[B", KEY_DOWN }, { "\033[C", KEY_RIGHT },
	{ "\033[D", KEY_LEFT },
};

static struct error *check_terminal(void)
{
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		return error_new(ERROR_FAILED, "the explorer needs a terminal");

	const char *type = getenv("TERM") ?: "";
	int status;
	if (setupterm(NULL, STDOUT_FILENO, &status) != OK)
		return error_new(
			ERROR_FAILED,
			"the terminal type '%s' is not known here (try TERM=xterm-256color)", type);
	bool can_move = cursor_address;
	del_curterm(cur_term);
	if (!can_move)
		return error_new(ERROR_FAILED, "a terminal of type '%s' cannot show the explorer",
				 type);
	return NULL;
}

static struct ink mix_ink(struct style style)
{
	static const attr_t attributes[] = { A_BOLD, A_DIM, A_ITALIC, A_UNDERLINE, A_REVERSE };
	struct ink ink = { 0 };
	for (size_t i = 0; i < ARRAY_LEN(attributes); i++)
		if (style.attributes & 1u << i)
			ink.attributes |= attributes[i];
	if (style.foreground != DEFAULT_COLOUR || style.background != DEFAULT_COLOUR)
		ink.pair = alloc_pair(style.foreground, style.background);
	ink.pair = MAX(ink.pair, 0);
	return ink;
}

static void mix_inks(const struct theme *theme, bool use_colour)
{
	use_colour =
		use_colour && has_colors() && start_color() == OK && use_default_colors() == OK;
	for (int role = 0; role < ROLE_COUNT; role++) {
		for (int emphasis = 0; emphasis < EMPHASES; emphasis++) {
			struct cell cell = { .role = role, .emphasis = emphasis };
			terminal.inks[role][emphasis] =
				mix_ink(theme_style(theme, &cell, use_colour ? COLORS : 0));
		}
	}
}

static void set_up_input(void)
{
	raw();
	noecho();
	nonl();
	keypad(stdscr, true);
	nodelay(stdscr, true);
	typeahead(-1);
	if (!getenv("ESCDELAY"))
		set_escdelay(ESCAPE_DELAY_MS);
	for (size_t i = 0; i < ARRAY_LEN(other_spellings); i++)
		if (!key_defined(other_spellings[i].sequence))
			define_key(other_spellings[i].sequence, other_spellings[i].code);

	/* ncurses handles these. Taking them only in ppoll means that none is missed. */
	sigset_t deferred;
	sigemptyset(&deferred);
	sigaddset(&deferred, SIGWINCH);
	sigaddset(&deferred, SIGTSTP);
	pthread_sigmask(SIG_BLOCK, &deferred, &terminal.usual_mask);
}

static void prepare_rescue(void)
{
	/* A sequence with padding needs tputs, which a signal handler cannot call. */
	const char *sequences[] = { exit_attribute_mode, cursor_normal, keypad_local,
				    exit_ca_mode };
	for (size_t i = 0; i < ARRAY_LEN(sequences); i++) {
		const char *sequence = sequences[i] ?: "";
		const char *padding = strstr(sequence, "$<") ?: strchr(sequence, '\0');
		CLEANUP(free) char *bare = xstrndup(sequence, padding - sequence);
		rescue_add_sequence(bare);
	}
}

struct error *terminal_open(const struct theme *theme, bool use_colour)
{
	TRY(check_terminal());
	rescue_arm();
	terminal.screen = newterm(NULL, stdout, stdin);
	if (!terminal.screen) {
		rescue_disarm();
		return error_new(ERROR_FAILED, "cannot set up the terminal");
	}
	prepare_rescue();
	set_up_input();
	mix_inks(theme, use_colour);
	idlok(stdscr, true); /* scrolling sends a line, not a screen */
	return NULL;
}

void terminal_close(void)
{
	endwin();
	delscreen(TAKE(terminal.screen));
	rescue_disarm();
	pthread_sigmask(SIG_SETMASK, &terminal.usual_mask, NULL);
}

void terminal_size(int *cols, int *rows)
{
	getmaxyx(stdscr, *rows, *cols);
}

static int translate(int code)
{
	for (size_t i = 0; i < ARRAY_LEN(named_keys); i++)
		if (named_keys[i].code == code)
			return named_keys[i].key;
	if (code >= KEY_F(1) && code <= KEY_F(12))
		return K_F1 + code - KEY_F(1);
	return code >= 0 && code <= 0xff ? code : K_NONE;
}

/* After an escape: drop the rest of a sequence that terminfo lacks, lest it be taken for keys. */
static bool skip_unknown_sequence(void)
{
	int code = getch();
	if (code != '[') {
		if (code != ERR)
			ungetch(code);
		return false;
	}
	do
		code = getch();
	while (code >= ' ' && code < '@');
	return true;
}

int terminal_read(bool wait)
{
	for (;;) {
		int code = getch();
		if (code == K_ESCAPE && skip_unknown_sequence())
			continue;
		if (code != ERR)
			return translate(code);

		struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };
		struct timespec no_time = { 0 };
		int ready = ppoll(&input, 1, wait ? NULL : &no_time, &terminal.usual_mask);
		if (ready < 0 ? errno != EINTR : input.revents & (POLLHUP | POLLERR | POLLNVAL))
			return TERMINAL_GONE;
		if (!ready)
			return K_NONE;
		/* An orphaned job is told that there is input, and then refused it. */
		if (ready > 0 && read(STDIN_FILENO, &code, 0) < 0 && errno == EIO)
			return TERMINAL_GONE;
	}
}

static void show_cell(int x, int y, const struct cell *cell)
{
	struct ink ink = terminal.inks[cell->role][cell->emphasis];
	cchar_t shown;
	setcchar(&shown, (wchar_t[]){ cell->c, cell->accent, 0 }, ink.attributes, 0, &ink.pair);
	mvadd_wch(y, x, &shown);
}

void terminal_show(const struct canvas *canvas)
{
	for (int y = 0; y < canvas->rows; y++)
		for (int x = 0; x < canvas->cols; x++)
			if (canvas_cell(canvas, x, y)->c)
				show_cell(x, y, canvas_cell(canvas, x, y));
	if (canvas->has_cursor)
		move(canvas->cursor_y, canvas->cursor_x);
	else
		move(canvas->rows - 1, 0);
	curs_set(canvas->has_cursor);
	refresh();
}

void terminal_forget(void)
{
	clearok(curscr, true);
}

void terminal_suspend(void)
{
	kill(0, SIGTSTP);
}

static void add_base64(struct text *text, const uint8_t *bytes, size_t size)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	for (size_t at = 0; at < size; at += 3) {
		uint32_t group = 0;
		for (size_t i = 0; i < 3; i++)
			group = group << 8 | (at + i < size ? bytes[at + i] : 0);
		for (size_t i = 0; i < 4; i++)
			text_add_char(text,
				      at + i <= size ? digits[group >> (18 - 6 * i) & 63] : '=');
	}
}

void terminal_copy(const char *string)
{
	DEINIT(text_deinit) struct text encoded = { 0 };
	add_base64(&encoded, (const uint8_t *)string, strlen(string));
	printf("\033]52;c;%s\a", text_string(&encoded));
	fflush(stdout);
}
