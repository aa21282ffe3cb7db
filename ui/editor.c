#include "ui/editor.h"

#include <ctype.h>
#include <strings.h>

#include "ui/key.h"

enum { MOST_LINE_BYTES = 4096 };

void words_add(struct words *words, const char *word)
{
	array_add(&words->list, xstrdup(word));
}

void words_deinit(struct words *words)
{
	array_each(word, &words->list)
		free(*word);
	array_deinit(&words->list);
}

void editor_deinit(struct editor *editor)
{
	text_deinit(&editor->line);
	words_deinit(&editor->vocabulary);
	free(editor->draft);
	*editor = (struct editor){ 0 };
}

void editor_set_line(struct editor *editor, const char *line)
{
	editor->line.length = 0;
	text_add(&editor->line, line);
	editor->cursor = editor->line.length;
}

static void keep_draft(struct editor *editor)
{
	free(editor->draft);
	editor->draft = xstrdup(text_string(&editor->line));
}

/* Where the cursor would be one whole UTF-8 character away. */
static size_t neighbour(const struct editor *editor, enum direction direction)
{
	size_t at = editor->cursor, end = direction == FORWARD ? editor->line.length : 0;
	while (at != end) {
		at += direction;
		if (at == end || (editor->line.at[at] & 0xc0) != 0x80)
			break;
	}
	return at;
}

static size_t word_start(const struct editor *editor)
{
	size_t at = editor->cursor;
	while (at && editor->line.at[at - 1] == ' ')
		at--;
	while (at && editor->line.at[at - 1] != ' ')
		at--;
	return at;
}

static void erase_to(struct editor *editor, size_t other)
{
	size_t begin = MIN(other, editor->cursor), end = MAX(other, editor->cursor);
	char *line = text_string(&editor->line);
	memmove(line + begin, line + end, editor->line.length - end);
	editor->line.length -= end - begin;
	editor->cursor = begin;
}

static void insert(struct editor *editor, int key)
{
	if (key < ' ' || key > 0xff || editor->line.length >= MOST_LINE_BYTES)
		return;
	text_add_char(&editor->line, ' ');
	char *at = editor->line.at + editor->cursor++;
	memmove(at + 1, at, editor->line.length - editor->cursor);
	*at = key;
}

static void recall(struct editor *editor, enum direction direction)
{
	size_t count = editor->history->list.count;
	if (editor->recalled == (direction == BACKWARD ? count : 0))
		return;
	if (!editor->recalled)
		keep_draft(editor);
	editor->recalled -= direction;
	editor_set_line(editor, editor->recalled
					? editor->history->list.at[count - editor->recalled]
					: editor->draft);
}

bool editor_offers(const struct editor *editor, const char *word)
{
	return editor->tabs &&
	       !strncasecmp(word, editor->draft + editor->stem, editor->stem_end - editor->stem);
}

static void find_stem(struct editor *editor)
{
	keep_draft(editor);
	editor->stem_end = editor->completes_words ? editor->cursor : editor->line.length;
	size_t at = editor->completes_words ? editor->cursor : 0;
	while (at &&
	       (isalnum((unsigned char)editor->draft[at - 1]) || editor->draft[at - 1] == '_'))
		at--;
	editor->stem = at;
}

static void replace_stem(struct editor *editor, const char *word)
{
	editor->chosen = word;
	editor->line.length = 0;
	text_printf(&editor->line, "%.*s%s", (int)editor->stem, editor->draft, word);
	editor->cursor = editor->line.length;
	text_add(&editor->line, editor->draft + editor->stem_end);
}

/* Each Tab gives the next word that begins with what was typed. */
static void complete(struct editor *editor)
{
	if (!editor->tabs++)
		find_stem(editor);
	editor->recalled = 0;

	ARRAY(const char *) offered = { 0 };
	array_each(word, &editor->vocabulary.list)
		if (editor_offers(editor, *word))
			array_add(&offered, *word);
	if (offered.count)
		replace_stem(editor, offered.at[(editor->tabs - 1) % offered.count]);
	array_deinit(&offered);
}

static void remember(struct editor *editor)
{
	const char *line = text_string(&editor->line);
	struct words *history = editor->history;
	if (*line && (!history->list.count || strcmp(*array_last(&history->list), line)))
		words_add(history, line);
}

/* Readline's control keys that repeat a named key. */
static int plain_key(int key)
{
	static const int twins[' '] = {
		[CONTROL('a')] = K_HOME,   [CONTROL('e')] = K_END,    [CONTROL('b')] = K_LEFT,
		[CONTROL('f')] = K_RIGHT,  [CONTROL('p')] = K_UP,     [CONTROL('n')] = K_DOWN,
		[CONTROL('d')] = K_DELETE, [CONTROL('c')] = K_ESCAPE, [CONTROL('g')] = K_ESCAPE,
	};
	return key < ' ' && twins[key] ? twins[key] : key;
}

static void edit(struct editor *editor, int key)
{
	switch (key) {
	case K_HOME:
	case K_END:
		editor->cursor = key == K_HOME ? 0 : editor->line.length;
		break;
	case K_LEFT:
	case K_RIGHT:
		editor->cursor = neighbour(editor, key == K_LEFT ? BACKWARD : FORWARD);
		break;
	case K_BACKSPACE:
	case K_DELETE:
		erase_to(editor, neighbour(editor, key == K_BACKSPACE ? BACKWARD : FORWARD));
		break;
	case CONTROL('u'):
	case CONTROL('k'):
		erase_to(editor, key == CONTROL('u') ? 0 : editor->line.length);
		break;
	case CONTROL('w'):
		erase_to(editor, word_start(editor));
		break;
	case K_UP:
	case K_DOWN:
		recall(editor, key == K_UP ? BACKWARD : FORWARD);
		break;
	case K_TAB:
		complete(editor);
		break;
	default:
		insert(editor, key);
	}
}

enum edit_result editor_press(struct editor *editor, int key)
{
	key = plain_key(key);
	if (key != K_TAB)
		editor->tabs = 0;
	if (key == K_ESCAPE || (key == K_BACKSPACE && !editor->line.length))
		return EDIT_CANCELLED;
	if (key == K_ENTER) {
		remember(editor);
		return EDIT_ACCEPTED;
	}
	edit(editor, key);
	return EDIT_GOES_ON;
}
