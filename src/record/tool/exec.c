#include "src/record/tool/exec.h"

#include "src/record/obstacle.h"
#include "src/record/tool/channel.h"
#include "src/record/tool/rlimits.h"

enum { X_OK = 1 };

/* A program that runs its own /proc/PID/exe does not mean the tool. */
static const char *intended_path(const char *path)
{
	static char program[VKI_PATH_MAX];
	char link[64];
	VG_(sprintf)(link, "/proc/%d/exe", VG_(getpid)());
	if (VG_(strcmp)(path, link) && VG_(strcmp)(path, "/proc/self/exe") &&
	    VG_(strcmp)(path, OWN_EXECUTABLE))
		return path;

	VG_(sprintf)(link, "/proc/thread-self/fd/%d", VG_(cl_exec_fd));
	SSizeT length = VG_(readlink)(link, program, sizeof(program) - 1);
	program[MAX(length, 0)] = '\0';
	return program;
}

/* The core cannot recover from an exec that fails, so this must foresee the kernel's answer. */
WRAP(SysRes, vgPlain_pre_exec_check, const HChar *path, Int *fd, Bool allow_setuid)
{
	path = intended_path(path);
	SysRes verdict = REAL(vgPlain_pre_exec_check)(path, fd, allow_setuid);
	struct vg_stat status;
	if (fd || sr_isError(VG_(stat)(path, &status)) || !VKI_S_ISREG(status.mode) ||
	    KERNEL(access, path, X_OK))
		return verdict;

	switch (find_obstacle(path)) {
	case OBSTACLE_NO_INTERPRETER:
		return VG_(mk_SysRes_Error)(VKI_ENOENT);
	case OBSTACLE_UNREADABLE:
		return VG_(mk_SysRes_Success)(0);
	default:
		return verdict;
	}
}

static XArray *new_words(void)
{
	return VG_(newXA)(VG_(malloc), "ptscope.exec", VG_(free), sizeof(char *));
}

static void add_word(XArray *words, const char *word)
{
	VG_(addToXA)(words, &word);
}

/* Add `rest`, which may be NULL, and end the list. */
static char **finish_words(XArray *words, char *const *rest)
{
	while (rest && *rest)
		add_word(words, *rest++);
	add_word(words, NULL);
	return VG_(indexXA)(words, 0);
}

static char **tool_arguments(char *const *argv)
{
	XArray *words = new_words();
	add_word(words, OWN_EXECUTABLE);
	for (Word i = 0; i < VG_(sizeXA)(VG_(args_for_valgrind)); i++)
		add_word(words, *(char **)VG_(indexXA)(VG_(args_for_valgrind), i));
	add_word(words, "--");
	if (!*argv)
		add_word(words, "");
	return finish_words(words, argv);
}

static char **tool_environment(const char *path, char *const *envp)
{
	static char launch[VKI_PATH_MAX + 64];
	VG_(snprintf)(launch, sizeof(launch), LAUNCH_VARIABLE "=%d:%s", channel_door(), path);

	XArray *words = new_words();
	add_word(words, launch);
	add_word(words, LAUNCHER_SETTING);
	return finish_words(words, envp);
}

long exec_program(const char *path, char *const *argv, char *const *envp)
{
	path = intended_path(path);
	enum obstacle obstacle = find_obstacle(path);
	send_text((struct note){ .kind = NOTE_EXEC, .value = obstacle }, path);
	if (!obstacle && channel_await()) {
		argv = tool_arguments(argv);
		envp = tool_environment(path, envp);
		path = OWN_EXECUTABLE;
		KERNEL(fcntl, channel_door(), VKI_F_SETFD, 0);
	}
	limits_hand_over();
	return KERNEL(execve, path, argv, envp);
}
