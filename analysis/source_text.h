/* analysis/source_text.h: the lines of a source file as it is on this machine. They are untrusted.
 */
#ifndef ANALYSIS_SOURCE_TEXT_H
#define ANALYSIS_SOURCE_TEXT_H

#include "base/text.h"
#include "decode/names/source.h"
#include "storage/index.h"

/* A zeroed one has no lines. */
struct source_text {
	char *path; /* where it was looked for */
	enum source_state state;
	bool is_cut; /* it is so large that only its beginning was read */

	uint64_t fingerprint;
	struct text bytes;	/* a copy, since an editor may shorten the file */
	ARRAY(uint32_t) starts; /* of each line, and then of the end */
};

/* `elsewhere` is a file to read in place of the one that was compiled, or NULL. */
void source_text_init(struct source_text *text, const struct index *index,
		      const struct source_file *file, const char *elsewhere);
void source_text_deinit(struct source_text *text);

/* Whether the file has changed, come or gone since it was read. */
bool source_text_is_stale(const struct source_text *text);

static inline uint32_t source_text_lines(const struct source_text *text)
{
	return text->starts.count ? text->starts.count - 1 : 0;
}

/* Add a line, from 1, with spaces for its tabs and without its ending. A very long one is cut. */
void source_text_line(const struct source_text *text, uint32_t line, struct text *out);

/* The file in `folder` whose path there is the longest ending of `path`, or NULL. The caller frees
 * it. */
char *source_find_in(const char *folder, const char *path);

#endif
