#include "src/record/record.h"

#include <errno.h>
#include <sys/wait.h>

#include "base/text.h"
#include "src/record/child.h"
#include "src/record/emulate.h"

char *shell_quote(const char *word)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				    "0123456789%+,-./:=@_";
	if (*word && !word[strspn(word, plain)])
		return xstrdup(word);

	struct text quoted = { 0 };
	text_add_char(&quoted, '\'');
	for (; *word; word++)
		text_printf(&quoted, *word == '\'' ? "'\\%c'" : "%c", *word);
	text_add_char(&quoted, '\'');
	return text_take(&quoted);
}

#ifndef HAVE_EMULATOR
struct error *emulate_check(const char *program)
{
	(void)program;
	return error_hint(error_new(ERROR_FAILED, "this ptscope was built without the emulator"),
			  "on x86-64 Linux, install Valgrind, then configure and build again");
}
#endif

struct error *record_command(const struct record_options *options, struct record_result *result)
{
	*result = (struct record_result){ 0 };
	CLEANUP(free) char *program = NULL;
	struct error *err = find_program(options->argv[0], &program) ?: emulate_check(program);
	if (err) {
		int code = err->errnum == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
		result->status = W_EXITCODE(code, 0);
		return err;
	}
#ifdef HAVE_EMULATOR
	err = emulate_command(program, options, result);
#endif
	return err;
}

void record_result_deinit(struct record_result *result)
{
	free(result->path);
}
