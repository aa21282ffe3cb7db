#include "src/record/tool/startup.h"

#include "src/record/tool/channel.h"
#include "src/record/tool/rlimits.h"

enum { AT_NULL = 0, AT_EXECFN = 31, NAME_BYTES = 16 };

struct launch {
	int door;
	const char *path;
};

static struct launch read_launch(void)
{
	HChar *setting = VG_(getenv)(LAUNCH_VARIABLE), *end = NULL;
	int door = setting ? VG_(strtoll10)(setting, &end) : 0;
	if (!end || *end != ':') {
		VG_(printf)("This is a part of ptscope. Run 'ptscope record -- COMMAND'.\n");
		VG_(exit)(2);
	}
	return (struct launch){ door, end + 1 };
}

/* The core asks where argv[0] is, long before it calls the tool. */
WRAP(const HChar *, vgPlain_find_executable, const HChar *name)
{
	(void)name;
	limits_prepare();
	return read_launch().path;
}

/* Reading debug information takes most of Valgrind's start-up, and only its log would use it. */
WRAP(ULong, vgPlain_di_notify_mmap, Addr address, Bool is_own, Int fd)
{
	(void)address, (void)is_own, (void)fd;
	return 0;
}

/* The core keeps stand-ins for files of /proc in TMPDIR, and dies if it cannot write there. */
WRAP(Int, vgPlain_mkstemp, const HChar *name, HChar *path)
{
	long fd = KERNEL(memfd_create, name);
	if (fd < 0)
		return REAL(vgPlain_mkstemp)(name, path);
	*path = '\0';
	return VG_(safe_fd)(fd);
}

WRAP(Int, vgPlain_unlink, const HChar *path)
{
	return *path ? REAL(vgPlain_unlink)(path) : 0;
}

static bool is_setting(const char *setting, const char *prefix)
{
	return !VG_(strncmp)(setting, prefix, VG_(strlen)(prefix));
}

/* Take out what was added to `setting`. False if all of it was. */
static bool restore_setting(char *setting)
{
	if (!is_setting(setting, "LD_PRELOAD="))
		return !is_setting(setting, LAUNCH_VARIABLE "=");
	const char *original = VG_(strchr)(setting, ':');
	if (original)
		VG_(memmove)(VG_(strchr)(setting, '=') + 1, original + 1, VG_(strlen)(original));
	return original;
}

/* The auxiliary vector must follow the environment directly, so it moves down with its end. */
static void restore_environment(const char *path)
{
	HChar **kept = VG_(client_envp);
	for (HChar **setting = kept; *setting; setting++)
		if (restore_setting(*setting))
			*kept++ = *setting;
	*kept++ = NULL;

	UWord *from = VG_(client_auxv), *to = (UWord *)kept;
	VG_(client_auxv) = to;
	for (bool more = true; more; from += 2, to += 2) {
		UWord type = from[0], value = from[1];
		to[0] = type;
		to[1] = type == AT_EXECFN ? (UWord)path : value;
		more = type != AT_NULL;
	}
}

void startup_finish(void)
{
	struct launch launch = read_launch();
	restore_environment(launch.path);
	limits_init();
	channel_open(launch.door);

	char name[NAME_BYTES];
	VG_(strlcpy)(name, VG_(basename)(launch.path), sizeof(name));
	KERNEL(prctl, VKI_PR_SET_NAME, name);
	send_text((struct note){ .kind = NOTE_NAME, .tid = VG_(gettid)(), .value = true }, name);
}
