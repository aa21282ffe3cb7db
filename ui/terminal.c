#include "ui/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <term.h>

#include "ui/mouse.h"
#include "ui/rescue.h"

enum {
	ESCAPE_DELAY_MS = 50,
	EMPHASES = (EMPHASIS_SELECTED | EMPHASIS_MATCH) + 1,
};

/* xterm's modes for buttons with drags, and for reports in the SGR form. */
static const char mouse_on[] = "\033[?1002h\033[?1006h", mouse_off[] = "\033[?1006l\033[?1002l";

static struct {
	SCREEN *screen;
	sigset_t usual_mask;
	bool has_colour, has_mouse;
	struct sigaction stop_curses;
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

/* A recording that was piped in has been read by now. The editor needs the terminal there too. */
static bool take_keyboard(void)
{
	if (isatty(STDIN_FILENO))
		return true;
	int fd = open("/dev/tty", O_RDWR);
	if (fd <= STDIN_FILENO)
		return fd == STDIN_FILENO;
	bool is_taken = dup2(fd, STDIN_FILENO) >= 0;
	close(fd);
	return is_taken;
}

static struct error *check_terminal(void)
{
	if (!isatty(STDOUT_FILENO) || !take_keyboard())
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
	terminal.has_colour =
		use_colour && has_colors() && start_color() == OK && use_default_colors() == OK;
	for (int role = 0; role < ROLE_COUNT; role++) {
		for (int emphasis = 0; emphasis < EMPHASES; emphasis++) {
			struct cell cell = { .role = role, .emphasis = emphasis };
			terminal.inks[role][emphasis] = mix_ink(
				theme_style(theme, &cell, terminal.has_colour ? COLORS : 0));
		}
	}
}

/* Safe in a signal handler. Terminals with no mouse may print what they do not know. */
static void report_mouse(bool is_reported)
{
	const char *sequence = is_reported ? mouse_on : mouse_off;
	if (key_mouse && write(STDOUT_FILENO, sequence, strlen(sequence)) < 0)
		return;
}

void terminal_take_mouse(bool is_taken)
{
	terminal.has_mouse = is_taken;
	report_mouse(is_taken);
}

static void on_stop(int number)
{
	report_mouse(false);
	terminal.stop_curses.sa_handler(number);
	report_mouse(terminal.has_mouse);
}

/* ncurses knows nothing of drags, so the reports are read here. */
static void set_up_mouse(void)
{
	keyok(KEY_MOUSE, false);
	terminal_take_mouse(true);
	if (key_mouse)
		rescue_add_sequence(mouse_off);

	sigaction(SIGTSTP, NULL, &terminal.stop_curses);
	struct sigaction action = terminal.stop_curses;
	if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN)
		return;
	action.sa_handler = on_stop;
	sigaction(SIGTSTP, &action, NULL);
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
	set_up_mouse();
	mix_inks(theme, use_colour);
	idlok(stdscr, true); /* scrolling sends a line, not a screen */
	return NULL;
}

void terminal_close(void)
{
	report_mouse(false);
	sigaction(SIGTSTP, &terminal.stop_curses, NULL);
	endwin();
	delscreen(TAKE(terminal.screen));
	rescue_disarm();
	pthread_sigmask(SIG_SETMASK, &terminal.usual_mask, NULL);
}

bool terminal_has_colour(void)
{
	return terminal.has_colour;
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

/* The rest of a sequence, which a slow link may have split. */
static int next_byte(void)
{
	int code = getch();
	if (code != ERR)
		return code;
	poll(&(struct pollfd){ .fd = STDIN_FILENO, .events = POLLIN }, 1, ESCAPE_DELAY_MS);
	return getch();
}

/* `numbers` are the button with its modifiers, the column and the line. */
static int translate_mouse(const int *numbers, int final)
{
	enum { BUTTON = 3, CTRL = 16, MOVED = 32, WHEEL = 64 };
	int code = numbers[0];
	struct mouse mouse = { MOUSE_PRESS, code & CTRL, numbers[1] - 1, numbers[2] - 1 };
	if ((code & BUTTON) > (code & WHEEL ? 1 : 0) || code >= 2 * WHEEL)
		return K_NONE;
	if (code & WHEEL)
		mouse.kind = code & BUTTON ? MOUSE_WHEEL_DOWN : MOUSE_WHEEL_UP;
	else if (final == 'm')
		mouse.kind = MOUSE_RELEASE;
	else if (code & MOVED)
		mouse.kind = MOUSE_DRAG;
	return mouse_key(mouse);
}

/* After an escape: a report of the mouse, or else K_NONE for a sequence that terminfo lacks, lest
 * it be taken for keys. */
static int read_sequence(void)
{
	int code = getch();
	if (code != '[') {
		if (code != ERR)
			ungetch(code);
		return K_ESCAPE;
	}
	int numbers[3] = { 0 }, first = next_byte();
	size_t i = 0;
	for (code = first; code >= ' ' && code < '@'; code = next_byte()) {
		i += code == ';';
		if (code >= '0' && code <= '9' && i < ARRAY_LEN(numbers))
			numbers[i] = MIN(numbers[i], 9999) * 10 + code - '0';
	}
	return first == '<' && i == 2 ? translate_mouse(numbers, code) : K_NONE;
}

int terminal_read(int wait_ms)
{
	for (;;) {
		int code = getch();
		if (code != ERR) {
			int key = code == K_ESCAPE ? read_sequence() : translate(code);
			if (key != K_NONE)
				return key;
			continue;
		}

		struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };
		struct timespec limit = { wait_ms / 1000, wait_ms % 1000 * 1000000L };
		int ready = ppoll(&input, 1, wait_ms < 0 ? NULL : &limit, &terminal.usual_mask);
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

/* Returns an errno. Its stderr is the terminal, since ours is held back. */
static int spawn(char *const *argv, pid_t *child)
{
	posix_spawn_file_actions_t files;
	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);

	sigset_t all;
	sigfillset(&all);
	posix_spawnattr_t attributes;
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
	posix_spawnattr_setsigmask(&attributes, &terminal.usual_mask);
	posix_spawnattr_setsigdefault(&attributes, &all);

	int failure = posix_spawnp(child, *argv, &files, &attributes, argv, environ);
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&files);
	return failure;
}

/* Meanwhile ^C and ^\ are the program's, and ^Z stops both of us. */
static int run_and_wait(char *const *argv)
{
	static const int numbers[] = { SIGINT, SIGQUIT, SIGTSTP };
	struct sigaction saved[ARRAY_LEN(numbers)];
	for (size_t i = 0; i < ARRAY_LEN(numbers); i++) {
		struct sigaction action = { .sa_handler =
						    numbers[i] == SIGTSTP ? SIG_DFL : SIG_IGN };
		sigaction(numbers[i], &action, &saved[i]);
	}
	sigset_t mask;
	pthread_sigmask(SIG_SETMASK, &terminal.usual_mask, &mask);

	pid_t child;
	int failure = spawn(argv, &child);
	while (!failure && waitpid(child, NULL, 0) < 0 && errno == EINTR)
		;

	pthread_sigmask(SIG_SETMASK, &mask, NULL);
	for (size_t i = 0; i < ARRAY_LEN(numbers); i++)
		sigaction(numbers[i], &saved[i], NULL);
	return failure;
}

struct error *terminal_run(char *const *argv)
{
	report_mouse(false);
	endwin();
	int failure = run_and_wait(argv);
	refresh();
	report_mouse(terminal.has_mouse);
	return failure ? error_new(ERROR_FAILED, "cannot run %s: %s", *argv, strerror(failure))
		       : NULL;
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
