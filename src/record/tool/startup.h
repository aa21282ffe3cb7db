/* src/record/tool/startup.h: start the program as the kernel would have.
 *
 * It gets its own argv[0], name and environment, and no preloaded library.
 */
#ifndef SRC_RECORD_TOOL_STARTUP_H
#define SRC_RECORD_TOOL_STARTUP_H

/* Call once the program is loaded. Opens the channel. */
void startup_finish(void);

#endif
