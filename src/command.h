/* src/command.h: how a command describes itself, and what it is given. */
#ifndef SRC_COMMAND_H
#define SRC_COMMAND_H

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"
#include "base/error.h"

struct command_option {
	const char *name;
	char letter;	   /* 0 for none */
	const char *value; /* its name in the help; NULL if the option takes none */
	const char *help;
};

struct given_option {
	const struct command_option *option;
	const char *value;
};

struct invocation {
	const struct command *command;
	ARRAY(struct given_option) options; /* in the order typed */
	char **operands;		    /* ends with NULL */
	int operand_count;
	int exit_status; /* for a command to set, where 0 and its error's usual status are wrong */
};

/* One table gives the parser and the help. */
struct command {
	const char *name;
	const char *operands; /* as the usage line shows them */
	int least_operands, most_operands;
	bool runs_program; /* the first operand ends the options, since the rest are its own */
	const char *summary;
	const struct command_option *options; /* ends with a zeroed one */
	const char *examples;		      /* a line each */
	struct error *(*run)(struct invocation *call);
};

#define COMMAND(name) extern const struct command command_##name;
#include "src/commands.def"
#undef COMMAND

/* Parse the words after the command's name, which is argv[0]. --help is always accepted. */
MUST_CHECK struct error *invocation_init(struct invocation *call, const struct command *command,
					 int argc, char **argv);
void invocation_deinit(struct invocation *call);

/* The last value given, "" for an option that takes none, or NULL if it was not given. */
const char *option_value(const struct invocation *call, const char *name);

/* These leave *out alone if the option was not given. */
MUST_CHECK struct error *option_count(const struct invocation *call, const char *name,
				      uint64_t least, uint64_t most, uint64_t *out);
MUST_CHECK struct error *option_size(const struct invocation *call, const char *name,
				     uint64_t *bytes);

/* Sets *out to the position of the value in `choices`, which ends with NULL. */
MUST_CHECK struct error *option_choice(const struct invocation *call, const char *name,
				       const char *const *choices, int *out);

void command_print_help(const struct command *command);

#endif
