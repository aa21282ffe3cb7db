/* src/main.c: choose the command, run it, and turn its error into an exit status. */
#include <locale.h>
#include <stdio.h>
#include <string.h>

#include "src/command.h"
#include "src/report.h"

enum { EXIT_USAGE = 2 };

static const struct command *const commands[] = {
#define COMMAND(name) &command_##name,
#include "src/commands.def"
#undef COMMAND
	NULL,
};

static const struct command *find_command(const char *name)
{
	for (const struct command *const *command = commands; *command; command++)
		if (!strcmp((*command)->name, name))
			return *command;
	return NULL;
}

static void print_overview(FILE *out)
{
	fputs("ptscope shows every instruction that a program ran.\n\n"
	      "usage: ptscope FILE [--at POS]\n"
	      "       ptscope COMMAND [OPTION...]\n\nCommands:\n",
	      out);
	for (const struct command *const *command = commands; *command; command++)
		fprintf(out, "  %-8s %s\n", (*command)->name, (*command)->summary);
	fputs("\n'ptscope COMMAND --help' gives options and examples. Start with 'ptscope demo'.\n",
	      out);
}

static int run(const struct command *command, int argc, char **argv)
{
	DEINIT(invocation_deinit) struct invocation call;
	CLEANUP(error_destroy) struct error *err = invocation_init(&call, command, argc, argv);
	if (!err && option_value(&call, "help"))
		command_print_help(command);
	else if (!err)
		err = command->run(&call);
	if (!err && fflush(stdout))
		err = error_errno("cannot write the output");
	if (!err)
		return call.exit_status;

	report_error(err);
	return call.exit_status ?: err->kind == ERROR_USAGE ? EXIT_USAGE : EXIT_FAILURE;
}

static int print_help(const char *topic)
{
	const struct command *command = topic ? find_command(topic) : NULL;
	if (command)
		command_print_help(command);
	else
		print_overview(stdout);
	return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
	setlocale(LC_CTYPE, "");
	if (argc < 2) {
		print_overview(stderr);
		return EXIT_USAGE;
	}
	if (!strcmp(argv[1], "help") || !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h"))
		return print_help(argv[2]);
	if (!strcmp(argv[1], "--version")) {
		puts("ptscope " PACKAGE_VERSION);
		return EXIT_SUCCESS;
	}

	const struct command *command = find_command(argv[1]);
	if (command)
		return run(command, argc - 1, argv + 1);
	return run(find_command("view"), argc, argv);
}
