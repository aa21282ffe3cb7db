/* src/record/tool/exec.h: go on recording after an exec.
 *
 * Valgrind believes that it runs the new program natively. At the last moment the tool puts
 * itself in front of it, if it can be traced and the recording has not stopped.
 */
#ifndef SRC_RECORD_TOOL_EXEC_H
#define SRC_RECORD_TOOL_EXEC_H

/* In place of the core's execve. Returns a negative errno, if at all. */
long exec_program(const char *path, char *const *argv, char *const *envp);

#endif
