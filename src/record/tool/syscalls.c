#include "src/record/tool/syscalls.h"

#include "src/record/tool/channel.h"
#include "src/record/tool/code.h"
#include "src/record/tool/exec.h"
#include "src/record/tool/job_control.h"
#include "src/record/tool/rlimits.h"
#include "src/record/tool/threads.h"

enum { NAME_BYTES = 16, LARGE_MAPPING_BYTES = 1 << 30, AT_EMPTY_PATH = 0x1000 };

#define USER_SPACE_BYTES (1ull << 47)

static int log_fd = -1;
static bool mmap_reached_kernel;
static char **exec_environment; /* as the program gave it; the core passes on an edited copy */

/* One thread names another by writing to a file in /proc. */
static struct {
	int fd;
	uint32_t tid;
} name_file = { .fd = -1 };

static void send_status(uint32_t pid, int status)
{
	send_note((struct note){ .kind = NOTE_STATUS, .tid = pid, .value = status }, NULL);
}

static void send_name(uint32_t tid, const char *given, SizeT size)
{
	char name[NAME_BYTES] = "";
	VG_(strncpy)(name, given, MIN(size, sizeof(name) - 1));
	send_text((struct note){ .kind = NOTE_NAME, .tid = tid }, name);
}

static void after_open(const char *path, int fd)
{
	static const char tasks[] = "/proc/self/task/";
	if (VG_(strncmp)(path, tasks, sizeof(tasks) - 1))
		return;
	HChar *rest;
	uint32_t tid = VG_(strtoll10)(path + sizeof(tasks) - 1, &rest);
	if (!VG_(strcmp)(rest, "/comm")) {
		name_file.fd = fd;
		name_file.tid = tid;
	}
}

void before_syscall(ThreadId id, UInt number, UWord *args, UInt count)
{
	(void)count;
	thread_enters_syscall(id, number);
	if (number == __NR_exit_group)
		send_status(VG_(getpid)(), (args[0] & 0xff) << 8);
	else if (number == __NR_execve || number == __NR_execveat)
		exec_environment = (char **)args[number == __NR_execve ? 2 : 3];
	else if (number == __NR_rt_sigaction)
		job_control_before_sigaction(args);
	else if (number == __NR_mmap)
		mmap_reached_kernel = false;
}

static void after_success(UInt number, const UWord *args, UWord result)
{
	switch (number) {
	case __NR_mmap:
		code_mapped(result, args[1], args[2], args[3], args[4]);
		break;
	case __NR_prctl:
		if (args[0] == VKI_PR_SET_NAME)
			send_name(VG_(gettid)(), (const char *)args[1], NAME_BYTES);
		break;
	case __NR_openat:
		after_open((const char *)args[1], result);
		break;
	case __NR_write:
		if ((int)args[0] == name_file.fd)
			send_name(name_file.tid, (const char *)args[1], result);
		break;
	case __NR_close:
		if ((int)args[0] == name_file.fd)
			name_file.fd = -1;
		break;
	case __NR_wait4: /* the one death that a process cannot report itself */
		if (result && args[1] && *(const int *)args[1] == VKI_SIGKILL)
			send_status(result, VKI_SIGKILL);
		break;
	default:
		break;
	}
}

/* The core keeps the program to a small part of the address space. */
static bool core_had_no_room(const UWord *args)
{
	return !mmap_reached_kernel && args[1] >= LARGE_MAPPING_BYTES &&
	       args[1] < USER_SPACE_BYTES && VG_IS_PAGE_ALIGNED(args[0]) &&
	       VG_IS_PAGE_ALIGNED(args[5]);
}

static bool has_no_name(int fd)
{
	struct vg_stat status;
	return !VG_(fstat)(fd, &status) && !status.nlink;
}

/* Tell of the failures that are the core's doing. */
static void after_failure(UInt number, const UWord *args, UWord errnum)
{
	if (number == __NR_mmap && errnum != VKI_EBADF && core_had_no_room(args))
		VG_(umsg)(LOG_NO_ROOM "\n");
	else if (number == __NR_execveat && errnum == VKI_ENOENT && args[4] & AT_EMPTY_PATH &&
		 has_no_name(args[0]))
		VG_(umsg)(LOG_NAMELESS_EXEC "\n");
}

void after_syscall(ThreadId id, UInt number, UWord *args, UInt count, SysRes result)
{
	(void)count;
	thread_leaves_syscall(id);
	if (number == __NR_getrlimit)
		limits_after_call(id, args[0], 0, args[1]);
	else if (number == __NR_setrlimit)
		limits_after_call(id, args[0], args[1], 0);
	else if (number == __NR_prlimit64 && (!args[0] || (Int)args[0] == VG_(getpid)()))
		limits_after_call(id, args[1], args[2], args[3]);
	else if (number == __NR_rt_sigaction)
		job_control_after_sigaction(args, !sr_isError(result));
	else if (!sr_isError(result))
		after_success(number, args, sr_Res(result));
	else
		after_failure(number, args, sr_Err(result));
}

/* Any descriptor that the program cannot have will do, since nothing is really written to it. */
void divert_log(void)
{
	log_fd = VG_(log_output_sink).fd = channel_door();
}

/* The core's last words go this way, straight to the program's stderr. */
WRAP(PRINTF(3, 4) void, vgPlain_debugLog, Int level, const HChar *module, const HChar *format, ...)
{
	(void)module;
	va_list args;
	va_start(args, format);
	if (!level)
		VG_(vprintf)(format, args);
	va_end(args);
}

WRAP(SysRes, vgPlain_do_syscall, UWord number, RegWord a, RegWord b, RegWord c, RegWord d,
     RegWord e, RegWord f, RegWord g, RegWord h)
{
	mmap_reached_kernel |= number == __NR_mmap;
	if (number == __NR_execve)
		return VG_(mk_SysRes_Error)(-exec_program((char *)a, (char **)b, exec_environment));
	if (number != __NR_write || log_fd < 0 || (int)a != log_fd)
		return REAL(vgPlain_do_syscall)(number, a, b, c, d, e, f, g, h);

	send_note((struct note){ .kind = NOTE_LOG, .size = MIN(c, NOTE_MOST_BYTES) }, (void *)b);
	return VG_(mk_SysRes_Success)(c);
}
