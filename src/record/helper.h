/* src/record/helper.h: find the programs that come with ptscope. */
#ifndef SRC_RECORD_HELPER_H
#define SRC_RECORD_HELPER_H

#include "base/error.h"

#define HELPER_EMULATOR "ptscope-emulator"
#define HELPER_EXAMPLE "kvd"

/* Look beside the running program, as in the build tree, and then where 'make install' puts them.
 * *path is absolute, and the caller frees it. */
MUST_CHECK struct error *find_helper(const char *name, char **path);

#endif
