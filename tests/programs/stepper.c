/* Print the address of each instruction that a program retires, by single-stepping it. */
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

static struct user_regs_struct registers_of(pid_t pid)
{
	struct user_regs_struct registers = { 0 };
	ptrace(PTRACE_GETREGS, pid, NULL, &registers);
	return registers;
}

int main(int argc, char **argv)
{
	pid_t pid = argc > 1 ? fork() : -1;
	if (!pid) {
		if (!ptrace(PTRACE_TRACEME, 0, NULL, NULL))
			execv(argv[1], argv + 1);
		_exit(1);
	}
	int status;
	if (pid < 0 || waitpid(pid, &status, 0) < 0 || !WIFSTOPPED(status))
		return 77;

	for (long signal = 0; WIFSTOPPED(status);) {
		struct user_regs_struct before = registers_of(pid);
		bool enters_handler = signal;
		ptrace(PTRACE_SINGLESTEP, pid, NULL, signal);
		waitpid(pid, &status, 0);

		siginfo_t info = { 0 };
		ptrace(PTRACE_GETSIGINFO, pid, NULL, &info);
		bool is_step = info.si_signo == SIGTRAP && info.si_code != SI_KERNEL;
		signal = is_step ? 0 : info.si_signo;
		/* A fault stays at its instruction, and so does each round of a rep but the last.
		 */
		struct user_regs_struct after = registers_of(pid);
		if (!enters_handler && (after.rip != before.rip || after.rsp != before.rsp))
			printf("%llx\n", before.rip);
	}
	return 0;
}
