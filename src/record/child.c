#include "src/record/child.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "src/record/output.h"
#include "src/report.h"

enum { EXIT_SIGNAL_BASE = 128 };

/* 0, or why the file cannot be run. */
static int check_runnable(const char *path)
{
	struct stat status;
	if (stat(path, &status) || access(path, X_OK))
		return errno;
	return S_ISREG(status.st_mode) ? 0 : S_ISDIR(status.st_mode) ? EISDIR : EACCES;
}

/* As check_runnable, for the best candidate. */
static int search_path(const char *name, char **path)
{
	int errnum = ENOENT;
	for (const char *folder = getenv("PATH") ?: "/usr/bin:/bin";; folder++) {
		int length = strcspn(folder, ":");
		CLEANUP(free)
		char *guess = xasprintf("%.*s%s/%s", length, folder, length ? "" : ".", name);
		int problem = check_runnable(guess);
		if (!problem) {
			*path = TAKE(guess);
			return 0;
		}
		if (problem == EACCES && !access(guess, F_OK))
			errnum = problem;
		if (!*(folder += length))
			return errnum;
	}
}

struct error *find_program(const char *name, char **path)
{
	bool is_path = strchr(name, '/');
	int errnum = is_path ? check_runnable(name) : search_path(name, path);
	if (!errnum && is_path)
		*path = xstrdup(name);
	if (!errnum)
		return NULL;

	bool is_here = !is_path && !check_runnable(name);
	errno = errnum;
	struct error *err = error_errno("cannot run '%s'", name);
	if (is_here)
		return error_hint(err, "for the one in this folder, write ./%s", name);
	return error_hint(err, errnum == EACCES ? "check its permissions"
						: "give a program in PATH, or the path of one");
}

struct error *child_init(struct child *child)
{
	static const int caught[] = { SIGCHLD, SIGHUP,	SIGINT,	 SIGQUIT,
				      SIGTERM, SIGUSR1, SIGUSR2, SIGALRM };
	sigset_t set;
	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_LEN(caught); i++)
		sigaddset(&set, caught[i]);

	*child = (struct child){ 0 };
	sigprocmask(SIG_BLOCK, &set, &child->old_mask);
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &child->old_sigchld);
	child->signals = above_standard_streams(signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK));
	return child->signals < 0 ? error_errno("cannot catch signals") : NULL;
}

static void restore_signals(const struct child *child)
{
	sigaction(SIGCHLD, &child->old_sigchld, NULL);
	sigprocmask(SIG_SETMASK, &child->old_mask, NULL);
}

void child_deinit(struct child *child)
{
	/* Any that came too late for the command must not change its exit status. */
	struct signalfd_siginfo late;
	while (read(child->signals, &late, sizeof(late)) > 0)
		continue;
	cleanup_close(&child->signals);
	restore_signals(child);
}

struct error *child_start(struct child *child, const char *path, char *const *argv,
			  char *const *envp, int fd)
{
	child->pid = fork();
	if (child->pid)
		return child->pid < 0 ? error_errno("cannot start the command") : NULL;

	restore_signals(child);
	fcntl(fd, F_SETFD, 0);
	execve(path, argv, envp);
	report("cannot run '%s': %s", path, strerror(errno));
	_exit(EXIT_CANNOT_RUN);
}

/* The terminal sends its keys' signals to the whole foreground group, but a hang-up only to the
 * session's leader. */
static bool is_for_command(const struct child *child, const struct signalfd_siginfo *info)
{
	bool is_key = info->ssi_code == SI_KERNEL &&
		      (info->ssi_signo == SIGINT || info->ssi_signo == SIGQUIT);
	return info->ssi_signo != SIGCHLD && !is_key && (pid_t)info->ssi_pid != child->pid;
}

bool child_poll(struct child *child, int *status)
{
	struct signalfd_siginfo info;
	while (read(child->signals, &info, sizeof(info)) == sizeof(info))
		if (is_for_command(child, &info))
			kill(child->pid, info.ssi_signo);
	return waitpid(child->pid, status, WNOHANG) == child->pid;
}

int shell_status(int status)
{
	return WIFSIGNALED(status) ? EXIT_SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
}

int imitate_status(int status)
{
	if (!WIFSIGNALED(status))
		return shell_status(status);

	int number = WTERMSIG(status);
	sigset_t only;
	sigemptyset(&only);
	sigaddset(&only, number);
	fflush(NULL);
	prctl(PR_SET_DUMPABLE, 0); /* a core of ptscope would pass for the command's */
	signal(number, SIG_DFL);
	sigprocmask(SIG_UNBLOCK, &only, NULL);
	raise(number);
	return shell_status(status);
}
