#include "ui/rescue.h"

#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <termios.h>
#include <unistd.h>

#include "base/macros.h"

static const int fatal_signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGABRT, SIGSEGV, SIGBUS,
				     SIGILL, SIGFPE, SIGPIPE, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU };

static struct {
	struct termios modes;
	char sequence[256];
	int real_stderr; /* -1 unless stderr is being held back */
	struct sigaction actions[ARRAY_LEN(fatal_signals)];
	stack_t stack;
} saved;

static void hold_stderr(void)
{
	int held = isatty(STDERR_FILENO) ? memfd_create("stderr", MFD_CLOEXEC) : -1;
	saved.real_stderr = held < 0 ? -1 : fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
	if (saved.real_stderr >= 0)
		dup2(held, STDERR_FILENO);
	if (held >= 0)
		close(held);
}

static void release_stderr(void)
{
	if (saved.real_stderr < 0)
		return;
	char bytes[512];
	lseek(STDERR_FILENO, 0, SEEK_SET);
	for (ssize_t size; (size = read(STDERR_FILENO, bytes, sizeof(bytes))) > 0;)
		if (write(saved.real_stderr, bytes, size) < 0)
			break;
	dup2(saved.real_stderr, STDERR_FILENO);
	close(saved.real_stderr);
	saved.real_stderr = -1;
}

static void restore_handlers(void)
{
	for (size_t i = 0; i < ARRAY_LEN(fatal_signals); i++)
		sigaction(fatal_signals[i], &saved.actions[i], NULL);
}

/* The kernel raises this on a read past the end of a mapped file. */
static void explain_bus_error(void)
{
	static const char text[] =
		"ptscope: the recording, its index or one of its programs was overwritten or cut "
		"short while it was open\n"
		"hint: open it again; to replace a file that is open, use 'mv' and not 'cp'\n";
	if (write(STDERR_FILENO, text, sizeof(text) - 1) >= 0)
		_exit(EXIT_FAILURE);
}

static void on_fatal_signal(int number, siginfo_t *info, void *context)
{
	(void)context;
	/* Several workers may meet the same fault. The first ends the process for all. */
	static atomic_flag is_ending = ATOMIC_FLAG_INIT;
	while (atomic_flag_test_and_set(&is_ending))
		pause();

	/* A suspended job has given the terminal back already, and it is someone else's now. */
	pid_t owner = tcgetpgrp(STDOUT_FILENO);
	if ((owner < 0 || owner == getpgrp()) &&
	    write(STDOUT_FILENO, saved.sequence, strlen(saved.sequence)) >= 0)
		tcsetattr(STDOUT_FILENO, TCSANOW, &saved.modes);
	release_stderr();
	if (number == SIGBUS && info->si_code == BUS_ADRERR)
		explain_bus_error();
	restore_handlers();
	raise(number);
}

void rescue_arm(void)
{
	tcgetattr(STDOUT_FILENO, &saved.modes);
	saved.sequence[0] = '\0';
	hold_stderr();

	static char spare_stack[1 << 16]; /* in case the crash is that the stack ran out */
	sigaltstack(&(stack_t){ .ss_sp = spare_stack, .ss_size = sizeof(spare_stack) },
		    &saved.stack);

	struct sigaction action = { .sa_sigaction = on_fatal_signal,
				    .sa_flags = SA_ONSTACK | SA_SIGINFO };
	sigfillset(&action.sa_mask);
	for (size_t i = 0; i < ARRAY_LEN(fatal_signals); i++) {
		sigaction(fatal_signals[i], NULL, &saved.actions[i]);
		if (saved.actions[i].sa_handler != SIG_IGN)
			sigaction(fatal_signals[i], &action, NULL);
	}
}

void rescue_add_sequence(const char *sequence)
{
	size_t length = strlen(saved.sequence);
	if (sequence && length + strlen(sequence) < sizeof(saved.sequence))
		memcpy(saved.sequence + length, sequence, strlen(sequence) + 1);
}

void rescue_disarm(void)
{
	restore_handlers();
	sigaltstack(&saved.stack, NULL);
	release_stderr();
}
