/* ui/edit.h: open a source line in the user's editor: $VISUAL, $EDITOR or vi. */
#ifndef UI_EDIT_H
#define UI_EDIT_H

#include "ui/ui.h"

/* `path` is untrusted: it must be a regular file, and is never read as an option. */
MUST_CHECK struct error *edit_file(struct ui *ui, const char *path, uint32_t line);

MUST_CHECK struct error *edit_instruction(struct ui *ui, const struct instruction *insn);

#endif
