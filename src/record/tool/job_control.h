/* src/record/tool/job_control.h: let Ctrl-Z stop the program.
 *
 * Valgrind catches SIGTSTP, SIGTTIN and SIGTTOU, and drops them unless the program has a handler.
 * So while the program leaves one at its default, we give it back to the kernel.
 */
#ifndef SRC_RECORD_TOOL_JOB_CONTROL_H
#define SRC_RECORD_TOOL_JOB_CONTROL_H

#include "src/record/tool/valgrind.h"

/* Call once the core has installed its handlers. */
void job_control_init(void);

/* Around the program's rt_sigaction, with its arguments. */
void job_control_before_sigaction(const UWord *args);
void job_control_after_sigaction(const UWord *args, bool succeeded);

/* The core has taken this signal from the kernel's queue. Stops the process if it should. */
void job_control_on_signal(int number);

#endif
