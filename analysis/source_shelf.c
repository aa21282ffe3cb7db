#include "analysis/source_shelf.h"

const struct source_text *source_shelf_get(struct source_shelf *shelf, const struct index *index,
					   const struct source_file *file)
{
	struct shelved_source *chosen = shelf->sources;
	for (size_t i = 0; i < SOURCES_KEPT && chosen->file != file; i++)
		if (shelf->sources[i].file == file || shelf->sources[i].used_at < chosen->used_at)
			chosen = &shelf->sources[i];
	if (chosen->file != file) {
		source_text_deinit(&chosen->text);
		source_text_init(&chosen->text, index, file, NULL);
		chosen->file = file;
	}
	chosen->used_at = ++shelf->uses;
	return &chosen->text;
}

void source_shelf_deinit(struct source_shelf *shelf)
{
	for (size_t i = 0; i < SOURCES_KEPT; i++)
		source_text_deinit(&shelf->sources[i].text);
	*shelf = (struct source_shelf){ 0 };
}
