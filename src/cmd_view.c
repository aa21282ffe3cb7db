#include "src/cmd_view.h"

#include <errno.h>
#include <limits.h>

#include "analysis/position.h"
#include "src/session.h"
#include "ui/explore.h"
#include "ui/growth.h"

/* With no TID it is in the default thread, and the rest may bring an earlier one to life. */
static bool needs_whole(struct index *index, const char *position)
{
	uint32_t thread = position_default_thread(index);
	return (thread && !strchr(position, ':')) || growth_may_move(index, position, thread);
}

struct error *view_recording(const struct invocation *call, const char *path, const char *position)
{
	int colour = COLOUR_AUTO;
	TRY(option_choice(call, "color", (const char *[]){ "auto", "always", "never", NULL },
			  &colour));
	CLEANUP(theme_close) struct theme *theme = NULL;
	TRY(theme_open(option_value(call, "theme"), &theme));
	CLEANUP(index_close) struct index *index = NULL;
	TRY(session_open_early(call, path, &index));
	const char *at = option_value(call, "at") ?: position;
	if (at && needs_whole(index, at))
		TRY(session_await_whole(index));

	struct explore_options options = {
		.at = place_of_insn(position_default_thread(index), 0),
		.theme = theme,
		.colour = colour,
		.ascii = option_value(call, "ascii"),
	};
	if (at)
		TRY(position_parse(index, at, options.at.thread, &options.at));
	return explore(index, &options);
}

static struct error *run(struct invocation *call)
{
	/* A bare word may as well be a mistyped command. */
	const char *path = call->operands[0];
	if (strcmp(path, "-") && !strpbrk(path, "/.") && access(path, F_OK) && errno == ENOENT)
		return error_hint(
			error_new(ERROR_FAILED, "'%s' is neither a command nor a file", path),
			"'ptscope --help' lists the commands, and 'ptscope record -- %s' "
			"records a program",
			path);
	if (call->operand_count > 1)
		return error_hint(
			error_new(ERROR_USAGE, "'view' does not expect '%s'", call->operands[1]),
			"see 'ptscope view --help'");
	return view_recording(call, path, NULL);
}

const struct command command_view = {
	.name = "view",
	.operands = "FILE",
	.least_operands = 1,
	.most_operands = INT_MAX, /* so that 'ptscope inof FILE' is told about 'inof' */
	.summary = "Browse a recording; 'ptscope FILE' is short for this",
	.options = (const struct command_option[]){ VIEW_OPTIONS, SESSION_OPTIONS, { 0 } },
	.examples = "ptscope trace.data\n"
		    "ptscope trace.data --at end\n"
		    "ptscope trace.data --at 4412:12.5ms",
	.run = run,
};
