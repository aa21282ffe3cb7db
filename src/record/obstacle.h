/* src/record/obstacle.h: why Valgrind cannot run a program.
 *
 * ptscope asks before it starts the command, and the emulator before each exec.
 */
#ifndef SRC_RECORD_OBSTACLE_H
#define SRC_RECORD_OBSTACLE_H

/* How the emulator runs itself again. Unlike /proc/self, it outlasts the main thread. */
#define OWN_EXECUTABLE "/proc/thread-self/exe"

enum obstacle {
	OBSTACLE_NONE,
	OBSTACLE_NO_INTERPRETER, /* the kernel cannot run it either */
	OBSTACLE_PRIVILEGED,
	OBSTACLE_UNREADABLE,
	OBSTACLE_32_BIT,
	OBSTACLE_FOREIGN,
	OBSTACLE_SANITIZER,
	OBSTACLE_VALGRIND,
	OBSTACLE_NO_PROC,
	OBSTACLE_COUNT,
};

/* `path` is a regular file that the caller may execute. A script's interpreter is examined too. */
enum obstacle find_obstacle(const char *path);

#endif
