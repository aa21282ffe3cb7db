#include "src/record/emulate.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/array.h"
#include "base/text.h"
#include "src/record/advice.h"
#include "src/record/child.h"
#include "src/record/collector.h"
#include "src/record/helper.h"
#include "src/record/output.h"
#include "src/record/protocol.h"
#include "src/report.h"

enum { MOST_MESSAGES_SHOWN = 10 };

struct session {
	struct child command;
	pid_t collector;
	int door, control;
	bool collector_is_done, collector_died;
	struct news last_news;
	ARRAY(char *) messages;
};

struct words {
	ARRAY(const char *) list;
};

static void words_deinit(struct words *words)
{
	array_deinit(&words->list);
}

/* Add `rest` and end the list. */
static char *const *finish_words(struct words *words, char *const *rest)
{
	do
		array_add(&words->list, *rest);
	while (*rest++);
	return (char *const *)words->list.at;
}

struct error *emulate_check(const char *program)
{
	enum obstacle obstacle = find_obstacle(program);
	if (!obstacle)
		return NULL;
	struct advice advice = advise_on_obstacle(obstacle);
	return error_hint(error_new(ERROR_FAILED, "cannot record '%s': %s", program, advice.cause),
			  "%s", advice.remedy);
}

static struct error *connect_pair(int *ours, int *theirs)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return error_errno("cannot make a socket");
	*ours = above_standard_streams(ends[0]);
	*theirs = above_standard_streams(ends[1]);
	return NULL;
}

static char *command_line(char *const *argv)
{
	struct text line = { 0 };
	for (char *const *word = argv; *word; word++) {
		CLEANUP(free) char *quoted = shell_quote(*word);
		text_printf(&line, "%s%s", word == argv ? "" : " ", quoted);
	}
	return text_take(&line);
}

static struct error *start_collector(struct session *session, const struct output *output,
				     const struct record_options *options)
{
	CLEANUP(close) int door = -1;
	CLEANUP(close) int control = -1;
	TRY(connect_pair(&session->door, &door));
	TRY(connect_pair(&session->control, &control));

	CLEANUP(free) char *command = command_line(options->argv);
	struct collector_setup setup = {
		.file = output->fd,
		.door = door,
		.control = control,
		.path = output->path,
		.command = command,
		.most_bytes = options->most_bytes ?: RECORD_DEFAULT_BYTES,
		.start = moment_now(),
	};
	session->collector = fork();
	if (!session->collector)
		become_collector(&setup);
	return session->collector < 0 ? error_errno("cannot start the collector") : NULL;
}

static struct error *start_emulator(struct session *session, const char *emulator,
				    const char *program, const struct record_options *options)
{
	/* Valgrind numbers threads from 1. */
	uint64_t slots = (options->most_threads ?: RECORD_DEFAULT_THREADS) + 1;
	CLEANUP(free) char *threads = xasprintf("--max-threads=%" PRIu64, slots);
	const char *const settings[] = {
		emulator,
		"--tool=ptscope",
		"--command-line-only=yes", /* ignore the user's .valgrindrc */
		"--vgdb=no",
		"--log-fd=-1",		       /* the tool takes the log over */
		"--smc-check=none",	       /* and the checking of code */
		"--fair-sched=yes",	       /* or a busy thread starves the others */
		"--valgrind-stacksize=131072", /* it fills one for each thread */
		"--show-emwarns=yes",	       /* for advise_on_log */
		threads,
		"--",
	};
	DEINIT(words_deinit) struct words argv = { 0 };
	for (size_t i = 0; i < ARRAY_LEN(settings); i++)
		array_add(&argv.list, settings[i]);

	CLEANUP(close) int door = take_fd(&session->door);
	CLEANUP(free) char *launch = xasprintf(LAUNCH_VARIABLE "=%d:%s", door, program);
	DEINIT(words_deinit) struct words envp = { 0 };
	array_add(&envp.list, launch);
	array_add(&envp.list, LAUNCHER_SETTING);
	return child_start(&session->command, emulator, finish_words(&argv, options->argv),
			   finish_words(&envp, environ), door);
}

/* Other messages wait, so as not to fall in the midst of the command's own output. */
static void read_news(struct session *session)
{
	struct news *news = &session->last_news;
	ssize_t size = read(session->control, news, sizeof(*news));
	if (size < 0 && errno == EINTR)
		return;
	session->collector_died = size != sizeof(*news);
	if (session->collector_died)
		*news = (struct news){ NEWS_FAILED, .text = "the process that writes it died" };

	if (news->kind == NEWS_MESSAGE)
		array_add(&session->messages, xstrdup(news->text));
	else if (news->kind == NEWS_STOPPED)
		report("%s", news->text);
	else
		session->collector_is_done = true;
}

static int await_command(struct session *session)
{
	int status;
	while (!child_poll(&session->command, &status)) {
		struct pollfd fds[] = {
			{ session->command.signals, POLLIN },
			{ session->collector_is_done ? -1 : session->control, POLLIN },
		};
		if (poll(fds, ARRAY_LEN(fds), -1) > 0 && fds[1].revents)
			read_news(session);
	}
	return status;
}

/* A collector that can tell of its failure has failed to begin. */
static struct error *explain_failure(const struct session *session, const char *path)
{
	const char *cause = session->last_news.text;
	struct stat file;
	if (session->collector_died && !stat(path, &file) && file.st_size)
		return error_hint(
			error_new(ERROR_FAILED, "the recording '%s' is cut short: %s", path, cause),
			"the command ran to its end, and what was written still opens");
	unlink(path);
	return error_hint(error_new(ERROR_FAILED, "nothing was recorded: %s", cause),
			  "the command ran to its end; make room, or choose another place with -o");
}

static struct error *await_collector(struct session *session, struct record_result *result)
{
	struct command_end end = { session->command.pid, result->status, tsc_now() };
	send(session->control, &end, sizeof(end), MSG_NOSIGNAL);
	while (!session->collector_is_done)
		read_news(session);

	size_t count = session->messages.count;
	for (size_t i = 0; i < MIN(count, MOST_MESSAGES_SHOWN); i++)
		report("%s", session->messages.at[i]);
	if (count > MOST_MESSAGES_SHOWN)
		report("'ptscope info' shows %zu more messages", count - MOST_MESSAGES_SHOWN);

	const struct news *news = &session->last_news;
	result->file_bytes = news->file_bytes;
	result->lingering = news->kind == NEWS_LINGERING;
	if (!result->lingering)
		waitpid(session->collector, NULL, 0);
	return news->kind == NEWS_FAILED ? explain_failure(session, result->path) : NULL;
}

static void session_deinit(struct session *session)
{
	child_deinit(&session->command);
	cleanup_close(&session->door);
	cleanup_close(&session->control);
	array_each(message, &session->messages)
		free(*message);
	array_deinit(&session->messages);
}

struct error *emulate_command(const char *program, const struct record_options *options,
			      struct record_result *result)
{
	CLEANUP(free) char *emulator = NULL;
	TRY(find_helper(HELPER_EMULATOR, &emulator));

	DEINIT(output_deinit) struct output output;
	TRY(output_init(&output, options->output, program, options->argv));
	result->path = xstrdup(output.path);
	if (output.kept_path)
		report("the earlier '%s' is now '%s'", output.path, output.kept_path);

	DEINIT(session_deinit) struct session session = { .door = -1, .control = -1 };
	TRY(child_init(&session.command));
	TRY(start_collector(&session, &output, options));
	TRY(start_emulator(&session, emulator, program, options));
	result->status = await_command(&session);
	return await_collector(&session, result);
}
