#include "ui/edit.h"

#include <sys/stat.h>

#include "decode/names/source.h"

static const char *editor_command(void)
{
	static const char *const variables[] = { "VISUAL", "EDITOR" };
	for (size_t i = 0; i < ARRAY_LEN(variables); i++) {
		const char *command = getenv(variables[i]);
		if (command && command[strspn(command, " ")])
			return command;
	}
	return "vi";
}

struct error *edit_file(struct ui *ui, const char *path, uint32_t line)
{
	struct stat status;
	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return error_new(ERROR_FAILED, "%s is not on this machine", path);

	CLEANUP(free) char *command = xstrdup(editor_command());
	CLEANUP(free) char *at_line = xasprintf("+%u", line);
	CLEANUP(free) char *file = xasprintf("%s%s", *path == '/' ? "" : "./", path);
	ARRAY(char *) argv = { 0 };
	for (char *rest = command, *word; (word = strtok_r(rest, " ", &rest));)
		array_add(&argv, word);
	array_add(&argv, at_line);
	array_add(&argv, file);
	array_add(&argv, NULL);
	struct error *err = ui->host.run(argv.at);
	array_deinit(&argv);
	source_shelf_deinit(&ui->sources);
	return err;
}

struct error *edit_instruction(struct ui *ui, const struct instruction *insn)
{
	const struct source_row *row = source_at(insn->image, insn->offset);
	if (!row)
		return error_new(ERROR_USAGE, "no source line is known here");
	return edit_file(ui, row->file->path, row->line);
}

DEFINE_ACTION(edit)
{
	const struct step *step = &ui->selection.step;
	if (ui_view(ui)->edit)
		return ui_view(ui)->edit(ui);
	if (!step_is_insn(step))
		return error_new(ERROR_USAGE, "only an instruction has a source line");
	return edit_instruction(ui, &step->executed.insn);
}
