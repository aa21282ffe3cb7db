/* analysis/search.h: find the next place in a thread that matches what a user typed.
 *
 * A pattern is plain text, in which case matters only if it has a capital. It matches
 *   - any part of an instruction's disassembly, or of the name or detail of an error or event;
 *   - any part of a function's name, where flow enters the function;
 *   - a whole address: 4011a0, 0x4011a0, main+0x1c or libc.so.6+0x2724a.
 *
 * The whole name of a function that was called, alone or with +0, matches just the start of each
 * call to it, and errors and events. The index finds those without decoding what lies between.
 */
#ifndef ANALYSIS_SEARCH_H
#define ANALYSIS_SEARCH_H

#include "decode/code/instruction.h"
#include "storage/notes.h"

struct search;

/* `pattern` is not empty. A search remembers which code matches, so it serves one index. */
struct search *search_create(const char *pattern);
void search_destroy(struct search *search);
DEFINE_CLEANUP(struct search *, search_destroy)

const char *search_pattern(const struct search *search);

/* The first match in `string`, which is as long as the pattern, or NULL. */
const char *search_text(const struct search *search, const char *string);

bool search_matches_address(const struct search *search, const struct instruction *insn);
bool search_matches_note(const struct search *search, const struct note *note);

/* The nearest match strictly beyond `from`. Each block of code is examined once, so the cost is
 * that of decoding the instructions in between, and those are what `progress` counts. */
MUST_CHECK struct error *search_find(struct search *search, struct index *index, struct place from,
				     enum direction direction, const struct progress *progress,
				     struct place *out, bool *found);

#endif
