/* tests/recorded.h: the explorer on tests/programs/lines.c, really compiled and recorded. */
#ifndef TESTS_RECORDED_H
#define TESTS_RECORDED_H

#include "tests/rig.h"

/* The test is skipped in a build with no emulator. It goes on in the folder that holds the
 * recording, the program and a copy of lines.c. */
struct rig *recorded_open(const char *compiler_flags);

#define RECORDED(flags) CLEANUP(rig_close) struct rig *rig = recorded_open(flags)

/* Make the rig's own folder the current one. */
void recorded_enter_folder(struct rig *rig);

/* Run a shell command that must succeed. */
PRINTF(1, 2) void recorded_run(const char *format, ...);

/* Whether slow work is cancelled as soon as it asks. */
void recorded_cancel_work(struct rig *rig, bool is_cancelled);

/* The first value of a query. */
int64_t recorded_number(struct rig *rig, const char *sql);

#endif
