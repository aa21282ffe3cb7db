/* src/report.h: what commands say on stderr. Everything is escaped on the way out. */
#ifndef SRC_REPORT_H
#define SRC_REPORT_H

#include "base/error.h"

/* Print "ptscope: MESSAGE" as a line. */
PRINTF(1, 2) void report(const char *format, ...);

/* Print the message and the hint. Borrows `err`. */
void report_error(const struct error *err);

#endif
