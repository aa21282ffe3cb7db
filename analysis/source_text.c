#include "analysis/source_text.h"

#include "base/file.h"
#include "base/number.h"

enum { MOST_BYTES = 64 << 20, MOST_LINES = 4 << 20, MOST_LINE_BYTES = 8192, TAB_COLS = 8 };

static uint64_t fingerprint_of(const char *path)
{
	struct stat status;
	return stat(path, &status) ? 0 : file_fingerprint(&status);
}

static void read_lines(struct source_text *text, struct bytes file)
{
	static const char byte_order_mark[] = "\xef\xbb\xbf";
	text_add_bytes(&text->bytes, file.at, MIN(file.size, MOST_BYTES));
	const char *bytes = text_string(&text->bytes);
	size_t size = text->bytes.length, at = 0;
	if (!strncmp(bytes, byte_order_mark, strlen(byte_order_mark)))
		at = strlen(byte_order_mark);

	while (at < size && text->starts.count < MOST_LINES) {
		array_add(&text->starts, at);
		const char *end = memchr(bytes + at, '\n', size - at);
		at = end ? (size_t)(end + 1 - bytes) : size;
	}
	array_add(&text->starts, at);
	text->is_cut = at < file.size;
}

void source_text_init(struct source_text *text, const struct index *index,
		      const struct source_file *file, const char *elsewhere)
{
	uint64_t recorded_wall_ns = 0;
	parse_count(index_meta(index, "start_wall_ns") ?: "", &recorded_wall_ns);
	struct source_check check = source_check(file, elsewhere, recorded_wall_ns);
	*text = (struct source_text){
		.path = xstrdup(check.path),
		.state = check.state,
		.fingerprint = fingerprint_of(check.path),
	};

	DEINIT(mapped_file_deinit) struct mapped_file mapped = { 0 };
	CLEANUP(error_destroy) struct error *err = mapped_file_init(&mapped, check.path);
	if (err)
		text->state = SOURCE_MISSING;
	else
		read_lines(text, mapped.bytes);
}

void source_text_deinit(struct source_text *text)
{
	free(text->path);
	text_deinit(&text->bytes);
	array_deinit(&text->starts);
	*text = (struct source_text){ 0 };
}

bool source_text_is_stale(const struct source_text *text)
{
	return text->path && fingerprint_of(text->path) != text->fingerprint;
}

void source_text_line(const struct source_text *text, uint32_t line, struct text *out)
{
	if (!line || line > source_text_lines(text))
		return;
	const char *at = text->bytes.at + text->starts.at[line - 1];
	const char *end = text->bytes.at + text->starts.at[line];
	end -= end > at && end[-1] == '\n';
	end -= end > at && end[-1] == '\r';
	bool is_cut = end - at > MOST_LINE_BYTES;
	end = is_cut ? at + MOST_LINE_BYTES : end;

	for (size_t column = 0; at < end; at++) {
		size_t cols = *at == '\t' ? TAB_COLS - column % TAB_COLS : (*at & 0xc0) != 0x80;
		if (*at == '\t')
			text_add_spaces(out, cols);
		else if (*at)
			text_add_char(out, *at);
		else
			text_add(out, "\\x00");
		column += cols;
	}
	text_add(out, is_cut ? "..." : "");
}

char *source_find_in(const char *folder, const char *path)
{
	for (const char *ending = path; ending; ending = strchr(ending, '/')) {
		ending += strspn(ending, "/");
		CLEANUP(free) char *candidate = xasprintf("%s/%s", folder, ending);
		struct stat status;
		if (!stat(candidate, &status) && S_ISREG(status.st_mode))
			return TAKE(candidate);
	}
	return NULL;
}
