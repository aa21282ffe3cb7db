#include "src/record/tool/rlimits.h"

enum {
	MOST_STACK_BYTES = 1 << 30,
	/* Valgrind's descriptors lie above the program's, and each fork copies the whole table. */
	MOST_SPARE_FILES = 64 << 10,
	RESERVED_FILES = 12,
};

static struct vki_rlimit files; /* as the program sees it */

void limits_prepare(void)
{
	struct vki_rlimit stack;
	VG_(getrlimit)(VKI_RLIMIT_STACK, &stack);
	VG_(clo_main_stacksize) = MIN(stack.rlim_cur, MOST_STACK_BYTES);

	VG_(getrlimit)(VKI_RLIMIT_NOFILE, &files);
	UWord most = MIN(files.rlim_max, MAX(files.rlim_cur, MOST_SPARE_FILES));
	struct vki_rlimit roomy = { most, MAX(files.rlim_max, most + RESERVED_FILES) };
	if (VG_(setrlimit)(VKI_RLIMIT_NOFILE, &roomy)) /* only root can raise the hard limit */
		VG_(setrlimit)(VKI_RLIMIT_NOFILE, &(struct vki_rlimit){ most, files.rlim_max });
}

void limits_init(void)
{
	VG_(fd_soft_limit) = MIN(files.rlim_cur, (UWord)VG_(fd_hard_limit));
}

static long set_files(struct vki_rlimit wanted)
{
	if (wanted.rlim_cur > wanted.rlim_max)
		return -VKI_EINVAL;
	struct vki_rlimit real;
	VG_(getrlimit)(VKI_RLIMIT_NOFILE, &real);
	real.rlim_max = MAX(real.rlim_max, wanted.rlim_max);
	if (wanted.rlim_max > files.rlim_max &&
	    (VG_(geteuid)() || VG_(setrlimit)(VKI_RLIMIT_NOFILE, &real)))
		return -VKI_EPERM;
	files = wanted;
	limits_init();
	return 0;
}

void limits_after_call(ThreadId id, UWord resource, Addr wanted, Addr old)
{
	if (resource != VKI_RLIMIT_NOFILE ||
	    (wanted && !VG_(am_is_valid_for_client)(wanted, sizeof(files), VKI_PROT_READ)) ||
	    (old && !VG_(am_is_valid_for_client)(old, sizeof(files), VKI_PROT_WRITE)))
		return;
	struct vki_rlimit before = files;
	long result = wanted ? set_files(*(struct vki_rlimit *)wanted) : 0;
	if (old && !result)
		*(struct vki_rlimit *)old = before;
	VG_(set_shadow_regs_area)(id, 0, GUEST_OFFSET(RAX), sizeof(result), (UChar *)&result);
}

void limits_hand_over(void)
{
	VG_(setrlimit)(VKI_RLIMIT_NOFILE, &files);
	VG_(setrlimit)(VKI_RLIMIT_STACK, &VG_(client_rlimit_stack));
	VG_(setrlimit)(VKI_RLIMIT_DATA, &VG_(client_rlimit_data));
}
