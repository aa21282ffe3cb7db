/* src/record/tool/main.c: the emulator, a Valgrind tool that writes Intel PT packets. */
#include "src/record/tool/code.h"
#include "src/record/tool/cycles.h"
#include "src/record/tool/instrument.h"
#include "src/record/tool/startup.h"
#include "src/record/tool/syscalls.h"
#include "src/record/tool/threads.h"

static void start(void)
{
	startup_finish();
	divert_log();
	instrument_init();
	threads_init();
	code_init();
	cycles_init();
}

/* Everything was sent as it happened. */
static void finish(Int exit_code)
{
	(void)exit_code;
}

static void describe(void)
{
	VG_(details_name)("ptscope");
	VG_(details_version)(PACKAGE_VERSION);
	VG_(details_description)("an emulator of Intel Processor Trace");
	VG_(details_copyright_author)("Linked with Valgrind, and so under the GNU GPL.");
	VG_(details_bug_reports_to)("the ptscope project");
	VG_(details_avg_translation_sizeB)(300);
	VG_(basic_tool_funcs)(start, instrument, finish);
	VG_(needs_syscall_wrapper)(before_syscall, after_syscall);
}

VG_DETERMINE_INTERFACE_VERSION(describe)
