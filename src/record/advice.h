/* src/record/advice.h: words for the ways in which emulation differs from the real thing. */
#ifndef SRC_RECORD_ADVICE_H
#define SRC_RECORD_ADVICE_H

#include "src/record/obstacle.h"

struct advice {
	const char *cause, *remedy;
};

struct advice advise_on_obstacle(enum obstacle obstacle);

/* The cause and the remedy behind a line of Valgrind's log, which the caller frees; NULL if the
 * line tells of no shortcoming. */
char *advise_on_log(const char *line);

#endif
