/* src/record/emulate.h: the back end that runs the command under Valgrind.
 *
 *	ptscope ──starts──▶ emulator, running the command ──rings──▶ collector ──▶ file
 */
#ifndef SRC_RECORD_EMULATE_H
#define SRC_RECORD_EMULATE_H

#include "src/record/record.h"

/* Fails if the emulator cannot run the file `program`. */
MUST_CHECK struct error *emulate_check(const char *program);

/* As record_command, once argv[0] has been found to mean `program`. */
MUST_CHECK struct error *emulate_command(const char *program, const struct record_options *options,
					 struct record_result *result);

#endif
