/* ui/editor.h: a line being typed, with readline's keys, history and completion. */
#ifndef UI_EDITOR_H
#define UI_EDITOR_H

#include <stdbool.h>

#include "base/array.h"
#include "base/text.h"

/* Owns its strings. A zeroed one is empty. */
struct words {
	ARRAY(char *) list;
};

void words_add(struct words *words, const char *word);
void words_deinit(struct words *words);

/* Zero it, and then set `history` and fill `vocabulary`. */
struct editor {
	struct text line;
	size_t cursor;
	struct words *history;	 /* borrowed; oldest first. An accepted line is added. */
	struct words vocabulary; /* what Tab completes the line to */
	bool completes_words;	 /* Tab completes only the name before the cursor */

	size_t recalled;       /* how far back in the history the line is from */
	char *draft;	       /* the line as typed, while history or Tab replaces it */
	size_t tabs;	       /* pressed in a row */
	size_t stem, stem_end; /* the part of the draft that Tab replaces */
	const char *chosen;    /* the word of the vocabulary that replaces it */
};

enum edit_result { EDIT_GOES_ON, EDIT_ACCEPTED, EDIT_CANCELLED };

/* Replace the line, with the cursor at its end. */
void editor_set_line(struct editor *editor, const char *line);

enum edit_result editor_press(struct editor *editor, int key);

/* Whether `word` is one of the completions that Tab is going through. */
bool editor_offers(const struct editor *editor, const char *word);

void editor_deinit(struct editor *editor);

#endif
