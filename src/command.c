#include "src/command.h"

#include <getopt.h>
#include <stdio.h>
#include <strings.h>

#include "base/number.h"
#include "base/text.h"

enum { MOST_OPTIONS = 64, LONG_ONLY = 256, HELP_COLUMN = 26 };

static const struct command_option help_option = { "help", 'h', NULL, "Show this help" };

/* The command's options and then --help; NULL past the end. */
static const struct command_option *option_at(const struct command *command, size_t i)
{
	size_t count = 0;
	while (command->options && command->options[count].name)
		count++;
	return i < count ? &command->options[i] : i == count ? &help_option : NULL;
}

static int option_code(const struct command *command, size_t i)
{
	return option_at(command, i)->letter ?: LONG_ONLY + (int)i;
}

static void describe_to_getopt(const struct command *command, struct text *letters,
			       struct option longs[MOST_OPTIONS])
{
	text_add(letters, command->runs_program ? "+:" : ":");
	const struct command_option *option;
	for (size_t i = 0; i + 1 < MOST_OPTIONS && (option = option_at(command, i)); i++) {
		longs[i] = (struct option){
			.name = option->name,
			.has_arg = option->value ? required_argument : no_argument,
			.val = option_code(command, i),
		};
		if (option->letter)
			text_printf(letters, "%c%s", option->letter, option->value ? ":" : "");
	}
}

static struct error *bad_option(int code, const char *word)
{
	if (code == ':')
		return error_new(ERROR_USAGE, "the option '%s' needs a value", word);
	if (optopt && strncmp(word, "--", 2))
		return error_new(ERROR_USAGE, "there is no option '-%c'", optopt);
	return error_new(ERROR_USAGE, "there is no option '%s'", word);
}

static struct error *read_options(struct invocation *call, int argc, char **argv)
{
	DEINIT(text_deinit) struct text letters = { 0 };
	struct option longs[MOST_OPTIONS] = { 0 };
	describe_to_getopt(call->command, &letters, longs);

	optind = 0;
	for (int code;
	     (code = getopt_long(argc, argv, text_string(&letters), longs, NULL)) != -1;) {
		if (code == '?' || code == ':')
			return bad_option(code, argv[optind - 1]);
		size_t i = 0;
		while (option_code(call->command, i) != code)
			i++;
		array_add(&call->options, { option_at(call->command, i), optarg ?: "" });
	}
	call->operands = argv + optind;
	call->operand_count = argc - optind;
	return NULL;
}

static struct error *check_operands(const struct invocation *call)
{
	const struct command *command = call->command;
	if (call->operand_count < command->least_operands)
		return error_new(ERROR_USAGE, "'%s' needs %s", command->name, command->operands);
	if (!command->runs_program && call->operand_count > command->most_operands)
		return error_new(ERROR_USAGE, "'%s' does not expect '%s'", command->name,
				 call->operands[command->most_operands]);
	return NULL;
}

struct error *invocation_init(struct invocation *call, const struct command *command, int argc,
			      char **argv)
{
	*call = (struct invocation){ .command = command };
	struct error *err = read_options(call, argc, argv);
	if (!err && !option_value(call, "help"))
		err = check_operands(call);
	return error_hint(err, "see 'ptscope %s --help'", command->name);
}

void invocation_deinit(struct invocation *call)
{
	array_deinit(&call->options);
}

const char *option_value(const struct invocation *call, const char *name)
{
	const char *value = NULL;
	array_each(given, &call->options)
		if (!strcmp(given->option->name, name))
			value = given->value;
	return value;
}

struct error *option_count(const struct invocation *call, const char *name, uint64_t least,
			   uint64_t most, uint64_t *out)
{
	const char *value = option_value(call, name);
	if (!value || (parse_count(value, out) && *out >= least && *out <= most))
		return NULL;
	if (most == UINT64_MAX && !least)
		return error_new(ERROR_USAGE, "--%s takes a whole number, not '%s'", name, value);
	return error_new(ERROR_USAGE, "--%s takes a number from %s to %s, not '%s'", name,
			 format_count(least).text, format_count(most).text, value);
}

struct error *option_size(const struct invocation *call, const char *name, uint64_t *bytes)
{
	const char *value = option_value(call, name);
	if (!value || parse_size(value, bytes))
		return NULL;
	return error_new(ERROR_USAGE, "--%s takes a size such as 500M or 2G, not '%s'", name,
			 value);
}

struct error *option_choice(const struct invocation *call, const char *name,
			    const char *const *choices, int *out)
{
	const char *value = option_value(call, name);
	if (!value)
		return NULL;

	DEINIT(text_deinit) struct text valid = { 0 };
	for (int i = 0; choices[i]; i++) {
		if (!strcasecmp(value, choices[i])) {
			*out = i;
			return NULL;
		}
		text_printf(&valid, "%s%s", !i ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
	}
	return error_new(ERROR_USAGE, "--%s takes %s, not '%s'", name, text_string(&valid), value);
}

static void print_option(const struct command_option *option)
{
	int width = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
	width += printf("--%s %s", option->name, option->value ?: "");
	printf("%*s%s\n", MAX(HELP_COLUMN - width, 1), "", option->help);
}

void command_print_help(const struct command *command)
{
	printf("usage: ptscope %s [OPTION...] %s\n\n%s.\n\nOptions:\n", command->name,
	       command->operands, command->summary);
	for (size_t i = 0; option_at(command, i); i++)
		print_option(option_at(command, i));

	puts("\nExamples:");
	for (const char *line = command->examples; *line;) {
		int length = strcspn(line, "\n");
		printf("  %.*s\n", length, line);
		line += length + (line[length] == '\n');
	}
}
